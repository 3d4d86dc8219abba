#include "controller/kafka/client/positions.h"

#include "common/clock.h"
#include "controller/kafka/client/routes.h"

/* The broker adds it to the time, and a sum that overflows expires the positions at once. */
constexpr int64_t LONGEST_RETENTION_MS = 36500 * DAY_MS;
/* A request becomes one batch in __consumer_offsets, and message.max.bytes is 1 MiB by default. */
constexpr size_t LARGEST_PART_BYTES = 1'000'000;
/* A broker that refuses this little has another reason. */
constexpr size_t SMALLEST_PART_BYTES = (size_t)4096;
/* The most that a position's record takes there, beside its three texts. */
constexpr int RECORD_OVERHEAD_BYTES = 80;

bool kafka_fetch_positions(Kafka *kafka, KafkaGroupsPositions *groups, KafkaReading reading,
                           Deadline deadline, Error *error) {
    const Request *request =
        reading == KAFKA_READ_STABLE ? &request_stable_positions : &request_fetch_positions;
    Tasks tasks[2] = {0};
    vec_foreach (group, groups) {
        kafka_group_positions_clear(group);
        tasks_add(&tasks[group->share], group->group, 0, group, &group->error);
    }
    bool ok = client_run_both(kafka, &route_coordinator, request, &request_share_positions, tasks,
                              deadline, error);
    vec_foreach (group, groups)
        if (group->error.kind)
            kafka_group_positions_clear(group);
    return ok;
}

void kafka_groups_positions_clear(KafkaGroupsPositions *groups) {
    vec_foreach (group, groups) {
        kafka_group_positions_clear(group);
        error_clear(&group->error);
    }
    vec_clear(groups);
}

static void clear_errors(KafkaCommit *commit) {
    for (size_t i = 0; commit->position_errors && i < commit->count; i++)
        error_clear(&commit->position_errors[i]);
    free(TAKE(commit->position_errors));
    error_clear(&commit->error);
}

static bool check_commit(const KafkaCommit *commit, Error *error) {
    if (commit->retention_ms < 0 || commit->retention_ms > LONGEST_RETENTION_MS)
        return error_set(error, ERROR_INVALID, "the retention time must be from 0 to 100 years");
    SCOPED(map_clear) Map seen = {0};
    for (size_t i = 0; i < commit->count; i++) {
        const KafkaPosition *position = &commit->positions[i];
        AUTO_FREE char *key = text_format("%s/%d", position->topic, position->partition);
        /* Kafka would store a negative offset, and consumers would take it as no commit. */
        if (position->offset < 0)
            return error_set(error, ERROR_INVALID, "the offset of %s is negative", key);
        if (map_put(&seen, key, &seen))
            return error_set(error, ERROR_INVALID, "%s is named twice", key);
    }
    return true;
}

/* One request: a run of a commit's positions. */
typedef struct {
    KafkaCommit *whole;
    KafkaCommit commit;
    size_t bytes;
} Part;
typedef VEC(Part) Parts;

/* `run` is `whole`, or a part of it. */
static void split(KafkaCommit *whole, const KafkaCommit *run, size_t limit_bytes, Parts *parts) {
    size_t fixed_bytes = RECORD_OVERHEAD_BYTES + strlen(run->group);
    Part *part = nullptr;
    for (size_t i = 0; i < run->count; i++) {
        const KafkaPosition *position = &run->positions[i];
        size_t bytes = fixed_bytes + strlen(position->topic) + strlen(position->metadata ?: "");
        if (!part || part->bytes + bytes > limit_bytes)
            part = vec_push(parts, {whole, .commit = {run->group, position,
                                                      .retention_ms = run->retention_ms}});
        part->commit.count++;
        part->bytes += bytes;
    }
}

static void pass_errors_up(const Part *part) {
    KafkaCommit *whole = part->whole;
    if (!part->commit.error.kind)
        return;
    if (!whole->error.kind) {
        error_copy(&whole->error, &part->commit.error);
        whole->position_errors = NEW_ARRAY(Error, whole->count);
    }
    Error *errors = whole->position_errors + (part->commit.positions - whole->positions);
    for (size_t i = 0; i < part->commit.count; i++) {
        const Error *refusal = kafka_commit_error(&part->commit, i);
        if (refusal)
            error_copy(&errors[i], refusal);
    }
}

/* Leaves in `parts` what is to be sent again. */
static bool send_parts(Kafka *kafka, Parts *parts, Deadline deadline, Error *error) {
    Tasks tasks[2] = {0};
    vec_foreach (part, parts)
        tasks_add(&tasks[part->commit.retention_ms > 0], part->commit.group, 0, &part->commit,
                  &part->commit.error);
    bool ok = client_run_both(kafka, &route_coordinator, &request_commit, &request_commit_retained,
                              tasks, deadline, error);
    Parts smaller = {0};
    vec_foreach (part, parts) {
        if (ok && part->commit.maybe_too_large && part->commit.count > 1 &&
            part->bytes > SMALLEST_PART_BYTES)
            split(part->whole, &part->commit, part->bytes / 4, &smaller);
        else
            pass_errors_up(part);
        clear_errors(&part->commit);
    }
    vec_clear(parts);
    *parts = smaller;
    return ok;
}

bool kafka_commit(Kafka *kafka, KafkaCommits *commits, Deadline deadline, Error *error) {
    Parts parts = {0};
    vec_foreach (commit, commits) {
        clear_errors(commit);
        if (check_commit(commit, &commit->error))
            split(commit, commit, LARGEST_PART_BYTES, &parts);
    }
    bool ok = true;
    do
        ok = send_parts(kafka, &parts, deadline, error);
    while (parts.count);
    return ok;
}

const Error *kafka_commit_error(const KafkaCommit *commit, size_t index) {
    const Error *error = commit->position_errors ? &commit->position_errors[index] : &commit->error;
    return error->kind ? error : nullptr;
}

void kafka_commits_clear(KafkaCommits *commits) {
    vec_foreach (commit, commits)
        clear_errors(commit);
    vec_clear(commits);
}
