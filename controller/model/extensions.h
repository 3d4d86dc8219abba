/* What we did to keep idle groups' positions. Times are on the wall clock, and 0 is unknown, so
 * zeroed structs say that nothing is known. */
#pragma once

#include "common/json_fields.h"

/* Why a position that the brokers no longer have is still a reader's. */
typedef enum : uint8_t {
    REMEMBERED_NOT,
    REMEMBERED_UNSURE, /* it may have been deleted on purpose, so it does not go back */
    REMEMBERED_EXPIRED,
} Remembered;

/* For one position. The first five are of its group's present idle spell. */
typedef struct {
    int64_t life_ms;  /* the records' life that it was meant to cover; 0 if we did nothing */
    int64_t until_ms; /* when the position may go */
    int64_t due_ms;   /* the earliest that the broker's own clock could drop it */
    bool extended;    /* by a commit with a retention time */
    bool in_ledger;
    int64_t stray_ms; /* when it was first seen, if it was below the log's start even then */
    int64_t
        lapse_ms; /* when our extension ends. Kafka drops it then, whatever the group did since */
    Remembered remembered;
} Kept;
static inline bool kept_is_recorded(const Kept *kept) {
    return kept->life_ms || kept->stray_ms || kept->lapse_ms;
}
json_t *kept_to_json(const Kept *kept);
Kept kept_from_json(const json_t *json);

/* One position's record in the state. */
typedef struct {
    const char *cluster_id, *group, *topic, *topic_id; /* an id is "" if the broker has none */
    int32_t partition;
    int64_t offset;
    Kept kept;
} Extension;

typedef struct {
    VEC(Extension) all; /* those of one group are adjacent */
    Strings texts;
} Extensions;
/* Copies the record, with its strings. Neighbours share those. */
void extensions_add(Extensions *extensions, Extension item);
/* By group, topic and partition. */
void extensions_sort(Extensions *extensions);
void extensions_clear(Extensions *extensions);

/* What the cluster does with the retention time of a commit. */
typedef enum : uint8_t {
    SUPPORT_UNTESTED,
    SUPPORT_TESTING,
    SUPPORT_HOLDS,
    SUPPORT_IGNORED,
    SUPPORT_UNOFFERED,
} Support;

typedef struct {
    Support verdict;
    int64_t tested_ms;
    char *test_error;
} ExtensionSupport;
extern const Field EXTENSION_SUPPORT_FIELDS[];

static inline bool support_needs_ledger(Support support) {
    return support == SUPPORT_IGNORED || support == SUPPORT_UNOFFERED;
}
