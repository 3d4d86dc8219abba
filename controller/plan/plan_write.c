#include "controller/plan/plan_write.h"

#include <inttypes.h>

#include "common/number.h"
#include "controller/plan/defaults/defaults.h"
#include "controller/plan/warnings.h"

static void say(Buffer *why, char *sentence) {
    buffer_printf(why, "%s%s", why->length ? "; " : "", sentence);
    free(sentence);
}

static char *describe_size(const Plan *plan, const TopicPlan *topic) {
    const Share *share = &topic->share;
    const char *limit = QUANTITY_TEXT(number_from_double(share->limit_bytes));
    if (topic->keeps_unread)
        return text_format("unread records stay, and what was read is trimmed to %s", limit);
    if (share->dropping)
        return text_copy("the disk is full, so the oldest unread records go");
    if (plan->policy->storage.strategy == STRATEGY_EVEN)
        return text_format("its even share is %s a partition",
                           QUANTITY_TEXT(number_from_double(share->even_bytes)));
    if (share->limit_bytes >= share->want_bytes || share->history_bytes_per_ms <= 0)
        return text_format("its share is %s a partition", limit);
    return text_format(
        "its share is %s a partition, or about %s of history", limit,
        DURATION_TEXT(number_from_double(share->limit_bytes / share->history_bytes_per_ms)));
}

char *describe_deleted_bytes(int64_t bytes) {
    if (bytes == UNKNOWN)
        return text_copy("an unknown amount");
    return bytes ? text_format("about %s", QUANTITY_TEXT(bytes)) : text_copy("nothing");
}

char *describe_loss(const Loss *loss) {
    AUTO_FREE char *when = text_equal(loss->reader, MIN_RETENTION_READER)
                               ? text_copy("while they were within minRetention")
                               : text_format("before group \"%s\" read them", loss->reader);
    return text_format("offsets %" PRId64 " to %" PRId64
                       " of partition %d of topic %s were deleted%s %s",
                       loss->first, loss->end - 1, loss->partition, loss->topic->name,
                       loss->possible ? ", possibly" : "", when);
}

char *topic_plan_why(const Plan *plan, const TopicPlan *topic) {
    Buffer why = {0};
    const Rule *rule = topic->rule;
    if (topic->topic->error)
        say(&why, text_format("its settings cannot be read: %s", topic->topic->error));
    if (topic->held.code)
        say(&why, text_copy(topic->held.text));
    if (!rule)
        say(&why, text_copy(topic->left_alone.text));
    if (!rule && topic_plan_sets(topic))
        say(&why, text_copy("it gets back the settings that it had"));
    if (rule && topic->topic->timed_by)
        say(&why, text_format("policy %s sets its time limit", topic->topic->timed_by));
    else if (rule && rule->retention == RETENTION_DURATION && !topic->held.code)
        say(&why, text_format("its rule keeps %s", DURATION_TEXT(rule->retention_ms)));
    else if (rule && rule->retention != RETENTION_UNMANAGED && !topic->held.code)
        say(&why, text_copy("its rule sets no time limit"));
    if (rule && topic->topic->sized_by)
        say(&why, text_format("policy %s sets its size limit", topic->topic->sized_by));
    if (topic->sized)
        say(&why, describe_size(plan, topic));
    if (topic->sized && share_has_burst_room(&topic->share))
        say(&why, text_copy("it is quiet, so its limit has room for a burst"));
    if (!why.length)
        say(&why, text_copy("its rule sets no limit"));
    return buffer_take(&why);
}

json_t *topic_plan_to_json(const Plan *plan, const TopicPlan *topic) {
    json_t *json = json_pack("{s:o}", "name", json_text(topic->topic->name));
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        const Change *change = &topic->changes[key];
        if (change->kind)
            json_object_set_new(
                json_ensure_object(json, "set"), key_name(key),
                change->kind == CHANGE_UNSET ? json_null() : json_textf("%" PRId64, change->value));
    }
    vec_foreach (trim, &topic->trims) {
        AUTO_FREE char *index = text_format("%d", trim->partition);
        json_put_known(json_ensure_object(json, "trim"), index, trim->before);
    }
    json_object_set_new(json, "deletesBytes",
                        topic->deletes_bytes == UNKNOWN ? json_null()
                                                        : json_integer(topic->deletes_bytes));
    json_put_known(json, "historyMs", topic_history_ms(plan, topic));
    AUTO_FREE char *why = topic_plan_why(plan, topic);
    json_object_update_new(
        json, json_pack("{s:s*,s:s*,s:o*,s:o}", "held", reason_name(topic->held.code), "leftAlone",
                        reason_name(topic->left_alone.code), "dryRun",
                        topic->dry_run ? json_true() : nullptr, "why", json_text(why)));
    return json;
}

