/* A snapshot, through the planner and on into the next pass. "fuzzPolicy" picks the policy, and
 * "fuzzAnswers" has an offset and a timestamp to answer each round of questions with. */
#include "controller/model/snapshot_read.h"
#include "controller/observe/history.h"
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

static void answer(const Policy *policy, Snapshot *snapshot, const json_t *pair) {
    Questions questions = questions_for(policy, snapshot);
    vec_foreach (question, &questions)
        if (question->kind != QUESTION_TAIL)
            question_answer(question, json_integer_or(json_array_get(pair, 0), 0),
                            json_integer_or(json_array_get(pair, 1), 0));
    vec_clear(&questions);
}

bool fuzz_one(const char *input, size_t length) {
    AUTO_ERROR(error);
    AUTO_JSON *json = json_parse(input, length, &error);
    AUTO(Snapshot) *whole = json ? snapshot_from_json(json, &error) : nullptr;
    AUTO(Snapshot) *snapshot = snapshot_from_text(input, length, &error);
    require(!whole == !snapshot);
    if (!snapshot)
        return fuzz_refused(&error);
    const Policy *policy = policy_for(json);
    json_foreach (pair, json_at(json, "fuzzAnswers"))
        answer(policy, snapshot, pair);
    AUTO_JSON *written = snapshot_to_json(snapshot);
    AUTO(Snapshot) *next = snapshot_from_json(written, nullptr);
    require(next);

    fuzz_plan(policy, snapshot);
    next->now_ms += policy->interval_ms;
    vec_foreach (topic, &next->topics)
        vec_foreach (partition, &topic->partitions)
            partition->end += partition->end - partition->previous_end;
    history_carry(policy, snapshot, next);
    plan_free(plan_make(policy, next));
    return true;
}
