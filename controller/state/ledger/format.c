/* A ledger as JSON. A position is one string, "PARTITION OFFSET [EPOCH [METADATA]]", so that tens
 * of thousands fit in a Kubernetes object and cost the API server little. */
#include <inttypes.h>

#include "common/base64.h"
#include "common/clock.h"
#include "common/number.h"
#include "controller/state/ledger/ledger.h"

static json_t *position_to_json(const KafkaPosition *position) {
    SCOPED(buffer_clear) Buffer text = {0};
    buffer_printf(&text, "%d %" PRId64, position->partition, position->offset);
    if (position->leader_epoch != KAFKA_NO_EPOCH || *position->metadata)
        buffer_printf(&text, " %d", position->leader_epoch);
    if (*position->metadata) {
        AUTO_FREE char *encoded = base64_encode(position->metadata, strlen(position->metadata));
        buffer_printf(&text, " %s", encoded);
    }
    return json_stringn_nocheck(text.data, text.length);
}

json_t *ledger_to_json(const Ledger *ledger) {
    json_t *topics = json_array(), *positions = nullptr;
    vec_foreach (position, &ledger->positions) {
        if (!positions || !text_equal(position[-1].topic, position->topic)) {
            positions = json_array();
            json_array_append_new(
                topics, json_pack("{s:o,s:o*,s:o}", "name", json_text(position->topic), "id",
                                  json_text(ledger_topic_id(ledger, position->topic)), "positions",
                                  positions));
        }
        json_array_append_new(positions, position_to_json(position));
    }
    const LedgerKey *key = &ledger->key;
    json_t *group = json_text(key->group);
    AUTO_FREE char *exact = text_equal(json_string_value(group), key->group)
                                ? nullptr
                                : base64_encode(key->group, strlen(key->group));
    AUTO_FREE char *saved_at = clock_format(ledger->saved_ms, 3);
    return json_pack("{s:i,s:o,s:s*,s:o,s:o*,s:s,s:o*,s:I,s:o}", "formatVersion",
                     LEDGER_FORMAT_VERSION, "group", group, "groupBase64", exact, "clusterId",
                     json_text(key->cluster_id), "policy", json_text(key->policy), "savedAt",
                     saved_at, "savedBy", json_text(ledger->saved_by), "partitions",
                     (json_int_t)ledger->positions.count, "topics", topics);
}

static bool decode_text(const char *encoded, Buffer *text) {
    return base64_decode(encoded, text) && strlen(text->data) == text->length;
}

static bool add_position(Ledger *ledger, const char *topic, const char *id, const char *text) {
    AUTO_FREE char *copy = text_copy(text);
    char *rest = copy;
    int64_t partition = 0, offset = 0, epoch = KAFKA_NO_EPOCH;
    SCOPED(buffer_clear) Buffer metadata = {0};
    if (!number_parse(strsep(&rest, " "), &partition) ||
        !number_parse(strsep(&rest, " "), &offset) ||
        (rest && !number_parse(strsep(&rest, " "), &epoch)) ||
        (rest && !decode_text(rest, &metadata)))
        return false;
    if (partition < 0 || partition > INT32_MAX || offset < 0 || epoch < INT32_MIN ||
        epoch > INT32_MAX)
        return false;
    KafkaPosition position = {topic, (int32_t)partition, (int32_t)epoch, offset, metadata.data};
    ledger_add(ledger, &position, id);
    return true;
}

static bool add_topic(Ledger *ledger, const json_t *topic, Error *error) {
    const char *name = json_text_at(topic, "name"), *id = json_text_at(topic, "id");
    const json_t *positions = json_at(topic, "positions");
    if (!topic_name_is_valid(name) || !json_is_array(positions) || (!id && json_at(topic, "id")))
        return error_set(error, ERROR_INVALID, "a topic has no valid name, id or positions");
    if (map_get(&ledger->topic_ids, name))
        return error_set(error, ERROR_INVALID, "topic %s is there twice", name);
    if (ledger->positions.count + json_array_size(positions) > LEDGER_LIMIT_POSITIONS)
        return error_set(error, ERROR_INVALID, "it has more than %d positions",
                         LEDGER_LIMIT_POSITIONS);
    json_foreach (position, positions)
        if (!add_position(ledger, name, id, json_string_value(position)))
            return error_set(error, ERROR_INVALID,
                             "position %zu of topic %s is not \"PARTITION OFFSET\"", position_index,
                             name);
    return true;
}

