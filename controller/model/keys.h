/* The topic settings that the planner reads, and those among them that it may write.
 * docs/kafka-settings.md says why these, and no others. */
#pragma once

#include <stdint.h>

typedef enum : uint8_t {
    /* The time keys. */
    KEY_RETENTION_MS,
    KEY_LOCAL_RETENTION_MS,
    KEY_REMOTE_COPY_LAG_MS,
    KEY_SEGMENT_MS,
    /* The size keys, with the limits first. */
    KEY_RETENTION_BYTES,
    KEY_LOCAL_RETENTION_BYTES,
    KEY_REDPANDA_LOCAL_BYTES,
    KEY_CONFLUENT_LOCAL_BYTES,
    KEY_REMOTE_COPY_LAG_BYTES,
    KEY_SEGMENT_BYTES,
    /* These are only read. */
    KEY_MAX_MESSAGE_BYTES,
    KEY_FILE_DELETE_DELAY_MS,
} Key;
enum { WRITTEN_KEY_COUNT = KEY_MAX_MESSAGE_BYTES, KEY_COUNT = KEY_FILE_DELETE_DELAY_MS + 1 };

/* Kafka's spelling of "no limit". */
constexpr int64_t UNLIMITED = -1;
/* In local.retention.bytes and .ms: the same as retention.bytes or retention.ms. */
constexpr int64_t SAME_AS_TOTAL = -2;

typedef struct {
    int64_t value;
    bool overridden; /* set on the topic, and not inherited from the broker */
} Setting;

typedef enum : uint8_t { CHANGE_NONE, CHANGE_SET, CHANGE_UNSET } ChangeKind;

typedef struct {
    ChangeKind kind;
    int64_t value; /* for CHANGE_UNSET, what the topic will inherit */
} Change;

/* Whose remote storage a tiered topic has. Each bounds the disk by a key of its own. */
typedef enum : uint8_t { TIERING_KAFKA, TIERING_REDPANDA, TIERING_CONFLUENT } Tiering;

/* What a topic's settings and the broker's answers say of it, besides the numbers. */
typedef struct {
    bool compacted, deletes, tiered, cleanup_overridden;
    Tiering tiering;
    bool remote_copy_disabled; /* Kafka uploads no more, and ignores the local limits */
    bool remote_read_disabled; /* Redpanda uploads, but serves only what is on the disk */
    bool has_storage_mode;     /* which overrules Redpanda's older switches */
} TopicTraits;

const char *key_name(Key key);
/* The value in a Kafka that nobody has configured. */
int64_t key_default(Key key);
/* Reads a value as a broker prints it. */
bool key_parse(const char *text, int64_t *value);
/* For people: "7d", "1.50Gi", "unlimited". The caller frees it. */
char *key_format(Key key, int64_t value);

/* One policy sets a topic's time keys, and one, perhaps another, its size keys. */
static inline bool key_is_time(Key key) {
    return key <= KEY_SEGMENT_MS;
}

/* A topic has one of these in force: topic_size_key(). */
static inline bool key_is_size_limit(Key key) {
    return key >= KEY_RETENTION_BYTES && key <= KEY_CONFLUENT_LOCAL_BYTES;
}

static inline bool key_is_segment(Key key) {
    return key == KEY_SEGMENT_MS || key == KEY_SEGMENT_BYTES;
}

/* It only says which tier holds a record, and never whether the record is kept. */
static inline bool key_is_tiering(Key key) {
    return key < KEY_SEGMENT_BYTES && key != KEY_RETENTION_MS && key != KEY_SEGMENT_MS &&
           key != KEY_RETENTION_BYTES;
}

/* Whether a limit lets Kafka delete something that `other` would keep. */
static inline bool limit_is_below(int64_t limit, int64_t other) {
    return limit >= 0 && (other < 0 || limit < other);
}

/* The one of two limits that deletes first, or UNLIMITED. */
static inline int64_t limit_lower(int64_t limit, int64_t other) {
    int64_t lower = limit_is_below(limit, other) ? limit : other;
    return lower < 0 ? UNLIMITED : lower;
}
