/* Puts the planner's questions to the brokers. */
#include "controller/kafka/partitions.h"
#include "controller/observe/observe.h"
#include "controller/plan/questions.h"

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
        !kafka_check_tails(observer->kafka, &tails, observer->deadline, error))
        return false;
    size_t next_time = 0;
    size_t next_tail = 0;
    vec_foreach (question, questions) {
        if (question->kind == QUESTION_TAIL) {
            const KafkaTail *tail = &tails.items[next_tail++];
            question_answer_tail(question, tail->error.kind || tail->has_records);
            if (tail->error.kind == ERROR_DENIED)
                snapshot_topic(snapshot, tail->topic)->read_denied = true;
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

bool observe_answers(const Observer *observer, Snapshot *snapshot, Error *error) {
    for (int round = 0; round < MOST_QUESTION_ROUNDS; round++) {
        Questions questions = questions_for(observer->policy, snapshot);
        bool none = !questions.count;
        bool answered = none || ask(observer, snapshot, &questions, error);
        vec_clear(&questions);
        if (!answered)
            return false;
        if (none)
            break;
    }
    /* A refusal is no answer to keep: the ACL may be there at the next pass. */
    vec_foreach (topic, &snapshot->topics)
        vec_foreach (partition, &topic->partitions)
            partition->notes.tail_asked &= !topic->read_denied;
    return true;
}
