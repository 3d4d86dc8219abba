/* The saved positions of one group on one cluster. A ledger owns all that it points to. */
#pragma once

#include "common/json.h"
#include "common/map.h"
#include "controller/kafka/client/positions.h"

constexpr int LEDGER_FORMAT_VERSION = 1;
constexpr int LEDGER_LIMIT_POSITIONS = 200000;

/* Which ledger. `policy` is null, except in those that the controller keeps. */
typedef struct {
    const char *group, *cluster_id, *policy;
} LedgerKey;

typedef struct {
    LedgerKey key;
    KafkaPositions positions; /* by topic and partition, once sorted */
    Map topic_ids;            /* "" where the broker has no topic ids */
    int64_t saved_ms;
    char *saved_by;
    char *revision; /* the store's; null if the store does not have the ledger */
    char *uid;      /* of its Kubernetes object, or null */
    Strings texts;
} Ledger;

Ledger *ledger_new(LedgerKey key);
void ledger_free(Ledger *ledger);
DEFINE_AUTO(Ledger, ledger_free)

typedef VEC(Ledger *) Ledgers;
void ledgers_clear(Ledgers *ledgers);

/* Copies the position. `topic_id` may be null. */
void ledger_add(Ledger *ledger, const KafkaPosition *position, const char *topic_id);
/* For after additions in any order. A partition that was added twice is ERROR_INVALID. */
[[nodiscard]] bool ledger_sort(Ledger *ledger, Error *error);
bool ledger_has_topic(const Ledger *ledger, const char *topic);
/* Borrowed, or null if unknown. */
const char *ledger_topic_id(const Ledger *ledger, const char *topic);
bool ledger_same_positions(const Ledger *a, const Ledger *b);

#define TOPIC_NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
/* Null is not. */
bool topic_name_is_valid(const char *name);

/* The one for the same partition as `like`, in a sorted list; or null. */
const KafkaPosition *positions_find(const KafkaPositions *positions, const KafkaPosition *like);
/* Adds each topic of a sorted list that `topics` lacks, and sorts them. */
void positions_add_topics(const KafkaPositions *positions, Strings *topics);

/* A valid object name that no other key has, whatever the group is called. The caller frees it. */
char *ledger_name(LedgerKey key);
/* A valid label value that stands for any bytes. The caller frees it. */
char *ledger_digest(const char *text);

/* The `spec` of a KafkaOffsetLedger, which is also an entry of a ledger file. */
json_t *ledger_to_json(const Ledger *ledger);
/* A corrupt ledger is ERROR_INVALID, and one of a newer format ERROR_UNSUPPORTED. */
[[nodiscard]] Ledger *ledger_from_json(const json_t *json, Error *error);
/* The same without its positions. */
[[nodiscard]] Ledger *ledger_head_from_json(const json_t *json, Error *error);
/* A whole ledger file, which is also what `offsets export` writes. Reading appends. */
json_t *ledgers_to_json(const Ledgers *ledgers);
[[nodiscard]] bool ledgers_from_json(const json_t *json, Ledgers *ledgers, Error *error);
/* Checks all of such a file but the positions. */
[[nodiscard]] bool ledgers_check_json(const json_t *json, Error *error);
