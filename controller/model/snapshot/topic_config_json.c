#include "controller/model/snapshot/topic_config_json.h"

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
            json_append_at(json, "overrides", json_string(key_name(key)));
    }
    if (topic->traits.cleanup_overridden)
        json_append_at(json, "overrides", json_string("cleanup.policy"));
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
        if (topic->pinned[key])
            json_append_at(json, "pinned", json_string(key_name(key)));
    json_put_if_any(json, "originals", originals_to_json(topic->originals));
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

void topic_config_from_json(const json_t *json, Topic *topic, Error *failure) {
    const json_t *config = field_typed(json, "config", JSON_OBJECT, failure);
    if (!json_object_size(config) && !topic->error)
        topic->error = text_copy("the snapshot does not have its settings");
    json_foreach_member (key, value, config) {
        AUTO_FREE char *printed = json_is_string(value) ? nullptr : json_print(value);
        if (!topic_set_config(topic, key, printed ?: json_string_value(value), false))
            field_fail(failure, "config: %s must be a whole number", key);
    }
    if (*(json_text_at(config, "cleanup.policy") ?: "") && !topic->traits.deletes &&
        !topic->traits.compacted)
        field_fail(failure, "config: cleanup.policy must have delete or compact");
    json_foreach (name, field_typed(json, "overrides", JSON_ARRAY, failure)) {
        topic->traits.cleanup_overridden |= text_equal(json_string_value(name), "cleanup.policy");
        for (int key = 0; key < KEY_COUNT; key++)
            topic->settings[key].overridden |= text_equal(json_string_value(name), key_name(key));
    }
    json_foreach (name, field_typed(json, "pinned", JSON_ARRAY, failure))
        for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
            topic->pinned[key] |= text_equal(json_string_value(name), key_name(key));
    originals_from_json(field_typed(json, "originals", JSON_OBJECT, failure), topic->originals);
}
