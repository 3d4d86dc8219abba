/* A real librdkafka consumer that keeps its offsets in files.
 *
 *     file_consumer BROKERS FOLDER TOPIC PARTITION COUNT [GROUP]
 *
 * It prints the offset of each record that it reads. */
#include <inttypes.h>
#include <librdkafka/rdkafka.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/number.h"

static void set(rd_kafka_conf_t *conf, const char *name, const char *value) {
    char reason[512];
    if (value && rd_kafka_conf_set(conf, name, value, reason, sizeof(reason)))
        abort();
}

int main(int count, char **words) {
    int64_t partition = 0, left = 0;
    if (count < 6 || !number_parse(words[4], &partition) || !number_parse(words[5], &left))
        return 2;
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    set(conf, "bootstrap.servers", words[1]);
    set(conf, "group.id", words[6]);
    set(conf, "topic.offset.store.method", "file");
    set(conf, "offset.store.path", words[2]);
    set(conf, "auto.offset.reset", "earliest");
    char reason[512];
    rd_kafka_t *handle =
        memory_check(rd_kafka_new(RD_KAFKA_CONSUMER, conf, reason, sizeof(reason)));
    rd_kafka_topic_t *topic = rd_kafka_topic_new(handle, words[3], nullptr);
    rd_kafka_consume_start(topic, (int32_t)partition, RD_KAFKA_OFFSET_STORED);
    while (left > 0) {
        rd_kafka_message_t *message = rd_kafka_consume(topic, (int32_t)partition, 100);
        if (!message)
            continue;
        if (!message->err) {
            printf("%" PRId64 "\n", message->offset);
            left--;
        }
        rd_kafka_message_destroy(message);
    }
    rd_kafka_consume_stop(topic, (int32_t)partition);
    rd_kafka_topic_destroy(topic);
    rd_kafka_destroy(handle);
    return 0;
}
