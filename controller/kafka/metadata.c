#include "controller/kafka/client.h"

bool kafka_metadata(Kafka *kafka, const Strings *topics, KafkaMetadata *metadata, Deadline deadline,
                    Error *error) {
    KafkaMetadata answer = {0};
    if (!client_ask(kafka, &request_metadata, &answer, topics, deadline, error)) {
        kafka_metadata_clear(&answer);
        return false;
    }
    routes_learn(kafka, &answer, !topics);
    if (!topics) /* so that the groups are listed by these very brokers */
        routes_learn(kafka->reader, &(KafkaMetadata){.brokers = answer.brokers}, false);
    *metadata = answer;
    return true;
}

static int compare_name(const void *name, const void *topic) {
    return strcmp(name, ((const KafkaTopic *)topic)->name);
}

const KafkaTopic *kafka_metadata_topic(const KafkaMetadata *metadata, const char *name) {
    if (metadata->topics.count == 0)
        return NULL;
    return bsearch(name, metadata->topics.items, metadata->topics.count, sizeof(KafkaTopic),
                   compare_name);
}

void kafka_metadata_clear(KafkaMetadata *metadata) {
    vec_foreach (broker, &metadata->brokers)
        free(broker->host);
    vec_foreach (topic, &metadata->topics) {
        vec_foreach (partition, &topic->partitions)
            free(partition->replicas.items);
        vec_clear(&topic->partitions);
        error_clear(&topic->error);
        free(topic->name);
        free(topic->id);
    }
    vec_clear(&metadata->brokers);
    vec_clear(&metadata->topics);
    free(metadata->cluster_id);
    *metadata = (KafkaMetadata){0};
}
