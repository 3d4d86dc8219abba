/* What the planner needs to ask the brokers beyond offsets and sizes. Such questions cost a broker
 * a disk read each, so they are asked only where the answer matters, and answers are kept. */
#pragma once

#include "controller/model/plan.h"

typedef enum {
    QUESTION_OLDEST, /* the first record's timestamp */
    QUESTION_TIME,   /* the first offset stamped at or after the time `about` */
    QUESTION_TAIL,   /* whether only transaction markers lie from the offset `about` on */
    QUESTION_SIZE,   /* how many records lie in `bytes` from the offset `about` on */
} QuestionKind;

typedef struct {
    QuestionKind kind;
    const Topic *topic;
    Partition *partition;
    int64_t about;
    int32_t bytes;
} Question;
typedef VEC(Question) Questions;

/* Answers narrow each other down, so ask again until there are none, but no more often than this.
 */
constexpr int MOST_QUESTION_ROUNDS = 8;

/* The questions point into the snapshot. The caller clears the list. */
Questions questions_for(const Policy *policy, Snapshot *snapshot);
/* What a plan's trims and backlogs rest on and nobody has measured. Plan again after the answers.
 */
Questions questions_for_sizes(const Plan *plan);

/* For the first two kinds: what ListOffsets said. Both are negative if it found no record. */
void question_answer(const Question *question, int64_t offset, int64_t timestamp_ms);
void question_fail(const Snapshot *snapshot, const Question *question);
/* A tail that cannot be read has records. */
void question_answer_tail(const Question *question, bool has_records);
/* `stamp_ms` is that of the first batch, and negative if it has none. */
void question_answer_size(const Question *question, Stretch stretch, int64_t stamp_ms);
