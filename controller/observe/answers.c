/* Puts the planner's questions to the brokers. */
#include "common/number.h"
#include "controller/kafka/client/partitions.h"
#include "controller/observe/observe.h"
#include "controller/plan/planner.h"
#include "controller/plan/questions.h"

constexpr int LAST_BATCH_BYTES = 16 << 10;

/* A record without a timestamp is found by no search, and Kafka ages it by its file's time. */
static bool verify_stamped(const Observer *observer, KafkaSamples *ends, KafkaOffsetQuery **misses,
                           Error *error) {
    if (!kafka_sample_batches(observer->kafka, ends, observer->deadline, error))
        return false;
    vec_foreach (end, ends)
        if (end->stamp_ms < 0)
            error_store(&misses[end - ends->items]->error, ERROR_FAILED,
                        "the log's last records have no timestamp");
    return true;
}

/* "No record is that young" may be Kafka's answer for a deleted record that is, or for records
 * with no timestamp. The highest stamp tells, and where it contradicts an answer, that gets an
 * error. */
static bool verify_misses(const Observer *observer, const Snapshot *snapshot,
                          KafkaOffsetQueries *times, Error *error) {
    SCOPED(kafka_offset_queries_clear) KafkaOffsetQueries highest = {0};
    SCOPED(kafka_samples_clear) KafkaSamples ends = {0};
    AUTO_FREE KafkaOffsetQuery **misses = NEW_ARRAY(KafkaOffsetQuery *, times->count);
    vec_foreach (time, times) {
        if (time->error.kind || time->offset >= 0 || time->at_ms == 0)
            continue;
        misses[highest.count] = time;
        vec_push(&highest, {time->topic, time->partition, .at_ms = KAFKA_HIGHEST_STAMP});
    }
    if (!kafka_list_offsets(observer->kafka, &highest, observer->deadline, error))
        return false;
    vec_foreach (answer, &highest) {
        KafkaOffsetQuery *miss = misses[answer - highest.items];
        int64_t last =
            topic_partition(snapshot_topic(snapshot, miss->topic), miss->partition)->end - 1;
        if (answer->error.kind ? answer->error.kind != ERROR_UNSUPPORTED
                               : answer->timestamp_ms >= miss->at_ms || answer->timestamp_ms < 0) {
            error_store(&miss->error, ERROR_FAILED, "the broker cannot search the log by time");
        } else if (answer->offset < last) {
            misses[ends.count] = miss;
            vec_push(&ends, {miss->topic, miss->partition, last, .most_bytes = LAST_BATCH_BYTES});
        }
    }
    return verify_stamped(observer, &ends, misses, error);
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
            question_fail(snapshot, question);
        else
            question_answer(question, time->offset, time->timestamp_ms);
    }
    return true;
}

static bool ask_sizes(const Observer *observer, const Snapshot *snapshot,
                      const Questions *questions, Error *error) {
    SCOPED(kafka_samples_clear) KafkaSamples samples = {0};
    vec_foreach (question, questions)
        vec_push(&samples, {question->topic->name, question->partition->index, question->about,
                            .most_bytes = question->bytes});
    if (!kafka_sample_batches(observer->kafka, &samples, observer->deadline, error))
        return false;
    vec_foreach (sample, &samples) {
        const Question *question = &questions->items[sample - samples.items];
        /* Compaction leaves offsets without a record. */
        if (sample->error.kind)
            question_fail(snapshot, question);
        else
            question_answer_size(question,
                                 (Stretch){min64(sample->first, sample->offset),
                                           min64(sample->end, SNAPSHOT_LARGEST_NUMBER),
                                           sample->bytes},
                                 sample->stamp_ms);
    }
    return true;
}

static void questions_clear(Questions *questions) {
    vec_clear(questions);
}

Plan *observe_and_plan(const Observer *observer, Snapshot *snapshot, Error *error) {
    for (int round = 0; round < MOST_QUESTION_ROUNDS; round++) {
        SCOPED(questions_clear) Questions questions = questions_for(observer->policy, snapshot);
        if (!questions.count)
            break;
        if (!ask(observer, snapshot, &questions, error))
            return nullptr;
    }
    for (int round = 0;; round++) {
        AUTO(Plan) *plan = plan_make(observer->policy, snapshot);
        SCOPED(questions_clear) Questions questions = questions_for_sizes(plan);
        if (!questions.count || round == MOST_QUESTION_ROUNDS)
            return TAKE(plan);
        if (!ask_sizes(observer, snapshot, &questions, error))
            return nullptr;
    }
}
