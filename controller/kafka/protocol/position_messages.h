/* The questions and answers of requests about committed positions. */
#pragma once

#include <stdint.h>

#include "common/error.h"
#include "common/text.h"

constexpr int KAFKA_NO_EPOCH = -1;

typedef struct {
    const char *topic;
    int32_t partition;
    int32_t leader_epoch; /* or KAFKA_NO_EPOCH */
    int64_t offset;
    /* Never null in an answer. A NUL inside it, as Python's client writes, appears here as the
     * bytes C0 80 and is committed as NUL again. Whoever stores it must keep those bytes. */
    const char *metadata;
} KafkaPosition;
typedef VEC(KafkaPosition) KafkaPositions;

/* By topic and partition. */
int position_compare(const void *left, const void *right);

typedef struct {
    const char *group;
    /* Read a share group's start offsets instead. ERROR_UNSUPPORTED if the broker cannot. One is -1
     * until the group acknowledges a record, and also while Kafka cannot read the group's state. */
    bool share;
    /* Answer: by topic and partition, and only those that have a commit, on topics that we may
     * describe. A group that does not exist has none. If any is unreadable, the group fails. */
    KafkaPositions positions;
    Strings texts; /* owns the strings of `positions` */
    Error error;
} KafkaGroupPositions;
typedef VEC(KafkaGroupPositions) KafkaGroupsPositions;

typedef enum : uint8_t {
    /* It misses commits in open transactions. A new coordinator also leaves out its predecessor's
     * last ones, until its replicas have confirmed them again. */
    KAFKA_READ_QUICK,
    /* It waits for those replicas, and gives ERROR_CONFLICT for a group with an open transaction.
     * Read this way before a commit or a save. */
    KAFKA_READ_STABLE,
} KafkaReading;

/* Frees one item's answer, and keeps its error. */
void kafka_group_positions_clear(KafkaGroupPositions *group);

typedef struct {
    const char *group;
    const KafkaPosition *positions; /* borrowed */
    size_t count;
    /* 0 for an ordinary commit. Otherwise the positions last this long from now and lose their
     * leader epoch; ERROR_UNSUPPORTED if the broker does not offer that. */
    int64_t retention_ms;
    /* The first failure, if any position failed. ERROR_CONFLICT if the group has members. */
    Error error;
    /* An Error for each position, or null if all fared alike. Read it by kafka_commit_error. */
    Error *position_errors;
    bool maybe_too_large; /* private: the broker's refusal may have been for the request's size */
} KafkaCommit;
typedef VEC(KafkaCommit) KafkaCommits;
