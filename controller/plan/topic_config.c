#include "controller/plan/topic_config.h"

#include "common/clock.h"
#include "common/number.h"

const char *const *snapshot_topic_keys(void) {
    static const char *const keys[] = {"retention.ms",          "segment.ms",
                                       "retention.bytes",       "local.retention.bytes",
                                       "segment.bytes",         "max.message.bytes",
                                       "file.delete.delay.ms",  "cleanup.policy",
                                       "remote.storage.enable", NULL};
    return keys;
}

bool topic_set_config(Topic *topic, const char *key, const char *value, bool overridden) {
    if (text_equal(key, "cleanup.policy")) {
        topic->traits.compacted = strstr(value, "compact") != NULL;
        topic->traits.deletes = strstr(value, "delete") != NULL;
        topic->traits.cleanup_overridden = overridden;
    } else if (text_equal(key, "remote.storage.enable")) {
        topic->traits.tiered = strcasecmp(value, "true") == 0;
    }
    for (int known = 0; known < KEY_COUNT; known++) {
        if (text_equal(key, key_name(known))) {
            topic->settings[known].overridden = overridden;
            return number_parse(value, &topic->settings[known].value);
        }
    }
    return true;
}

Key topic_size_key(const Topic *topic) {
    return topic->traits.tiered ? KEY_LOCAL_RETENTION_BYTES : KEY_RETENTION_BYTES;
}

int64_t topic_size_limit(const Topic *topic) {
    int64_t limit = topic->settings[topic_size_key(topic)].value;
    if (topic->traits.tiered && limit == SAME_AS_TOTAL)
        limit = topic->settings[KEY_RETENTION_BYTES].value;
    return max64(limit, UNLIMITED);
}

int64_t snapshot_broker_number(const Snapshot *snapshot, const char *key, int64_t fallback) {
    return json_integer_or(json_at(snapshot->broker_config, key), fallback);
}

bool snapshot_inherited(const Snapshot *snapshot, Key key, int64_t *value) {
    /* In the order in which a broker looks at them. */
    static const struct {
        Key key;
        const char *name;
        int64_t unit;
    } sources[] = {
        {KEY_RETENTION_MS, "log.retention.ms", 1},
        {KEY_RETENTION_MS, "log.retention.minutes", MINUTE_MS},
        {KEY_RETENTION_MS, "log.retention.hours", HOUR_MS},
        {KEY_SEGMENT_MS, "log.roll.ms", 1},
        {KEY_SEGMENT_MS, "log.roll.hours", HOUR_MS},
        {KEY_RETENTION_BYTES, "log.retention.bytes", 1},
        {KEY_LOCAL_RETENTION_BYTES, "log.local.retention.bytes", 1},
        {KEY_SEGMENT_BYTES, "log.segment.bytes", 1},
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        int64_t number = snapshot_broker_number(snapshot, sources[i].name, INT64_MIN);
        if (sources[i].key != key || number == INT64_MIN)
            continue;
        *value = number < 0 ? number : min64(number, INT64_MAX / sources[i].unit) * sources[i].unit;
        return true;
    }
    return false;
}

static int64_t broker_period_ms(const Snapshot *snapshot, const char *key, int64_t default_ms) {
    return min64(max64(snapshot_broker_number(snapshot, key, default_ms), 0), 365 * DAY_MS);
}

int64_t snapshot_sweep_ms(const Snapshot *snapshot) {
    return broker_period_ms(snapshot, "log.retention.check.interval.ms", 5 * MINUTE_MS);
}

int64_t snapshot_delete_delay_ms(const Snapshot *snapshot) {
    return broker_period_ms(snapshot, "log.segment.delete.delay.ms", MINUTE_MS);
}

int64_t topic_delete_delay_ms(const Snapshot *snapshot, const Topic *topic) {
    int64_t own_ms = topic->settings[KEY_FILE_DELETE_DELAY_MS].value;
    return own_ms < 0 ? snapshot_delete_delay_ms(snapshot) : min64(own_ms, 365 * DAY_MS);
}
