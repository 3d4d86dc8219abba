#include "controller/model/offsets_json.h"

#include "common/number.h"

/* Far beyond any date, and far from overflow. */
constexpr int64_t LATEST_MS = INT64_C(1) << 52;

static const char *const SUPPORT_NAMES[SUPPORT_COUNT] = {"Untested", "Testing", "Holds", "Ignored",
                                                         "Unoffered"};

static int64_t read_time(const json_t *json) {
    return min64(max64(json_integer_or(json, 0), 0), LATEST_MS);
}

static void put_number(json_t *json, const char *key, int64_t number) {
    if (number)
        json_object_set_new(json, key, json_integer(number));
}

json_t *kept_to_json(const Kept *kept) {
    return json_pack("[I,I,I,b,b]", (json_int_t)kept->life_ms, (json_int_t)kept->until_ms,
                     (json_int_t)kept->due_ms, kept->extended, kept->in_ledger);
}

Kept kept_from_json(const json_t *json) {
    return (Kept){read_time(json_array_get(json, 0)), read_time(json_array_get(json, 1)),
                  read_time(json_array_get(json, 2)), json_is_true(json_array_get(json, 3)),
                  json_is_true(json_array_get(json, 4))};
}

json_t *offset_facts_to_json(const OffsetFacts *facts) {
    json_t *json = json_pack("{s:s*,s:o*}", "support",
                             facts->support ? SUPPORT_NAMES[facts->support] : nullptr, "testError",
                             json_text(facts->test_error));
    put_number(json, "testedMs", facts->tested_ms);
    put_number(json, "longestRetentionMs", facts->longest_retention_ms);
    return json;
}

void offset_facts_from_json(const json_t *json, OffsetFacts *facts) {
    for (int support = 0; support < SUPPORT_COUNT; support++)
        if (text_equal(json_text_at(json, "support"), SUPPORT_NAMES[support]))
            facts->support = (Support)support;
    if (json_text_at(json, "testError"))
        text_replace(&facts->test_error, text_copy(json_text_at(json, "testError")));
    facts->tested_ms = read_time(json_at(json, "testedMs")) ?: facts->tested_ms;
    facts->longest_retention_ms =
        read_time(json_at(json, "longestRetentionMs")) ?: facts->longest_retention_ms;
}

static char *position_key(const Snapshot *snapshot, const Position *position) {
    return text_format("%s/%d", snapshot->topics.items[position->topic].name, position->partition);
}

static json_t *position_to_json(const PositionWatch *watch) {
    json_t *json = json_pack("{s:o*,s:o*}", "hasEpoch", watch->has_epoch ? json_true() : nullptr,
                             "kept", watch->kept.life_ms ? kept_to_json(&watch->kept) : nullptr);
    put_number(json, "looks", watch->looks);
    put_number(json, "steadyMs", watch->steady_ms);
    put_number(json, "committedMs", watch->committed_ms);
    return json;
}

json_t *group_watch_to_json(const Snapshot *snapshot, const Group *group) {
    const GroupWatch *watch = &group->watch;
    json_t *json =
        json_pack("{s:o*,s:o*}", "neverJoined", watch->never_joined ? json_true() : nullptr,
                  "error", json_text(watch->error));
    put_number(json, "stoppedMs", watch->stopped_ms);
    put_number(json, "retryMs", watch->retry_ms);
    json_t *positions = json_object();
    for (size_t i = 0; watch->positions && group->members == 0 && i < group->positions.count; i++) {
        AUTO_FREE char *key = position_key(snapshot, &group->positions.items[i]);
        json_put_if_any(positions, key, position_to_json(&watch->positions[i]));
    }
    json_put_if_any(json, "positions", positions);
    return json;
}

void group_watch_from_json(const json_t *json, const Snapshot *snapshot, Group *group) {
    group->watch = (GroupWatch){.positions = NEW_ARRAY(PositionWatch, group->positions.count),
                                .never_joined = json_is_true(json_at(json, "neverJoined")),
                                .stopped_ms = read_time(json_at(json, "stoppedMs")),
                                .error = text_copy(json_text_at(json, "error")),
                                .retry_ms = read_time(json_at(json, "retryMs"))};
    for (size_t i = 0; i < group->positions.count; i++) {
        AUTO_FREE char *key = position_key(snapshot, &group->positions.items[i]);
        const json_t *watch = json_at(json, "positions", key);
        group->watch.positions[i] =
            (PositionWatch){.has_epoch = json_is_true(json_at(watch, "hasEpoch")),
                            .looks = (int32_t)min64(read_time(json_at(watch, "looks")), INT32_MAX),
                            .steady_ms = read_time(json_at(watch, "steadyMs")),
                            .committed_ms = read_time(json_at(watch, "committedMs")),
                            .kept = kept_from_json(json_at(watch, "kept"))};
    }
}
