#include "controller/kafka/client/log_dirs.h"

#include "controller/kafka/client/routes.h"

static void clear_dirs(KafkaBrokerDirs *broker) {
    vec_foreach (dir, &broker->dirs) {
        vec_foreach (topic, &dir->topics) {
            free(topic->name);
            vec_clear(&topic->replicas);
        }
        vec_clear(&dir->topics);
        error_clear(&dir->error);
        free(dir->path);
    }
    vec_clear(&broker->dirs);
}

bool kafka_log_dirs(Kafka *kafka, KafkaLogDirs *brokers, Deadline deadline, Error *error) {
    if (!routes_refresh_live(kafka, deadline, error))
        return false;
    vec_foreach (id, &kafka->live)
        vec_push(brokers, (KafkaBrokerDirs){.broker = *id});
    Tasks tasks = {0};
    vec_foreach (broker, brokers)
        tasks_add(&tasks, "", broker->broker, broker, &broker->error);
    bool ok = client_run(kafka, &route_broker, &request_log_dirs, &tasks, nullptr, deadline, error);
    vec_foreach (broker, brokers)
        if (broker->error.kind)
            clear_dirs(broker);
    return ok;
}

void kafka_log_dirs_clear(KafkaLogDirs *brokers) {
    vec_foreach (broker, brokers) {
        clear_dirs(broker);
        error_clear(&broker->error);
    }
    vec_clear(brokers);
}
