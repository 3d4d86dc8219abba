/* Deletes the records that every reader has read. */
#include "controller/apply/applier.h"
#include "controller/kafka/client/partitions.h"

void apply_trims(const Applier *applier, Results *results) {
    SCOPED(kafka_trims_clear) KafkaTrims trims = {};
    vec_foreach (result, results)
        vec_push(&trims, {result->action->topic->topic->name, result->action->partition,
                          .before = result->action->offset});
    /* If the call fails as a whole, each item carries the error too. */
    (void)kafka_delete_records(applier->servers.kafka, &trims, applier->servers.deadline, nullptr);
    vec_foreach (trim, &trims) {
        Result *result = &results->items[trim - trims.items];
        result_conclude(result, &trim->error);
        if (trim->error.kind)
            error_add_context(&result->error, "trimming partition %d", trim->partition);
    }
}
