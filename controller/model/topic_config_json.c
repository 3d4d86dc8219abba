#include "controller/model/topic_config_json.h"

#include <inttypes.h>

#include "common/number.h"
#include "controller/model/topic_config.h"

json_t *originals_to_json(const Original *originals) {
    json_t *json = json_object();
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        const Setting *setting = &originals[key].setting;
        if (originals[key].saved)
            json_object_set_new(json, key_name(key),
                                json_pack("{s:o,s:o*}",
                                          setting->overridden ? "override" : "inherited",
                                          json_textf("%" PRId64, setting->value), "lent",
                                          originals[key].lent ? json_true() : nullptr));
    }
    return json;
}

static void put_tiering(const TopicTraits *traits, json_t *config) {
    if (!traits->tiered)
        return;
    json_object_set_new(config, tiering_switch(traits->tiering), json_string("true"));
    if (traits->remote_copy_disabled)
        json_object_set_new(config, "remote.log.copy.disable", json_string("true"));
    if (traits->remote_read_disabled)
        json_object_set_new(config, "redpanda.remote.read", json_string("false"));
}

/* Most topics have nothing to say of these, and no broker has them all. */
static bool goes_unsaid(Key key, Setting setting) {
    bool optional = key == KEY_FILE_DELETE_DELAY_MS ||
                    (key_is_tiering(key) && key != KEY_LOCAL_RETENTION_BYTES);
    return optional && !setting.overridden && setting.value == key_default(key);
}

void topic_config_to_json(const Topic *topic, json_t *json) {
    json_t *config = json_ensure_object(json, "config");
    json_t *overrides = json_array();
    json_object_set_new(config, "cleanup.policy",
                        json_textf("%s%s%s", topic->traits.compacted ? "compact" : "",
                                   topic->traits.compacted && topic->traits.deletes ? "," : "",
                                   topic->traits.deletes ? "delete" : ""));
    put_tiering(&topic->traits, config);
    for (int key = 0; key < KEY_COUNT; key++) {
        if (goes_unsaid(key, topic->settings[key]))
            continue;
        json_object_set_new(config, key_name(key),
                            json_textf("%" PRId64, topic->settings[key].value));
        if (topic->settings[key].overridden)
            json_array_append_new(overrides, json_string(key_name(key)));
    }
    if (topic->traits.cleanup_overridden)
        json_array_append_new(overrides, json_string("cleanup.policy"));
    json_put_if_any(json, "overrides", overrides);
    json_t *pinned = json_array();
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
        if (topic->pinned[key])
            json_array_append_new(pinned, json_string(key_name(key)));
    json_put_if_any(json, "pinned", pinned);
    json_put_if_any(json, "originals", originals_to_json(topic->originals));
    json_put_known(json, "leastSegmentBytes", topic->traits.least_segment_bytes ?: UNKNOWN);
}

void originals_from_json(const json_t *json, Original *originals) {
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        const char *override = json_text_at(json, key_name(key), "override");
        const char *value = override ?: json_text_at(json, key_name(key), "inherited");
        originals[key] = (Original){.setting.overridden = override != nullptr,
                                    .lent = json_is_true(json_at(json, key_name(key), "lent"))};
        originals[key].saved = number_parse(value, &originals[key].setting.value);
    }
}

static bool check_type(const json_t *json, const char *key, json_type type, Error *error) {
    const json_t *value = json_at(json, key);
    return !value || json_is_null(value) || json_typeof(value) == type ||
           error_set(error, ERROR_INVALID, "%s must be %s", key,
                     type == JSON_OBJECT ? "an object" : "a list");
}

bool topic_config_from_json(const json_t *json, Topic *topic, Error *error) {
    if (!check_type(json, "config", JSON_OBJECT, error) ||
        !check_type(json, "overrides", JSON_ARRAY, error) ||
        !check_type(json, "pinned", JSON_ARRAY, error) ||
        !check_type(json, "originals", JSON_OBJECT, error))
        return false;
    const json_t *config = json_at(json, "config");
    if (!json_object_size(config) && !topic->error)
        topic->error = text_copy("the snapshot does not have its settings");
    json_foreach_member (key, value, config) {
        AUTO_FREE char *printed = json_is_string(value) ? nullptr : json_print(value);
        if (!topic_set_config(topic, key, printed ?: json_string_value(value), false))
            return error_set(error, ERROR_INVALID, "config: %s must be a whole number", key);
    }
    if (*(json_text_at(config, "cleanup.policy") ?: "") && !topic->traits.deletes &&
        !topic->traits.compacted)
        return error_set(error, ERROR_INVALID,
                         "config: cleanup.policy must have delete or compact");
    json_foreach (name, json_at(json, "overrides")) {
        topic->traits.cleanup_overridden |= text_equal(json_string_value(name), "cleanup.policy");
        for (int key = 0; key < KEY_COUNT; key++)
            topic->settings[key].overridden |= text_equal(json_string_value(name), key_name(key));
    }
    json_foreach (name, json_at(json, "pinned"))
        for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
            topic->pinned[key] |= text_equal(json_string_value(name), key_name(key));
    originals_from_json(json_at(json, "originals"), topic->originals);
    int64_t least_bytes = json_integer_or(json_at(json, "leastSegmentBytes"), 0);
    topic->traits.least_segment_bytes = (int32_t)min64(max64(least_bytes, 0), INT32_MAX);
    return true;
}
