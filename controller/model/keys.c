#include "controller/model/keys.h"

#include "common/number.h"
#include "controller/model/policy/units.h"

static const struct {
    const char *name;
    int64_t default_value;
} KEYS[KEY_COUNT] = {
    [KEY_RETENTION_MS] = {"retention.ms", 7 * DAY_MS},
    [KEY_LOCAL_RETENTION_MS] = {"local.retention.ms", SAME_AS_TOTAL},
    [KEY_REMOTE_COPY_LAG_MS] = {"remote.copy.lag.ms", 0},
    [KEY_SEGMENT_MS] = {"segment.ms", 7 * DAY_MS},
    [KEY_RETENTION_BYTES] = {"retention.bytes", UNLIMITED},
    [KEY_LOCAL_RETENTION_BYTES] = {"local.retention.bytes", SAME_AS_TOTAL},
    [KEY_REDPANDA_LOCAL_BYTES] = {"retention.local.target.bytes", UNLIMITED},
    [KEY_CONFLUENT_LOCAL_BYTES] = {"confluent.tier.local.hotset.bytes", UNLIMITED},
    [KEY_REMOTE_COPY_LAG_BYTES] = {"remote.copy.lag.bytes", -1}, /* the local limit */
    [KEY_SEGMENT_BYTES] = {"segment.bytes", GIB},
    [KEY_MAX_MESSAGE_BYTES] = {"max.message.bytes", MIB + 12},
    [KEY_FILE_DELETE_DELAY_MS] = {"file.delete.delay.ms", -1}, /* the broker's */
};

const char *key_name(Key key) {
    return KEYS[key].name;
}

int64_t key_default(Key key) {
    return KEYS[key].default_value;
}

bool key_parse(const char *text, int64_t *value) {
    /* Redpanda may print -1 as an unsigned number. */
    return number_parse(text_equal(text, "18446744073709551615") ? "-1" : text, value);
}

char *key_format(Key key, int64_t value) {
    if (key == KEY_LOCAL_RETENTION_BYTES && value == SAME_AS_TOTAL)
        return text_copy("as retention.bytes");
    if (key == KEY_LOCAL_RETENTION_MS && value == SAME_AS_TOTAL)
        return text_copy("as retention.ms");
    if ((key == KEY_REMOTE_COPY_LAG_MS || key == KEY_REMOTE_COPY_LAG_BYTES) && value < 0)
        return text_copy("as the local limit");
    if (value < 0)
        return text_copy("unlimited");
    return text_ends_with(key_name(key), ".ms") ? duration_format(value) : quantity_format(value);
}
