#include "controller/apply/alter_configs.h"

#include <inttypes.h>

#include "controller/kafka/client/configs.h"
#include "controller/plan/actions.h"

/* Kafka refuses a topic's whole request for one key, and does not say which in a form that we could
 * rely on. So a refused request is sent again in these parts, each of which is valid by itself. */
typedef struct {
    Key first, last;
    Key limit; /* that the guard judged it by */
} Part;
static const Part PARTS[] = {
    {KEY_RETENTION_MS, KEY_REMOTE_COPY_LAG_MS, KEY_RETENTION_MS},
    {KEY_RETENTION_BYTES, KEY_REMOTE_COPY_LAG_BYTES, KEY_RETENTION_BYTES},
    {KEY_SEGMENT_MS, KEY_SEGMENT_MS, KEY_RETENTION_MS},
    {KEY_SEGMENT_BYTES, KEY_SEGMENT_BYTES, KEY_RETENTION_BYTES},
};

static bool is_in(const Part *part, Key key) {
    return key >= part->first && key <= part->last;
}

/* One topic's next request, and the answer to it. */
typedef struct {
    Result *result;
    Change changes[WRITTEN_KEY_COUNT];
    bool due, validates_only;
    Error error;
} Attempt;
typedef VEC(Attempt) Attempts;

/* Nothing is known of what became of the changes. */
static bool has_failed(const Result *result) {
    return result->error.kind && !result_has_refusals(result);
}

static void attempts_clear(Attempts *attempts) {
    vec_foreach (attempt, attempts)
        error_clear(&attempt->error);
    vec_clear(attempts);
}

static void send_some(Kafka *kafka, Attempts *attempts, bool validates_only, Deadline deadline) {
    SCOPED(kafka_topic_changes_clear) KafkaTopicChanges requests = {0};
    SCOPED(strings_clear) Strings values = {0};
    VEC(Attempt *) sent = {0};
    vec_foreach (attempt, attempts) {
        if (!attempt->due || attempt->validates_only != validates_only)
            continue;
        vec_push(&sent, attempt);
        KafkaTopicChange *request =
            vec_push(&requests, {.topic = attempt->result->action->topic->topic->name});
        for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
            const Change *change = &attempt->changes[key];
            if (!change->kind)
                continue;
            char *value =
                change->kind == CHANGE_SET ? text_format("%" PRId64, change->value) : nullptr;
            vec_push(&values, value);
            vec_push(&request->edits, {key_name(key), value});
        }
    }
    /* If the call fails as a whole, each item carries the error too. */
    if (requests.count)
        (validates_only ? kafka_validate_topics : kafka_alter_topics)(kafka, &requests, deadline,
                                                                      nullptr);
    for (size_t i = 0; i < sent.count; i++) {
        error_clear(&sent.items[i]->error);
        if (requests.items[i].error.kind)
            (void)error_copy(&sent.items[i]->error, &requests.items[i].error);
    }
    vec_clear(&sent);
}

static void send_due(Kafka *kafka, Attempts *attempts, Deadline deadline) {
    send_some(kafka, attempts, false, deadline);
    send_some(kafka, attempts, true, deadline);
}

/* Returns whether the broker refused. With no answer, nothing is known of any of the changes. */
static bool was_refused(Attempt *attempt) {
    Result *result = attempt->result;
    /* Strimzi has rights of its own, so we may well be denied where it is not. */
    if (attempt->error.kind && attempt->error.kind != ERROR_INVALID && !attempt->validates_only) {
        memset(result->refused, 0, sizeof(result->refused));
        (void)error_copy(&result->error, &attempt->error);
    }
    return attempt->error.kind == ERROR_INVALID;
}

/* Shorter segments let a limit delete sooner, and the guard counted on a higher limit. */
static bool rests_on_refused(const Result *result, const Part *part) {
    return key_is_segment(part->first) && topic_plan_lowers(result->action->topic, part->first) &&
           result->refused[part->limit] && !topic_plan_lowers(result->action->topic, part->limit);
}

