#include "controller/state/ledger/spark.h"

#include <inttypes.h>
#include <string.h>

#include "common/number.h"

constexpr int NEWEST_VERSION = 2;

bool spark_is_offsets_file(const char *text) {
    text = text_skip_mark(text);
    size_t digits = *text == 'v' ? strspn(text + 1, "0123456789") : 0;
    return digits && strchr("\r\n", text[1 + digits]);
}

/* Kafka's is {"TOPIC":{"PARTITION":OFFSET}}. `slowest` has the same form. */
static bool read_source(const char *text, size_t length, json_t *slowest, Error *error) {
    AUTO_JSON *source = json_parse(text, length, error);
    json_foreach_member (topic, offsets, source) {
        json_foreach_member (partition, offset, offsets) {
            const json_t *other = json_at(slowest, topic, partition);
            if (json_is_integer(offset) &&
                (!other || json_integer_value(offset) < json_integer_value(other)))
                json_object_set(json_ensure_object(slowest, topic), partition, offset);
        }
    }
    return source != nullptr;
}

/* A version, a line of settings, and a line for each source. From version 2 its id comes first. */
static bool read_sources(const char *text, json_t *slowest, Error *error) {
    AUTO_FREE char *digits = text_copy_n(text + 1, strspn(text + 1, "0123456789"));
    int64_t version = 0;
    if (!number_parse(digits, &version) || version > NEWEST_VERSION)
        return error_set(error, ERROR_INVALID, "Spark's offsets of version %.9s are not known",
                         digits);
    for (size_t line = 1; *text; line++) {
        size_t length = strcspn(text, "\n");
        size_t start = line > 2 && version > 1 ? strcspn(text, "{\n") : 0;
        if (line > 2 && text[start] == '{' &&
            !read_source(text + start, length - start, slowest, error))
            return error_prefix(error, "line %zu", line);
        text += length + (text[length] != '\0');
    }
    return true;
}

bool spark_read_offsets(const char *text, Ledger *ledger, Error *error) {
    AUTO_JSON *slowest = json_object();
    if (spark_is_offsets_file(text) ? !read_sources(text_skip_mark(text), slowest, error)
                                    : !read_source(text, strlen(text), slowest, error))
        return false;
    json_foreach_member (topic, offsets, slowest) {
        json_foreach_member (index, value, offsets) {
            int64_t partition = 0, offset = json_integer_value(value);
            if (!topic_name_is_valid(topic) || !number_parse(index, &partition) || partition < 0 ||
                partition > INT32_MAX)
                continue;
            if (offset < 0)
                return error_set(error, ERROR_INVALID,
                                 "%s/%s has the offset %" PRId64 ", which is no position", topic,
                                 index, offset);
            if (ledger->positions.count == LEDGER_LIMIT_POSITIONS)
                return error_set(error, ERROR_INVALID, "it has more than %d positions",
                                 LEDGER_LIMIT_POSITIONS);
            ledger_add(ledger,
                       &(KafkaPosition){topic, (int32_t)partition, KAFKA_NO_EPOCH, offset, ""},
                       nullptr);
        }
    }
    return ledger_sort(ledger, error);
}
