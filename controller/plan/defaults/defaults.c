/* What to do with each default. defaults_guard.c says whether a change is safe. */
#include "controller/plan/defaults/defaults.h"

#include <inttypes.h>

#include "common/number.h"
#include "controller/plan/defaults/defaults_guard.h"

#define OFFSET_MINUTES "offsets.retention.minutes"
/* Redpanda's key for the same, which it takes without a restart. */
#define OFFSET_SECONDS "group_offset_retention_sec"

const char *const DEFAULT_KEYS[] = {"log.retention.ms",
                                    "log.retention.bytes",
                                    "log.segment.bytes",
                                    "log.cleanup.policy",
                                    "log.cleaner.threads",
                                    "log.cleaner.backoff.ms",
                                    "log.cleaner.enable",
                                    "log.retention.check.interval.ms",
                                    OFFSET_MINUTES,
                                    OFFSET_SECONDS,
                                    nullptr};

/* The policy's value for a key, or null. The caller frees it. */
static char *wanted_value(const Plan *plan, const char *key) {
    const json_t *asked = plan->policy->broker_defaults;
    bool in_seconds = json_at(plan->facts->defaults, OFFSET_SECONDS) != nullptr;
    if (in_seconds && text_equal(key, OFFSET_MINUTES))
        return nullptr;
    int64_t minutes = json_integer_or(json_at(asked, OFFSET_MINUTES), 0);
    if (in_seconds && minutes && text_equal(key, OFFSET_SECONDS))
        return text_format("%" PRId64, minutes * 60);
    return text_copy(json_text_at(asked, key));
}

/* A broker's value from its own files, or null if it does not say. The caller frees it. */
static char *fallback_value(const Facts *facts, const char *key) {
    const char *fallback = json_text_at(facts->defaults, key, "fallback");
    if (fallback || !text_equal(key, "log.retention.ms"))
        return text_copy(fallback);
    int64_t minutes = facts_broker_number(facts, "log.retention.minutes", INT64_MIN);
    int64_t hours = facts_broker_number(facts, "log.retention.hours", INT64_MIN);
    int64_t count = minutes == INT64_MIN ? hours : minutes;
    int64_t unit_ms = minutes == INT64_MIN ? HOUR_MS : MINUTE_MS;
    if (count == INT64_MIN)
        return nullptr;
    return text_format("%" PRId64, count < 0 ? UNLIMITED : min64(count, INT32_MAX) * unit_ms);
}

static void propose(DefaultPlan *item, ChangeKind kind, const char *value) {
    item->kind = kind;
    text_replace(&item->value, text_copy(value));
    int64_t now = 0;
    int64_t next = 0;
    /* A broker refuses to more than double or halve its cleaner threads in one go. */
    if (text_equal(item->key, "log.cleaner.threads") && number_parse(item->now, &now) &&
        number_parse(value, &next) && now > 0 && now <= INT32_MAX &&
        (next > 2 * now || next < now / 2)) {
        item->kind = CHANGE_SET;
        text_replace(&item->value, text_format("%" PRId64, next > now ? 2 * now : now / 2));
    }
}

static void aim_at(const json_t *found, DefaultPlan *item, const char *wanted) {
    const char *cluster = json_text_at(found, "cluster");
    bool shadowed = json_is_true(json_at(found, "shadowed"));
    if (!shadowed && text_equal(cluster ?: item->now, wanted))
        return;
    if (!found)
        reason_say(&item->held, REASON_UNSUPPORTED);
    else if (json_is_true(json_at(found, "readOnly")))
        reason_give(&item->held, REASON_NEEDS_RESTART,
                    "it is %s, and only a restart changes it. With Strimzi, put `%s: %s` into the "
                    "Kafka's spec.kafka.config; with Bitnami's chart, into overrideConfiguration",
                    item->now ?: "not set", item->key, wanted);
    else if (shadowed)
        reason_say(&item->held, REASON_SHADOWED);
    else
        propose(item, CHANGE_SET, wanted);
}

static void aim_back(const Facts *facts, const json_t *found, DefaultPlan *item) {
    const char *original = json_text_at(found, "original");
    AUTO_FREE char *fallback = fallback_value(facts, item->key);
    item->restoring = true;
    item->restored = text_equal(json_text_at(found, "cluster"), original);
    if (item->restored)
        return;
    if (original || fallback)
        propose(item, original ? CHANGE_SET : CHANGE_UNSET, original ?: fallback);
    else
        reason_say(&item->held, REASON_FALLBACK_UNKNOWN);
}

static void decide(Plan *plan, const char *key, const char *wanted) {
    const Facts *facts = plan->facts;
    const json_t *found = json_at(facts->defaults, key);
    const char *now = json_text_at(found, "cluster") ?: json_text_at(found, "value");
    DefaultPlan *item = vec_push(
        &plan->defaults, {.key = key, .now = now ? text_copy(now) : fallback_value(facts, key)});
    if (!facts->defaults)
        reason_give(&item->held, REASON_UNREADABLE, "the brokers' settings cannot be read: %s",
                    facts->defaults_error ?: "the snapshot does not have them");
    else if (json_text_at(found, "setBy"))
        reason_give(&item->held, REASON_SUPERSEDED, "policy %s sets it",
                    json_text_at(found, "setBy"));
    else if (wanted)
        aim_at(found, item, wanted);
    else
        aim_back(facts, found, item);
    const Reason *block =
        facts->defaults_block.code ? &facts->defaults_block : &plan->history->defaults_reverted;
    if (item->kind && block->code)
        reason_give(&item->held, block->code, "%s", block->text);
    else if (item->kind)
        defaults_guard(plan, item);
    if (item->held.code)
        item->kind = CHANGE_NONE;
}

void defaults_decide(Plan *plan) {
    for (const char *const *key = DEFAULT_KEYS; *key; key++) {
        AUTO_FREE char *wanted = wanted_value(plan, *key);
        if (wanted || json_at(plan->facts->defaults, *key, "original"))
            decide(plan, *key, wanted);
    }
}

char *default_plan_text(const DefaultPlan *item) {
    if (item->held.code)
        return text_copy(item->held.text);
    if (!item->kind)
        return text_format("it is %s", item->now ?: "not set");
    return text_format("%s -> %s%s", item->now ?: "not set", item->value,
                       item->kind == CHANGE_UNSET ? " (the brokers' own)" : "");
}

json_t *defaults_to_json(const Plan *plan) {
    json_t *items = json_array();
    vec_foreach (item, &plan->defaults) {
        AUTO_FREE char *why = default_plan_text(item);
        json_t *json = json_pack("{s:s,s:s*,s:o}", "name", item->key, "held",
                                 reason_name(item->held.code), "why", json_text(why));
        if (item->kind)
            json_object_set_new(json, "set",
                                item->kind == CHANGE_SET ? json_text(item->value) : json_null());
        json_array_append_new(items, json);
    }
    return items;
}
