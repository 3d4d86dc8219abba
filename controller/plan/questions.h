/* What the planner needs to ask the brokers beyond offsets and sizes. Such questions cost a broker
 * a disk read each, so they are asked only where the answer matters, and answers are kept. */
#pragma once

#include "controller/model/plan.h"

typedef enum : uint8_t {
    QUESTION_OLDEST, /* the first record's timestamp */
    QUESTION_TIME,   /* the first offset stamped at or after the time `about` */
    QUESTION_TAIL,   /* whether only transaction markers lie from the offset `about` on */
    QUESTION_SIZE,   /* how many records lie in `bytes` from the offset `about` on */
} QuestionKind;

typedef struct {
    QuestionKind kind;
    const Topic *topic;
    const Partition *partition;
    int64_t about;
    int32_t bytes;

    /* The answer. */
    bool failed, denied;
    bool has_records; /* in the tail */
    int64_t offset;   /* the first two kinds; negative if there is no such record */
    int64_t stamp_ms; /* of that record, or of the first batch; negative if it has none */
    Stretch stretch;
} Question;
typedef VEC(Question) Questions;

/* Answers narrow each other down, so ask again until there are none, but no more often than this.
 */
constexpr int MOST_QUESTION_ROUNDS = 8;

/* For a plan that has only begun: the timestamps that it needs. The caller clears each list. */
Questions questions_for_times(const Plan *plan);
/* For a finished one: what its trims and backlogs rest on and nobody has measured. */
Questions questions_for_sizes(const Plan *plan);
void questions_clear(Questions *questions);

/* Keeps the answers. A plan that was made from the history is then out of date. */
void history_take_answers(History *history, const Questions *questions);
