/* The topic settings that the planner reads, and those among them that it may write. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    KEY_RETENTION_MS,
    KEY_SEGMENT_MS,
    KEY_RETENTION_BYTES,
    KEY_LOCAL_RETENTION_BYTES,
    KEY_SEGMENT_BYTES,
    KEY_MAX_MESSAGE_BYTES,
    KEY_FILE_DELETE_DELAY_MS,
} Key;
enum { WRITTEN_KEY_COUNT = KEY_MAX_MESSAGE_BYTES, KEY_COUNT = KEY_FILE_DELETE_DELAY_MS + 1 };

/* Kafka's spelling of "no limit". */
#define UNLIMITED INT64_C(-1)
/* In local.retention.bytes: the same as retention.bytes. */
#define SAME_AS_TOTAL INT64_C(-2)

typedef struct {
    int64_t value;
    bool overridden; /* set on the topic, and not inherited from the broker */
} Setting;

/* What a topic's settings and the broker's answers say of it, besides the numbers. */
typedef struct {
    bool compacted, deletes, tiered, cleanup_overridden;
} TopicTraits;

const char *key_name(Key key);
/* The value in a Kafka that nobody has configured. */
int64_t key_default(Key key);
/* For people: "7d", "1.50Gi", "unlimited". The caller frees it. */
char *key_format(Key key, int64_t value);

/* One policy sets a topic's time keys, and one, perhaps another, its size keys. */
static inline bool key_is_time(Key key) {
    return key == KEY_RETENTION_MS || key == KEY_SEGMENT_MS;
}

/* A topic has one of these in force: topic_size_key(). */
static inline bool key_is_size_limit(Key key) {
    return key == KEY_RETENTION_BYTES || key == KEY_LOCAL_RETENTION_BYTES;
}

/* Whether a limit lets Kafka delete something that `other` would keep. */
static inline bool limit_is_below(int64_t limit, int64_t other) {
    return limit >= 0 && (other < 0 || limit < other);
}
