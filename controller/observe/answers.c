#include "controller/observe/answers.h"

#include "common/number.h"
#include "controller/kafka/client/partitions.h"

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
static bool verify_misses(const Observer *observer, Question *const *asked,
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
        int64_t last = asked[miss - times->items]->partition->end - 1;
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

bool answers_ask(const Observer *observer, Questions *questions, Error *error) {
    SCOPED(kafka_offset_queries_clear) KafkaOffsetQueries times = {};
    SCOPED(kafka_tails_clear) KafkaTails tails = {};
    SCOPED(kafka_samples_clear) KafkaSamples samples = {};
    AUTO_FREE Question **timed = NEW_ARRAY(Question *, questions->count);
    vec_foreach (question, questions) {
        const char *topic = question->topic->name;
        int32_t index = question->partition->index;
        if (question->kind == QUESTION_TAIL) {
            vec_push(&tails, {topic, index, .offset = question->about});
        } else if (question->kind == QUESTION_SIZE) {
            vec_push(&samples, {topic, index, question->about, .most_bytes = question->bytes});
        } else {
            timed[times.count] = question;
            vec_push(&times, {topic, index, .at_ms = question->about});
        }
    }
    if (!kafka_list_offsets(observer->kafka, &times, observer->deadline, error) ||
        !verify_misses(observer, timed, &times, error) ||
        !kafka_check_tails(observer->kafka, &tails, observer->deadline, error) ||
        !kafka_sample_batches(observer->kafka, &samples, observer->deadline, error))
        return false;
    const KafkaOffsetQuery *time = times.items;
    const KafkaTail *tail = tails.items;
    auto sample = samples.items;
    vec_foreach (question, questions) {
        if (question->kind == QUESTION_TAIL) {
            /* A follower or a new leader may not have all the records that we know of. */
            question->failed = tail->error.kind || tail->end < question->partition->end;
            question->denied = tail->error.kind == ERROR_DENIED;
            question->has_records = tail++->has_records;
        } else if (question->kind == QUESTION_SIZE) {
            question->failed = sample->error.kind;
            /* Compaction leaves offsets without a record. */
            question->stretch = (Stretch){min64(sample->first, sample->offset),
                                          min64(sample->end, JSON_LARGEST_NUMBER), sample->bytes};
            question->stamp_ms = sample++->stamp_ms;
        } else {
            question->failed = time->error.kind;
            question->offset = time->offset;
            question->stamp_ms = time++->timestamp_ms;
        }
    }
    return true;
}
