/* Puts the planner's questions to the brokers. */
#include "controller/kafka/partitions.h"
#include "controller/observe/observe.h"
#include "controller/plan/questions.h"

/* "No record is that young" may be Kafka's answer for a deleted record that is. The highest stamp
 * tells, and where it contradicts an answer, that gets an error. */
static bool verify_misses(const Observer *observer, const Snapshot *snapshot,
                          KafkaOffsetQueries *times, Error *error) {
    SCOPED(kafka_offset_queries_clear) KafkaOffsetQueries highest = {0};
    AUTO_FREE KafkaOffsetQuery **misses = NEW_ARRAY(KafkaOffsetQuery *, times->count);
    vec_foreach (time, times) {
        if (time->error.kind || time->offset >= 0 || time->at_ms == 0 ||
            topic_partition(snapshot_topic(snapshot, time->topic), time->partition)->start == 0)
            continue;
        misses[highest.count] = time;
        vec_push(&highest, {time->topic, time->partition, .at_ms = KAFKA_HIGHEST_STAMP});
    }
    if (!kafka_list_offsets(observer->kafka, &highest, observer->deadline, error))
        return false;
    vec_foreach (answer, &highest) {
        KafkaOffsetQuery *miss = misses[answer - highest.items];
        if (answer->error.kind ? answer->error.kind != ERROR_UNSUPPORTED
                               : answer->timestamp_ms >= miss->at_ms)
            error_store(&miss->error, ERROR_FAILED, "the broker cannot search the log by time");
    }
    return true;
}

static void take_tail(Snapshot *snapshot, const Question *question, const KafkaTail *tail) {
    /* A follower or a new leader may not have all the records that we know of. */
    bool failed = tail->error.kind || tail->end < question->partition->end;
    question_answer_tail(question, failed || tail->has_records);
    question->partition->notes.tail_failed = failed;
    if (tail->error.kind == ERROR_DENIED)
        snapshot_topic(snapshot, tail->topic)->read_denied = true;
}

static bool ask(const Observer *observer, Snapshot *snapshot, const Questions *questions,
                Error *error) {
    SCOPED(kafka_offset_queries_clear) KafkaOffsetQueries times = {0};
    SCOPED(kafka_tails_clear) KafkaTails tails = {0};
    vec_foreach (question, questions) {
        const char *topic = question->topic->name;
        int32_t index = question->partition->index;
        if (question->kind == QUESTION_TAIL)
            vec_push(&tails, {.topic = topic, .partition = index, .offset = question->about});
        else
            vec_push(&times, {.topic = topic, .partition = index, .at_ms = question->about});
    }
    if (!kafka_list_offsets(observer->kafka, &times, observer->deadline, error) ||
        !verify_misses(observer, snapshot, &times, error) ||
        !kafka_check_tails(observer->kafka, &tails, observer->deadline, error))
        return false;
    size_t next_time = 0;
    size_t next_tail = 0;
    vec_foreach (question, questions) {
        if (question->kind == QUESTION_TAIL) {
            take_tail(snapshot, question, &tails.items[next_tail++]);
            continue;
        }
        const KafkaOffsetQuery *time = &times.items[next_time++];
        if (time->error.kind)
            question_fail(question);
        else
            question_answer(question, time->offset, time->timestamp_ms);
    }
    return true;
}

Plan *observe_and_plan(const Observer *observer, Snapshot *snapshot, Error *error) {
    for (int round = 0; round < MOST_QUESTION_ROUNDS; round++) {
        Questions questions = questions_for(observer->policy, snapshot);
        bool none = !questions.count;
        bool answered = none || ask(observer, snapshot, &questions, error);
        vec_clear(&questions);
        if (!answered)
            return NULL;
        if (none)
            break;
    }
    return plan_make(observer->policy, snapshot);
}
