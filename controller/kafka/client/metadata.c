#include "controller/kafka/client/metadata.h"

#include "controller/kafka/client/routes.h"

bool kafka_metadata(Kafka *kafka, const Strings *topics, KafkaMetadata *metadata, Deadline deadline,
                    Error *error) {
    if (!routes_fetch(kafka, topics, metadata, deadline, error))
        return false;
    if (!topics) /* so that the groups are listed by these very brokers */
        routes_learn(kafka->reader, &(KafkaMetadata){.brokers = metadata->brokers}, false);
    return true;
}
