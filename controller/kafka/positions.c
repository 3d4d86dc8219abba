#include "controller/kafka/positions.h"

#include "common/clock.h"
#include "controller/kafka/client.h"

/* The broker adds it to the time, and a sum that overflows expires the positions at once. */
#define LONGEST_RETENTION_MS (36500 * DAY_MS)

int position_compare(const void *left, const void *right) {
    const KafkaPosition *a = left, *b = right;
    int order = a->topic == b->topic ? 0 : strcmp(a->topic, b->topic);
    return order ? order : (a->partition > b->partition) - (a->partition < b->partition);
}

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

void kafka_group_positions_clear(KafkaGroupPositions *group) {
    vec_clear(&group->positions);
    strings_clear(&group->texts);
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

bool kafka_commit(Kafka *kafka, KafkaCommits *commits, Deadline deadline, Error *error) {
    Tasks tasks[2] = {0};
    vec_foreach (commit, commits) {
        clear_errors(commit);
        if (check_commit(commit, &commit->error) && commit->count > 0)
            tasks_add(&tasks[commit->retention_ms > 0], commit->group, 0, commit, &commit->error);
    }
    return client_run_both(kafka, &route_coordinator, &request_commit, &request_commit_retained,
                           tasks, deadline, error);
}

const Error *kafka_commit_error(const KafkaCommit *commit, size_t index) {
    const Error *error = commit->position_errors ? &commit->position_errors[index] : &commit->error;
    return error->kind ? error : NULL;
}

void kafka_commits_clear(KafkaCommits *commits) {
    vec_foreach (commit, commits)
        clear_errors(commit);
    vec_clear(commits);
}