/* The request has the parts that were accepted too, since a validation leaves nothing behind. */
static void add_part(Attempt *attempt, const Part *part) {
    Result *result = attempt->result;
    attempt->due = false;
    if (has_failed(result))
        return;
    if (rests_on_refused(result, part)) {
        result->refused[part->first] = true;
        return;
    }
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        if (!is_in(part, key))
            continue;
        attempt->changes[key] = result->action->topic->changes[key];
        attempt->due |= attempt->changes[key].kind != CHANGE_NONE;
    }
}

/* Leaves the attempt due if it is for a segment size that may be too small. */
static void judge_part(Attempt *attempt, const Part *part) {
    Result *result = attempt->result;
    attempt->due = attempt->due && was_refused(attempt);
    if (!attempt->due)
        return;
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        if (!is_in(part, key) || !attempt->changes[key].kind)
            continue;
        attempt->changes[key] = (Change){0};
        result->refused[key] = true;
        if (!result->error.kind)
            error_store(&result->error, ERROR_INVALID, "%s was refused: %s", key_name(key),
                        attempt->error.message);
    }
    attempt->due = part->first == KEY_SEGMENT_BYTES && result->action->topic->sized &&
                   topic_plan_lowers(result->action->topic, KEY_SEGMENT_BYTES);
}

/* No request tells a broker's smallest segment, so this asks about each power of two in turn. */
static bool ask_about_larger_segment(Attempt *attempt) {
    int64_t now = attempt->result->action->topic->topic->settings[KEY_SEGMENT_BYTES].value;
    Change *change = &attempt->changes[KEY_SEGMENT_BYTES];
    int64_t refused = change->kind
                          ? change->value
                          : attempt->result->action->topic->changes[KEY_SEGMENT_BYTES].value;
    int64_t next = MIB;
    while (next <= refused)
        next *= 2;
    *change = (Change){CHANGE_SET, next};
    attempt->validates_only = true;
    if (next < now && next <= INT32_MAX)
        return true;
    attempt->result->value = now > 0 && now < INT32_MAX ? now : INT32_MAX;
    return false;
}

static void find_least_segments(Kafka *kafka, Attempts *attempts, Deadline deadline) {
    for (bool asking = true; asking;) {
        asking = false;
        vec_foreach (attempt, attempts) {
            attempt->due = attempt->due && ask_about_larger_segment(attempt);
            asking |= attempt->due;
        }
        send_due(kafka, attempts, deadline);
        vec_foreach (attempt, attempts) {
            if (attempt->due && !attempt->error.kind)
                attempt->result->value = attempt->changes[KEY_SEGMENT_BYTES].value;
            attempt->due = attempt->due && was_refused(attempt);
        }
    }
}

static void conclude(Result *result) {
    TopicPlan accepted = *result->action->topic;
    result_drop_refused(result, &accepted);
    result->state = topic_plan_sets(&accepted) ? RESULT_TAKEN : RESULT_DONE;
    if (has_failed(result))
        result->state = RESULT_FAILED;
    /* The next plan asks for a size that the broker takes, so that refusal alone is no failure. */
    else if (result->value && memchr(result->refused, true, WRITTEN_KEY_COUNT) ==
                                  &result->refused[KEY_SEGMENT_BYTES])
        error_clear(&result->error);
}

void alter_configs(Kafka *kafka, Results *results, Deadline deadline) {
    SCOPED(attempts_clear) Attempts whole = {0};
    vec_foreach (result, results) {
        Attempt *attempt =
            vec_push(&whole, {.result = result,
                              .due = topic_plan_sets(result->action->topic),
                              .validates_only = result->action->topic->topic->kafka_topic});
        memcpy(attempt->changes, result->action->topic->changes, sizeof(attempt->changes));
    }
    send_due(kafka, &whole, deadline);

    SCOPED(attempts_clear) Attempts in_parts = {0};
    vec_foreach (attempt, &whole)
        if (was_refused(attempt))
            vec_push(&in_parts,
                     {.result = attempt->result, .validates_only = attempt->validates_only});
    for (const Part *part = PARTS; part < PARTS + COUNT_OF(PARTS); part++) {
        vec_foreach (attempt, &in_parts)
            add_part(attempt, part);
        send_due(kafka, &in_parts, deadline);
        vec_foreach (attempt, &in_parts)
            judge_part(attempt, part);
    }
    find_least_segments(kafka, &in_parts, deadline);
    vec_foreach (result, results)
        conclude(result);
}