static json_t *volume_to_json(const VolumePlan *volume) {
    json_t *json = json_pack("{s:o,s:i,s:o*}", "id", json_text(volume->volume->id), "broker",
                             volume->volume->broker, "claim", json_text(volume->volume->claim));
    json_put_known(json, "usedBytes", volume->used_bytes);
    if (volume->capacity_bytes == UNKNOWN)
        return json;
    json_put_known(json, "capacityBytes", volume->capacity_bytes);
    json_put_known(json, "ceilingBytes", volume->ceiling_bytes);
    json_put_known(json, "budgetBytes", volume->budget_bytes);
    json_put_known(json, "worstCaseBytes", volume->worst_case_bytes);
    json_put_known(json, "timeToFullMs", volume->time_to_full_ms);
    return json;
}

json_t *lag_to_json(const Lag *lag) {
    if (!lag->records)
        return nullptr;
    json_t *json = json_pack("{s:o,s:o}", "group", json_text(lag->reader->name), "topic",
                             json_text(lag->topic->topic->name));
    json_put_known(json, "records", lag->records);
    json_put_known(json, "ageMs", lag->age_ms);
    json_put_known(json, "timeToLossMs", lag->time_to_loss_ms);
    return json;
}

static json_t *loss_to_json(const Loss *loss) {
    return json_pack("{s:o,s:o,s:i,s:I,s:I,s:o*}", "group", json_text(loss->reader), "topic",
                     json_text(loss->topic->name), "partition", loss->partition, "firstOffset",
                     (json_int_t)loss->first, "lastOffset", (json_int_t)(loss->end - 1), "possible",
                     loss->possible ? json_true() : nullptr);
}

static const struct {
    const char *name, *words;
} OFFSET_ACTIONS[ACTION_KINDS] = {
    [ACTION_RESTORE_OFFSET] = {"Restore", "puts back the expired offsets"},
    [ACTION_EXTEND_OFFSET] = {"Extend", "extends the offsets"},
    [ACTION_PROBE] = {"Probe", "commits an offset that tests whether extensions hold"},
    [ACTION_SAVE_LEDGER] = {"SaveLedger", "saves a ledger for the offsets"},
    [ACTION_REMOVE_LEDGER] = {"RemoveLedger", "removes its ledger"},
};

char *describe_offset_action(const Action *action, size_t partitions) {
    Buffer text = {};
    buffer_printf(&text, "%s", OFFSET_ACTIONS[action->kind].words);
    if (action->topic)
        buffer_printf(&text, " on %zu partition%s of %s", partitions, partitions == 1 ? "" : "s",
                      action->topic->topic->name);
    if (action->kind == ACTION_EXTEND_OFFSET)
        buffer_printf(&text, ", to last %s", DURATION_TEXT(action->extension.retention_ms));
    if (action->waits)
        buffer_printf(&text, "; %s", reason_sentence(action->waits));
    return buffer_take(&text);
}

json_t *offset_action_to_json(const Plan *plan, size_t index) {
    const Action *action = &plan->actions.items[index];
    if (!action->group)
        return nullptr;
    json_t *json = json_pack("{s:s,s:o,s:s*}", "action", OFFSET_ACTIONS[action->kind].name, "group",
                             json_text(action->group), "waits", reason_name(action->waits));
    if (action->topic)
        json_object_update_new(
            json, json_pack("{s:o,s:i,s:I}", "topic", json_text(action->topic->topic->name),
                            "partition", action->partition, "offset", (json_int_t)action->offset));
    if (action->kind == ACTION_EXTEND_OFFSET)
        json_put_known(json, "retentionMs", action->extension.retention_ms);
    return json;
}

json_t *plan_outline_to_json(const Plan *plan) {
    json_t *json = json_pack("{s:[],s:[],s:[],s:[],s:[],s:[]}", "topics", "volumes", "lags",
                             "offsets", "losses", "conditions");
    vec_foreach (volume, &plan->volumes)
        json_array_append_new(json_at(json, "volumes"), volume_to_json(volume));
    SCOPED(strings_clear) Strings warnings = plan_warnings(plan);
    vec_foreach (warning, &warnings)
        json_append_at(json, "warnings", json_text(*warning));
    if (plan->defaults.count)
        json_object_set_new(json, "brokerDefaults", defaults_to_json(plan));
    vec_foreach (loss, &plan->losses)
        json_array_append_new(json_at(json, "losses"), loss_to_json(loss));
    vec_foreach (condition, &plan->conditions)
        json_append_at(json, "conditions",
                       fields_write(CONDITION_FIELDS, condition, json_object()));
    return json;
}
