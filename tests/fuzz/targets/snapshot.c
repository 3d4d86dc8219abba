/* A snapshot, through the planner and on into the next pass. "fuzzPolicy" picks the policy, and
 * "fuzzAnswers" has an offset and a timestamp to answer each round of questions with. */
#include "controller/model/snapshot/read.h"
#include "controller/plan/history/update.h"
#include "controller/plan/planner.h"
#include "controller/plan/questions.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/policy.h"
#include "tests/support/whole_json.h"

#define STORAGE "storage: {claims: [{selector: {matchLabels: {app: kafka}}}], "

static const char *const SPECS[] = {
    STORAGE "whenFull: DropUnread}\ntopics: [{match: ['*'], retention: 1h}]",
    STORAGE "whenFull: KeepUnread}\n"
            "topics: [{match: ['o*'], retention: 1d, minRetention: 1h, maxRetention: 9d},\n"
            "  {match: ['*'], retention: untilFull, weight: 3}]",
    "storage: {capacity: 1Gi, whenFull: DropUnread, strategy: Even}\n"
    "topics: [{match: [orders], minBytes: 10Mi, maxBytes: 1Gi, guard: false},\n"
    "  {match: ['*'], retention: forever}]",
    ("brokerDefaults: {retention: 1h, retentionBytes: 1Gi, segmentBytes: 16Mi,\n"
     "  cleanupPolicy: delete, cleanerThreads: 2, offsetRetention: 30d}"),
};

static const Policy *policy_for(const json_t *json) {
    static Policy *policies[COUNT_OF(SPECS)];
    size_t index = (size_t)json_integer_or(json_at(json, "fuzzPolicy"), 0) % COUNT_OF(SPECS);
    policies[index] = policies[index] ?: policy_from_spec(SPECS[index]);
    return policies[index];
}

static void answer(const Policy *policy, History *history, const json_t *pair) {
    AUTO(Plan) *plan = plan_begin(policy, history);
    SCOPED(questions_clear) Questions questions = questions_for_times(plan);
    vec_foreach (question, &questions) {
        question->offset = json_integer_or(json_array_get(pair, 0), 0);
        question->stamp_ms = json_integer_or(json_array_get(pair, 1), 0);
    }
    history_take_answers(history, &questions);
}

bool fuzz_one(const char *input, size_t length) {
    AUTO_ERROR(error);
    AUTO_JSON *json = json_parse(input, length, &error);
    SCOPED(snapshot_clear) Snapshot snapshot = {};
    if (!json || !snapshot_from_json(json, &snapshot, &error))
        return fuzz_refused(&error);
    const Policy *policy = policy_for(json);
    json_foreach (pair, json_at(json, "fuzzAnswers"))
        answer(policy, snapshot.history, pair);
    AUTO_JSON *written = snapshot_to_json(snapshot.history);
    SNAPSHOT_FROM(next, written);

    fuzz_plan(policy, snapshot.history);
    next.facts->now_ms += policy->interval_ms;
    vec_foreach (topic, &next.history->topics)
        vec_foreach (history, &topic->partitions)
            topic_partition(topic->topic, history->partition->index)->end +=
                history->partition->end - history->previous_end;
    History *later = history_update(policy, snapshot.history, next.facts);
    plan_free(plan_make(policy, later));
    history_free(later);
    return true;
}
