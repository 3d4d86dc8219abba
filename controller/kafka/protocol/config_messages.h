/* The questions, edits and answers of requests about settings. */
#pragma once

#include <stdint.h>

#include "common/error.h"
#include "common/text.h"

/* The numbers are the protocol's. */
typedef enum : uint8_t {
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
    /* For a broker: what would apply without any dynamic value. Null if unknown. */
    char *inherited;
    KafkaConfigSource source;
    bool read_only;
} KafkaConfig;

/* A key that the broker does not know, or that has no value, is absent. */
typedef VEC(KafkaConfig) KafkaConfigs;
/* Borrowed, or null. */
const KafkaConfig *kafka_config_find(const KafkaConfigs *configs, const char *key);
/* Adds a copy of the value if there is one and `key` is among `keys`. Otherwise returns null. */
KafkaConfig *kafka_configs_add(KafkaConfigs *configs, const char *const *keys, const char *key,
                               const char *value, int source);

typedef struct {
    const char *topic;
    KafkaConfigs configs; /* answer */
    Error error;
} KafkaTopicConfig;
typedef VEC(KafkaTopicConfig) KafkaTopicConfigs;

typedef struct {
    const char *key;
    const char *value; /* null deletes the override */
} KafkaConfigEdit;
typedef VEC(KafkaConfigEdit) KafkaConfigEdits;

typedef struct {
    const char *topic;
    KafkaConfigEdits edits; /* applied together or not at all; freed by the list's clear function */
    Error error;
} KafkaTopicChange;
typedef VEC(KafkaTopicChange) KafkaTopicChanges;

typedef struct {
    int32_t broker;
    KafkaConfigs configs;
    Error error;
} KafkaBrokerConfig;
typedef VEC(KafkaBrokerConfig) KafkaBrokerConfigs;
