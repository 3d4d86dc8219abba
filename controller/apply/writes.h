/* What we wrote to each topic, to tell our own writes from other people's. No I/O and no clock. */
#pragma once

#include "common/map.h"
#include "controller/model/plan.h"

/* A zeroed one is empty. */
typedef struct {
    Map topics;
    Map defaults;
    int64_t kafka_topics_paid_ms; /* the time up to which their rate limit is used up */
} Writes;
void writes_clear(Writes *writes);

/* Compares a fresh snapshot with what is expected, and marks its topics: failed, reverted, edited.
 * Where a broker still shows the value from before our write, it puts ours in, and returns true. */
bool writes_review(Writes *writes, Snapshot *snapshot);
/* After a request from the user: forgets reverts and refusals, so that all is tried again. */
void writes_forgive(Writes *writes);

/* Whether the plan undoes a change that someone else made. */
bool writes_is_correction(const Writes *writes, const TopicPlan *plan);
/* Whether the last write was taken and has yet to be read back. */
bool writes_is_unconfirmed(const Writes *writes, const Topic *topic);

/* Whether a KafkaTopic may be written now. If so, the write counts against their rate limit. */
bool writes_admit_kafka_topic(Writes *writes, int64_t steady_ms);
/* Notes a change that reached one of the brokers' defaults. */
void writes_note_default(Writes *writes, const DefaultPlan *item);

/* WRITE_FAILED is also for a write that waits in a KafkaTopic: either may or may not land. */
typedef enum { WRITE_FAILED, WRITE_TAKEN, WRITE_CONFIRMED } WriteResult;
void writes_note(Writes *writes, const TopicPlan *plan, WriteResult result, int64_t now_ms);
/* After writes_note: the rest was taken, but the topic does not have the size limit that it needs.
 */
void writes_note_size_refused(Writes *writes, const Topic *topic);
/* The broker has refused a smaller segment.bytes than this. */
void writes_note_least_segment(Writes *writes, const Topic *topic, int32_t least_bytes);
void writes_note_trim_denied(Writes *writes, const Topic *topic, int64_t now_ms);
