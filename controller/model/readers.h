/* Who still needs which records, whatever the source. plan/readers/ makes the list. */
#pragma once

#include "controller/model/history.h"
#include "controller/model/policy/policy.h"

/* The reader that a rule's minRetention stands for. */
#define MIN_RETENTION_READER "minRetention"

/* In place of an offset, for a position that holds nothing. */
constexpr int64_t ABANDONED = -2;

typedef struct {
    const char *name;
    int64_t members; /* or UNKNOWN */
    /* The next offset that it needs. It needs all of a partition that it has no position on, if it
     * has one elsewhere on that topic. */
    Positions positions;
    bool owns_positions;
    Positions restarts; /* where it may start again, if that is before its position. Borrowed */
    const ReaderRule *rule;
    bool follows_clock;   /* it reads nothing, so it has no lag, and its positions move by time */
    bool offsets_expire;  /* Kafka drops its positions once it is idle */
    const char *error;    /* its positions could not be read */
    bool omitted;         /* because the snapshot was taken without them */
    Strings known_topics; /* with `error`: the topics that it may read; if none, any. Borrowed */
} Reader;
typedef VEC(Reader) Readers;
