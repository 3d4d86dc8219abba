#include "controller/plan/changes.h"

void change_set(TopicPlan *topic, Key key, int64_t value) {
    if (topic->topic->settings[key].value != value)
        topic->changes[key] = (Change){CHANGE_SET, value};
}

static bool default_is_ours(const Facts *facts, Key key) {
    AUTO_FREE char *name = text_format("log.%s", key_name(key));
    const json_t *found = json_at(facts->defaults, name);
    return json_at(found, "original") &&
           !text_equal(json_text_at(found, "cluster"), json_text_at(found, "original"));
}

Change change_to_original(const Plan *plan, TopicPlan *topic, Key key) {
    const Setting *now = &topic->topic->settings[key];
    const Setting *original = &topic->topic->originals[key].setting;
    if (!topic->topic->originals[key].saved || topic->topic->originals[key].lent)
        return (Change){0};
    topic->restored[key] =
        original->overridden ? now->overridden && now->value == original->value : !now->overridden;
    if (topic->restored[key])
        return (Change){0};
    Change change = {original->overridden ? CHANGE_SET : CHANGE_UNSET, original->value};
    /* The brokers' default may have changed since. Where they do not tell, the guard could not
     * judge it, so the old value is set instead. */
    if (change.kind == CHANGE_UNSET && !facts_inherited(plan->facts, key, &change.value) &&
        !key_is_tiering(key)) {
        topic->restored[key] = now->value == original->value;
        change.kind = topic->restored[key] ? CHANGE_NONE : CHANGE_SET;
    }
    /* A default of ours must not cut a topic that leaves. It inherits again once that is gone. */
    if (change.kind == CHANGE_UNSET && key != KEY_SEGMENT_BYTES &&
        limit_is_below(change.value, original->value) && default_is_ours(plan->facts, key))
        return (Change){now->value == original->value ? CHANGE_NONE : CHANGE_SET, original->value};
    return change;
}

char *topic_plan_changes_text(const TopicPlan *topic) {
    Buffer text = {0};
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        const Change *change = &topic->changes[key];
        if (!change->kind)
            continue;
        AUTO_FREE char *from = key_format(key, topic->topic->settings[key].value);
        AUTO_FREE char *to = key_format(key, change->value);
        buffer_printf(&text, "%s%s %s -> %s%s", text.length ? ", " : "", key_name(key), from, to,
                      change->kind == CHANGE_UNSET ? " (inherited)" : "");
    }
    if (topic->trims.count)
        buffer_printf(&text, "%strim %zu partition%s", text.length ? ", " : "", topic->trims.count,
                      topic->trims.count == 1 ? "" : "s");
    return buffer_take(&text);
}

void hold_for_unread(TopicPlan *topic, const PartitionPlan *partition, Key key, int64_t wanted) {
    AUTO_FREE char *limit = key_format(key, wanted);
    int32_t index = partition->partition->index;
    if (topic->blind.code)
        reason_give(&topic->held, topic->blind.code, "%s does not drop to %s yet: %s",
                    key_name(key), limit, topic->blind.text);
    else if (partition->shield.old != UNKNOWN && partition->shield.young == partition->keep_from)
        reason_give(
            &topic->held, REASON_UNREAD,
            "%s does not drop to %s yet: group \"%s\" has old unread records in partition %d, "
            "and only the younger ones before them keep retention.ms away",
            key_name(key), limit, partition->reader->name, index);
    else if (partition->reader && (partition->slowest <= partition->keep_from || key_is_time(key) ||
                                   key == KEY_SEGMENT_BYTES))
        reason_give(
            &topic->held, REASON_UNREAD,
            "%s does not drop to %s yet: group \"%s\" has unread records in partition %d%s",
            key_name(key), limit, partition->reader->name, index,
            topic->history->read_denied
                ? "; grant Read on the topic to tell whether they are only transaction markers"
                : "");
    else
        reason_give(&topic->held, REASON_UNREAD,
                    "%s does not drop to %s yet: partition %d has records within minRetention",
                    key_name(key), limit, index);
}
