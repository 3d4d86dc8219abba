#include "controller/kafka/client/partitions.h"

#include "controller/kafka/client/routes.h"

/* Each takes fifty markers. A tail that is longer still counts as records. */
constexpr int TAIL_ROUNDS = 8;
/* A batch that is larger than we ask for is left out, so each round asks for four times as much. */
constexpr int SAMPLE_ROUNDS = 5;

bool kafka_list_offsets(Kafka *kafka, KafkaOffsetQueries *queries, Deadline deadline,
                        Error *error) {
    Tasks tasks[2] = {0};
    vec_reserve(&tasks[0], queries->count);
    vec_foreach (query, queries) {
        query->offset = query->timestamp_ms = -1;
        /* Lower numbers are other questions to Kafka. */
        if (query->at_ms < KAFKA_HIGHEST_STAMP)
            error_store(&query->error, ERROR_INVALID, "the time is before 1970");
        else
            tasks_add(&tasks[query->at_ms == KAFKA_HIGHEST_STAMP], query->topic, query->partition,
                      query, &query->error);
    }
    return client_run_both(kafka, &route_leader, &request_list_offsets, &request_highest_stamps,
                           tasks, deadline, error);
}

void kafka_offset_queries_clear(KafkaOffsetQueries *queries) {
    vec_foreach (query, queries)
        error_clear(&query->error);
    vec_clear(queries);
}

bool kafka_check_tails(Kafka *kafka, KafkaTails *tails, Deadline deadline, Error *error) {
    AUTO_FREE TailScan *scans = NEW_ARRAY(TailScan, tails->count);
    for (size_t i = 0; i < tails->count; i++)
        scans[i].offset = tails->items[i].offset;
    bool ok = true;
    for (int round = 0; ok && round < TAIL_ROUNDS; round++) {
        Tasks tasks = {0};
        vec_foreach (tail, tails) {
            TailScan *scan = &scans[tail - tails->items];
            if (round == 0 || (!tail->error.kind && !scan->has_records && scan->offset < scan->end))
                tasks_add(&tasks, tail->topic, tail->partition, scan, &tail->error);
        }
        ok = client_run(kafka, &route_leader, &request_fetch_tails, &tasks, nullptr, deadline,
                        error);
    }
    vec_foreach (tail, tails) {
        const TailScan *scan = &scans[tail - tails->items];
        tail->has_records = tail->error.kind || scan->has_records || scan->offset < scan->end;
        tail->end = scan->end;
    }
    return ok;
}

void kafka_tails_clear(KafkaTails *tails) {
    vec_foreach (tail, tails)
        error_clear(&tail->error);
    vec_clear(tails);
}

bool kafka_sample_batches(Kafka *kafka, KafkaSamples *samples, Deadline deadline, Error *error) {
    bool ok = true;
    for (int round = 0; ok && round < SAMPLE_ROUNDS; round++) {
        Tasks tasks = {0};
        vec_foreach (sample, samples) {
            if (sample->error.kind || sample->bytes)
                continue;
            sample->most_bytes *= round && sample->most_bytes <= INT32_MAX / 4 ? 4 : 1;
            tasks_add(&tasks, sample->topic, sample->partition, sample, &sample->error);
        }
        ok = client_run(kafka, &route_leader, &request_fetch_samples, &tasks, nullptr, deadline,
                        error);
    }
    vec_foreach (sample, samples)
        if (!sample->error.kind && !sample->bytes)
            error_store(&sample->error, ERROR_FAILED, "the broker sent no batch");
    return ok;
}

void kafka_samples_clear(KafkaSamples *samples) {
    vec_foreach (sample, samples)
        error_clear(&sample->error);
    vec_clear(samples);
}

bool kafka_delete_records(Kafka *kafka, KafkaTrims *trims, Deadline deadline, Error *error) {
    Tasks tasks = {0};
    vec_foreach (trim, trims) {
        /* To Kafka, -1 means everything. */
        if (trim->before < 0)
            error_store(&trim->error, ERROR_INVALID, "cannot trim to a negative offset");
        else
            tasks_add(&tasks, trim->topic, trim->partition, trim, &trim->error);
    }
    return client_run(kafka, &route_leader, &request_delete_records, &tasks, nullptr, deadline,
                      error);
}

void kafka_trims_clear(KafkaTrims *trims) {
    vec_foreach (trim, trims)
        error_clear(&trim->error);
    vec_clear(trims);
}
