#include "controller/model/topic_config.h"

#include "common/clock.h"
#include "common/number.h"
#include "controller/model/policy/units.h"

/* Kafka's default for replica.fetch.max.bytes. */
constexpr int64_t FOLLOWER_FETCH_BYTES = MIB;
/* And for fetch.max.bytes, by which a leader bounds every fetch, whatever the follower asks for. */
constexpr int64_t ANY_FETCH_BYTES = 55 * MIB;

const char *const *topic_config_keys(void) {
    static const char *const keys[] = {"retention.ms",
                                       "local.retention.ms",
                                       "remote.copy.lag.ms",
                                       "segment.ms",
                                       "retention.bytes",
                                       "local.retention.bytes",
                                       "retention.local.target.bytes",
                                       "confluent.tier.local.hotset.bytes",
                                       "remote.copy.lag.bytes",
                                       "segment.bytes",
                                       "max.message.bytes",
                                       "file.delete.delay.ms",
                                       "cleanup.policy",
                                       "remote.storage.enable",
                                       "remote.log.copy.disable",
                                       "redpanda.remote.write",
                                       "redpanda.remote.read",
                                       "redpanda.storage.mode",
                                       "confluent.tier.enable",
                                       nullptr};
    return keys;
}

const char *tiering_switch(Tiering tiering) {
    static const char *const names[] = {[TIERING_KAFKA] = "remote.storage.enable",
                                        [TIERING_REDPANDA] = "redpanda.remote.write",
                                        [TIERING_CONFLUENT] = "confluent.tier.enable"};
    return names[tiering];
}

/* The settings come in any order, and a vendor's broker may show Kafka's switch too. */
static void set_tiering(TopicTraits *traits, const char *key, const char *value) {
    bool on = strcasecmp(value, "true") == 0;
    if (traits->has_storage_mode)
        return;
    if (text_equal(key, "redpanda.storage.mode") && !text_equal(value, "unset")) {
        traits->has_storage_mode = true;
        traits->tiering = TIERING_REDPANDA;
        traits->tiered = !text_equal(value, "local");
        traits->remote_read_disabled = false;
    } else if (text_equal(key, "redpanda.remote.read")) {
        traits->remote_read_disabled = !on;
    } else if (text_equal(key, "remote.log.copy.disable")) {
        traits->remote_copy_disabled = on;
    }
    for (int tiering = TIERING_KAFKA; on && tiering <= TIERING_CONFLUENT; tiering++) {
        if (text_equal(key, tiering_switch(tiering)) && tiering >= traits->tiering) {
            traits->tiered = true;
            traits->tiering = tiering;
        }
    }
}

bool topic_set_config(Topic *topic, const char *key, const char *value, bool overridden) {
    for (int known = 0; known < KEY_COUNT; known++) {
        if (text_equal(key, key_name(known))) {
            topic->settings[known].overridden = overridden;
            return key_parse(value, &topic->settings[known].value);
        }
    }
    if (text_equal(key, "cleanup.policy")) {
        topic->traits.compacted = strstr(value, "compact") != nullptr;
        topic->traits.deletes = strstr(value, "delete") != nullptr;
        topic->traits.cleanup_overridden = overridden;
    } else {
        set_tiering(&topic->traits, key, value);
    }
    return true;
}

const char *topic_tiering_obstacle(const Topic *topic) {
    const TopicTraits *traits = &topic->traits;
    if (traits->tiered && traits->tiering == TIERING_KAFKA && traits->remote_copy_disabled)
        return "remote.log.copy.disable is true, so only retention.bytes bounds its disk, and that "
               "would delete from remote storage";
    if (traits->tiered && traits->tiering == TIERING_REDPANDA && traits->remote_read_disabled)
        return "redpanda.remote.read is false, so consumers could not read what a local limit "
               "leaves in remote storage";
    return nullptr;
}

Key topic_size_key(const Topic *topic) {
    const TopicTraits *traits = &topic->traits;
    if (!traits->tiered)
        return KEY_RETENTION_BYTES;
    if (traits->tiering == TIERING_KAFKA)
        return traits->remote_copy_disabled ? KEY_RETENTION_BYTES : KEY_LOCAL_RETENTION_BYTES;
    return traits->tiering == TIERING_REDPANDA ? KEY_REDPANDA_LOCAL_BYTES
                                               : KEY_CONFLUENT_LOCAL_BYTES;
}

int64_t topic_size_limit(const Topic *topic) {
    return limit_lower(topic->settings[topic_size_key(topic)].value,
                       topic->settings[KEY_RETENTION_BYTES].value);
}

int64_t facts_broker_number(const Facts *facts, const char *key, int64_t fallback) {
    const json_t *value = json_at(facts->broker_config, key);
    int64_t number = 0;
    return key_parse(json_string_value(value), &number) ? number : json_integer_or(value, fallback);
}

int64_t facts_follower_fetch_bytes(const Facts *facts) {
    int64_t assumed = facts->broker_config_error ? ANY_FETCH_BYTES : FOLLOWER_FETCH_BYTES;
    return min64(facts_broker_number(facts, "replica.fetch.max.bytes", assumed), INT32_MAX);
}

bool facts_inherited(const Facts *facts, Key key, int64_t *value) {
    /* In the order in which a broker looks at them. */
    static const struct {
        Key key;
        const char *name;
        int64_t unit;
    } sources[] = {
        {KEY_RETENTION_MS, "log.retention.ms", 1},
        {KEY_RETENTION_MS, "log.retention.minutes", MINUTE_MS},
        {KEY_RETENTION_MS, "log.retention.hours", HOUR_MS},
        {KEY_LOCAL_RETENTION_MS, "log.local.retention.ms", 1},
        {KEY_REMOTE_COPY_LAG_MS, "log.remote.copy.lag.ms", 1},
        {KEY_SEGMENT_MS, "log.roll.ms", 1},
        {KEY_SEGMENT_MS, "log.roll.hours", HOUR_MS},
        {KEY_RETENTION_BYTES, "log.retention.bytes", 1},
        {KEY_LOCAL_RETENTION_BYTES, "log.local.retention.bytes", 1},
        {KEY_CONFLUENT_LOCAL_BYTES, "confluent.tier.local.hotset.bytes", 1},
        {KEY_REMOTE_COPY_LAG_BYTES, "log.remote.copy.lag.bytes", 1},
        {KEY_SEGMENT_BYTES, "log.segment.bytes", 1},
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        int64_t number = facts_broker_number(facts, sources[i].name, INT64_MIN);
        if (sources[i].key != key || number == INT64_MIN)
            continue;
        *value = number < 0 ? number : min64(number, INT64_MAX / sources[i].unit) * sources[i].unit;
        return true;
    }
    return false;
}

static int64_t broker_period_ms(const Facts *facts, const char *key, int64_t default_ms) {
    return min64(max64(facts_broker_number(facts, key, default_ms), 0), 365 * DAY_MS);
}

int64_t facts_sweep_ms(const Facts *facts) {
    return broker_period_ms(facts, "log.retention.check.interval.ms", 5 * MINUTE_MS);
}

int64_t facts_delete_delay_ms(const Facts *facts) {
    return broker_period_ms(facts, "log.segment.delete.delay.ms", MINUTE_MS);
}

int64_t topic_delete_delay_ms(const Facts *facts, const Topic *topic) {
    int64_t own_ms = topic->settings[KEY_FILE_DELETE_DELAY_MS].value;
    return own_ms < 0 ? facts_delete_delay_ms(facts) : min64(own_ms, 365 * DAY_MS);
}