static bool check_version(const json_t *json, Error *error) {
    int64_t version = json_integer_or(json_at(json, "formatVersion"), 0);
    if (version > LEDGER_FORMAT_VERSION)
        return error_set(error, ERROR_UNSUPPORTED,
                         "its format is version %" PRId64
                         ", and this program reads up to %d: upgrade kafka-retention",
                         version, LEDGER_FORMAT_VERSION);
    return version >= 1 || error_set(error, ERROR_INVALID, "it has no formatVersion");
}

static bool read_head(Ledger *ledger, const json_t *json, Error *error) {
    if (!ledger->key.group || !ledger->key.cluster_id || !json_is_array(json_at(json, "topics")))
        return error_set(error, ERROR_INVALID, "it lacks a group, a clusterId or topics");
    if (!clock_parse(json_text_at(json, "savedAt"), &ledger->saved_ms))
        return error_set(error, ERROR_INVALID, "savedAt is not a time");
    ledger->saved_by = text_copy(json_text_at(json, "savedBy"));
    return true;
}

Ledger *ledger_head_from_json(const json_t *json, Error *error) {
    if (!check_version(json, error))
        return nullptr;
    LedgerKey key = {json_text_at(json, "group"), json_text_at(json, "clusterId"),
                     json_text_at(json, "policy")};
    const char *exact = json_text_at(json, "groupBase64");
    SCOPED(buffer_clear) Buffer group = {0};
    if (exact)
        key.group = decode_text(exact, &group) ? group.data : nullptr;
    AUTO(Ledger) *ledger = ledger_new(key);
    return read_head(ledger, json, error) ? TAKE(ledger) : nullptr;
}

Ledger *ledger_from_json(const json_t *json, Error *error) {
    AUTO(Ledger) *ledger = ledger_head_from_json(json, error);
    json_foreach (topic, ledger ? json_at(json, "topics") : nullptr)
        if (!add_topic(ledger, topic, error))
            return nullptr;
    return ledger && ledger_sort(ledger, error) ? TAKE(ledger) : nullptr;
}

json_t *ledgers_to_json(const Ledgers *ledgers) {
    json_t *entries = json_array();
    vec_foreach (ledger, ledgers)
        json_array_append_new(entries, ledger_to_json(*ledger));
    return json_pack("{s:i,s:o}", "formatVersion", LEDGER_FORMAT_VERSION, "ledgers", entries);
}

bool ledgers_check_json(const json_t *json, Error *error) {
    if (!check_version(json, error))
        return false;
    if (!json_is_array(json_at(json, "ledgers")))
        return error_set(error, ERROR_INVALID, "it has no list of ledgers");
    SCOPED(map_clear) Map names = {0};
    json_foreach (entry, json_at(json, "ledgers")) {
        AUTO(Ledger) *head = ledger_head_from_json(entry, error);
        if (!head)
            return error_prefix(error, "ledgers[%zu]", entry_index);
        AUTO_FREE char *name = ledger_name(head->key);
        if (map_put(&names, name, entry))
            return error_set(error, ERROR_INVALID, "group \"%s\" is there twice", head->key.group);
    }
    return true;
}

bool ledgers_from_json(const json_t *json, Ledgers *ledgers, Error *error) {
    if (!ledgers_check_json(json, error))
        return false;
    json_foreach (entry, json_at(json, "ledgers")) {
        Ledger *ledger = ledger_from_json(entry, error);
        if (!ledger)
            return error_prefix(error, "ledgers[%zu]", entry_index);
        vec_push(ledgers, ledger);
    }
    return true;
}
