/* The settings of topics and brokers. Lists of keys end with NULL. */
#pragma once

#include "controller/kafka/kafka.h"

/* The numbers are the protocol's. */
typedef enum {
    KAFKA_SOURCE_UNKNOWN = 0,
    KAFKA_SOURCE_TOPIC = 1,   /* an override on the topic; a topic inherits from all the others */
    KAFKA_SOURCE_BROKER = 2,  /* set dynamically on one broker */
    KAFKA_SOURCE_CLUSTER = 3, /* the dynamic cluster-wide default */
    KAFKA_SOURCE_STATIC = 4,  /* the broker's properties file */
    KAFKA_SOURCE_DEFAULT = 5, /* built into Kafka */
} KafkaConfigSource;

typedef struct {
    const char *key; /* the caller's own pointer, from the list of keys */
    char *value;
    /* For a broker: what would apply without any dynamic value. NULL if unknown. */
    char *inherited;
    KafkaConfigSource source;
    bool read_only;
} KafkaConfig;

/* A key that the broker does not know, or that has no value, is absent. */
typedef VEC(KafkaConfig) KafkaConfigs;
/* Borrowed, or NULL. */
const KafkaConfig *kafka_config_find(const KafkaConfigs *configs, const char *key);
/* Adds a copy of the value if there is one and `key` is among `keys`. Otherwise returns NULL. */
KafkaConfig *kafka_configs_add(KafkaConfigs *configs, const char *const *keys, const char *key,
                               const char *value, int source);
void kafka_configs_clear(KafkaConfigs *configs);

typedef struct {
    const char *topic;
    KafkaConfigs configs; /* answer */
    Error error;
} KafkaTopicConfig;
typedef VEC(KafkaTopicConfig) KafkaTopicConfigs;

bool kafka_topic_configs(Kafka *kafka, KafkaTopicConfigs *topics, const char *const *keys,
                         Deadline deadline, Error *error);
void kafka_topic_configs_clear(KafkaTopicConfigs *topics);

typedef struct {
    const char *key;
    const char *value; /* NULL deletes the override */
} KafkaConfigEdit;
typedef VEC(KafkaConfigEdit) KafkaConfigEdits;

typedef struct {
    const char *topic;
    KafkaConfigEdits edits; /* applied together or not at all; freed by the list's clear function */
    Error error;
} KafkaTopicChange;
typedef VEC(KafkaTopicChange) KafkaTopicChanges;

/* Leaves every other key alone. A read may lag behind the write. */
bool kafka_alter_topics(Kafka *kafka, KafkaTopicChanges *changes, Deadline deadline, Error *error);
/* Gives the errors that kafka_alter_topics would, and changes nothing. */
bool kafka_validate_topics(Kafka *kafka, KafkaTopicChanges *changes, Deadline deadline,
                           Error *error);
void kafka_topic_changes_clear(KafkaTopicChanges *changes);

typedef struct {
    int32_t broker;
    KafkaConfigs configs;
    Error error;
} KafkaBrokerConfig;
typedef VEC(KafkaBrokerConfig) KafkaBrokerConfigs;

/* Fills an empty list with an item for each live broker, by id. */
bool kafka_broker_configs(Kafka *kafka, const char *const *keys, KafkaBrokerConfigs *brokers,
                          Deadline deadline, Error *error);
void kafka_broker_configs_clear(KafkaBrokerConfigs *brokers);

/* The dynamic cluster-wide defaults that are set. */
bool kafka_cluster_configs(Kafka *kafka, const char *const *keys, KafkaConfigs *configs,
                           Deadline deadline, Error *error);
bool kafka_alter_cluster(Kafka *kafka, const KafkaConfigEdits *edits, Deadline deadline,
                         Error *error);
