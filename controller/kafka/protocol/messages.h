/* Every request that we encode ourselves, with the type of its tasks' items. The ranges of versions
 * cover Kafka from 2.4 and Redpanda. */
#pragma once

#include "controller/kafka/protocol/request.h"

/* KafkaMetadata. The context is the Strings of topics, or null for all. */
extern const Request request_metadata;
/* KafkaBrokerDirs. */
extern const Request request_log_dirs;

/* KafkaConfigs. The name is a broker's id, or "" for the cluster. The context is the keys. */
extern const Request request_describe_configs, request_describe_topic_configs;
/* KafkaConfigEdits, for the cluster. */
extern const Request request_alter_configs;

typedef struct {
    int64_t offset; /* moves past transaction markers */
    int64_t end;
    bool has_records; /* if not, and `offset` is short of `end`, ask again */
} TailScan;

/* KafkaOffsetQuery. */
extern const Request request_list_offsets, request_highest_stamps;
/* TailScan, KafkaSample and KafkaTrim. */
extern const Request request_fetch_tails, request_fetch_samples, request_delete_records;

/* KafkaBroker. */
extern const Request request_find_coordinator;
/* KafkaGroupList. */
extern const Request request_list_groups;
/* KafkaGroupState, by KafkaGroupType. Each knows only groups of its own type. */
extern const Request request_describe_group[4];

/* KafkaGroupPositions. */
extern const Request request_fetch_positions, request_stable_positions, request_share_positions;
/* KafkaCommit. */
extern const Request request_commit, request_commit_retained;
