/* Drives controller/kafka/. Arguments are properties, as name=value, or a properties file. Each
 * line of input is a call in JSON, such as {"call": "tails", "items": [["orders", 0, 5]]}, and gets
 * one line of output. */
#include <stdio.h>

#include "common/clock.h"
#include "common/json.h"
#include "common/log.h"
#include "common/thread.h"
#include "controller/kafka/client/configs.h"
#include "controller/kafka/client/groups.h"
#include "controller/kafka/client/log_dirs.h"
#include "controller/kafka/client/metadata.h"
#include "controller/kafka/client/partitions.h"
#include "controller/kafka/client/positions.h"

constexpr int KEY_LIMIT = 16;

typedef struct {
    Kafka *kafka;
    const json_t *input, *items;
    const char *keys[KEY_LIMIT + 1];
    json_t *results;
    Deadline deadline;
    Error error;
} Call;

static const char *text_at(const json_t *row, size_t index) {
    return json_string_value(json_array_get(row, index));
}

static int64_t number_at(const json_t *row, size_t index) {
    return json_integer_value(json_array_get(row, index));
}

static json_t *describe(const Error *error) {
    static const char *const kinds[] = {"none",   "failed",      "invalid", "not found", "conflict",
                                        "denied", "unsupported", "timeout", "cancelled"};
    return error && error->kind ? json_textf("%s: %s", kinds[error->kind], error->message)
                                : nullptr;
}

/* An item's result is its error as a string, or else its answer. */
static void add(json_t *results, const Error *error, json_t *answer) {
    json_array_append_new(results, error->kind ? describe(error) : json_incref(answer));
    json_decref(answer);
}

static json_t *ids_json(KafkaBrokerIds ids) {
    json_t *list = json_array();
    vec_foreach (id, &ids)
        json_array_append_new(list, json_integer(*id));
    return list;
}

static void call_metadata(Call *call) {
    SCOPED(strings_clear) Strings names = {0};
    json_foreach (name, call->items)
        strings_add(&names, json_string_value(name));
    SCOPED(kafka_metadata_clear) KafkaMetadata metadata = {0};
    if (!kafka_metadata(call->kafka, call->items ? &names : nullptr, &metadata, call->deadline,
                        &call->error))
        return;
    json_t *brokers = json_array(), *topics = json_object();
    vec_foreach (broker, &metadata.brokers)
        json_array_append_new(brokers, json_integer(broker->id));
    vec_foreach (topic, &metadata.topics) {
        json_t *partitions = json_array();
        vec_foreach (partition, &topic->partitions)
            json_array_append_new(
                partitions, json_pack("[io]", partition->leader, ids_json(partition->replicas)));
        json_object_set_new(topics, topic->name,
                            json_pack("{ss?sbsoso*}", "id", topic->id, "internal", topic->internal,
                                      "partitions", partitions, "error", describe(&topic->error)));
    }
    json_array_append_new(call->results,
                          json_pack("{sssbsoso}", "id", metadata.cluster_id, "describe",
                                    metadata.describe_cluster == KAFKA_ACCESS_GRANTED, "brokers",
                                    brokers, "topics", topics));
}

static json_t *configs_json(const KafkaConfigs *configs) {
    static const char *const sources[] = {"unknown", "topic",  "broker",
                                          "cluster", "static", "default"};
    json_t *object = json_object();
    vec_foreach (config, configs)
        json_object_set_new(object, config->key,
                            json_pack("[sss?b]", config->value, sources[config->source],
                                      config->inherited, config->read_only));
    return object;
}

static void call_topic_configs(Call *call) {
    SCOPED(kafka_topic_configs_clear) KafkaTopicConfigs topics = {0};
    json_foreach (name, call->items)
        vec_push(&topics, (KafkaTopicConfig){.topic = json_string_value(name)});
    (void)kafka_topic_configs(call->kafka, &topics, call->keys, call->deadline, &call->error);
    vec_foreach (topic, &topics)
        add(call->results, &topic->error, configs_json(&topic->configs));
}

static KafkaConfigEdits edits_from(const json_t *object) {
    KafkaConfigEdits edits = {0};
    json_foreach_member (key, value, object)
        vec_push(&edits, (KafkaConfigEdit){key, json_string_value(value)});
    return edits;
}

static void call_alter_topics(Call *call) {
    SCOPED(kafka_topic_changes_clear) KafkaTopicChanges changes = {0};
    json_foreach (row, call->items)
        vec_push(&changes, (KafkaTopicChange){.topic = text_at(row, 0),
                                              .edits = edits_from(json_array_get(row, 1))});
    (void)kafka_alter_topics(call->kafka, &changes, call->deadline, &call->error);
    vec_foreach (change, &changes)
        add(call->results, &change->error, json_null());
}

static void call_broker_configs(Call *call) {
    SCOPED(kafka_broker_configs_clear) KafkaBrokerConfigs brokers = {0};
    (void)kafka_broker_configs(call->kafka, call->keys, &brokers, call->deadline, &call->error);
    vec_foreach (broker, &brokers)
        add(call->results, &broker->error, configs_json(&broker->configs));
}

static void call_cluster_configs(Call *call) {
    SCOPED(kafka_configs_clear) KafkaConfigs configs = {0};
    if (kafka_cluster_configs(call->kafka, call->keys, &configs, call->deadline, &call->error))
        json_array_append_new(call->results, configs_json(&configs));
}

static void call_alter_cluster(Call *call) {
    KafkaConfigEdits edits = edits_from(call->items);
    (void)kafka_alter_cluster(call->kafka, &edits, call->deadline, &call->error);
    vec_clear(&edits);
}

static void call_offsets(Call *call) {
    SCOPED(kafka_offset_queries_clear) KafkaOffsetQueries queries = {0};
    json_foreach (row, call->items)
        vec_push(&queries, (KafkaOffsetQuery){text_at(row, 0), (int32_t)number_at(row, 1),
                                              .at_ms = number_at(row, 2)});
    (void)kafka_list_offsets(call->kafka, &queries, call->deadline, &call->error);
    vec_foreach (query, &queries)
        add(call->results, &query->error, json_pack("[II]", query->offset, query->timestamp_ms));
}

static void call_tails(Call *call) {
    SCOPED(kafka_tails_clear) KafkaTails tails = {0};
    json_foreach (row, call->items)
        vec_push(&tails, (KafkaTail){text_at(row, 0), (int32_t)number_at(row, 1),
                                     .offset = number_at(row, 2)});
    (void)kafka_check_tails(call->kafka, &tails, call->deadline, &call->error);
    vec_foreach (tail, &tails)
        add(call->results, &tail->error, json_boolean(tail->has_records));
}

static void call_trim(Call *call) {
    SCOPED(kafka_trims_clear) KafkaTrims trims = {0};
    json_foreach (row, call->items)
        vec_push(&trims, (KafkaTrim){text_at(row, 0), (int32_t)number_at(row, 1),
                                     .before = number_at(row, 2)});
    (void)kafka_delete_records(call->kafka, &trims, call->deadline, &call->error);
    vec_foreach (trim, &trims)
        add(call->results, &trim->error, json_integer(trim->start));
}

static json_t *dir_json(const KafkaLogDir *dir) {
    json_t *sizes = json_object();
    vec_foreach (topic, &dir->topics)
        vec_foreach (replica, &topic->replicas) {
            AUTO_FREE char *name = text_format("%s-%d", topic->name, replica->partition);
            json_object_set_new(sizes, name, json_integer(replica->bytes));
        }
    return json_pack("{sssIsIso}", "path", dir->path, "total", dir->total_bytes, "usable",
                     dir->usable_bytes, "sizes", sizes);
}

static void call_log_dirs(Call *call) {
    SCOPED(kafka_log_dirs_clear) KafkaLogDirs brokers = {0};
    (void)kafka_log_dirs(call->kafka, &brokers, call->deadline, &call->error);
    vec_foreach (broker, &brokers) {
        json_t *dirs = json_array();
        vec_foreach (dir, &broker->dirs)
            add(dirs, &dir->error, dir_json(dir));
        add(call->results, &broker->error, dirs);
    }
}

static void call_list_groups(Call *call) {
    SCOPED(kafka_group_list_clear) KafkaGroupList list = {0};
    (void)kafka_list_groups(call->kafka, &list, call->deadline, &call->error);
    vec_foreach (group, &list.groups)
        json_array_append_new(call->results, json_pack("[osss]", json_text(group->name),
                                                       kafka_group_type_name(group->type),
                                                       group->protocol_type, group->state));
    vec_foreach (failure, &list.failures)
        add(call->results, &failure->error, nullptr);
}

static void call_describe_groups(Call *call) {
    SCOPED(kafka_group_states_clear) KafkaGroupStates groups = {0};
    json_foreach (name, call->items)
        vec_push(&groups, (KafkaGroupState){.group = json_string_value(name)});
    (void)kafka_describe_groups(call->kafka, &groups, call->deadline, &call->error);
    vec_foreach (group, &groups)
        add(call->results, &group->error,
            group->exists ? json_pack("[si]", kafka_group_type_name(group->type), group->members)
                          : json_null());
}

static void call_positions(Call *call) {
    SCOPED(kafka_groups_positions_clear) KafkaGroupsPositions groups = {0};
    json_foreach (name, call->items)
        vec_push(&groups,
                 (KafkaGroupPositions){json_string_value(name),
                                       .share = json_is_true(json_at(call->input, "share"))});
    (void)kafka_fetch_positions(call->kafka, &groups, KAFKA_READ_QUICK, call->deadline,
                                &call->error);
    vec_foreach (group, &groups) {
        json_t *rows = json_array();
        vec_foreach (at, &group->positions) {
            AUTO_FREE char *metadata = text_printable(at->metadata);
            json_array_append_new(rows, json_pack("[siIis]", at->topic, at->partition, at->offset,
                                                  at->leader_epoch, metadata));
        }
        add(call->results, &group->error, rows);
    }
}

/* An item is [group, rows, retention], with rows as call_positions gives them. */
static void call_commit(Call *call) {
    KafkaCommits commits = {0};
    json_foreach (item, call->items) {
        KafkaPositions positions = {0};
        json_foreach (row, json_array_get(item, 1))
            vec_push(&positions, (KafkaPosition){text_at(row, 0), (int32_t)number_at(row, 1),
                                                 (int32_t)number_at(row, 3), number_at(row, 2),
                                                 text_at(row, 4)});
        vec_push(&commits, (KafkaCommit){text_at(item, 0), positions.items, positions.count,
                                         .retention_ms = number_at(item, 2)});
    }
    (void)kafka_commit(call->kafka, &commits, call->deadline, &call->error);
    vec_foreach (commit, &commits) {
        for (size_t i = 0; i < commit->count; i++) {
            const Error *error = kafka_commit_error(commit, i);
            json_array_append_new(call->results, error ? describe(error) : json_null());
        }
        free((void *)commit->positions);
    }
    kafka_commits_clear(&commits);
}

static const struct {
    const char *name;
    void (*run)(Call *call);
} calls[] = {
    {"metadata", call_metadata},
    {"topic_configs", call_topic_configs},
    {"alter_topics", call_alter_topics},
    {"broker_configs", call_broker_configs},
    {"cluster_configs", call_cluster_configs},
    {"alter_cluster", call_alter_cluster},
    {"offsets", call_offsets},
    {"tails", call_tails},
    {"trim", call_trim},
    {"log_dirs", call_log_dirs},
    {"list_groups", call_list_groups},
    {"describe_groups", call_describe_groups},
    {"positions", call_positions},
    {"commit", call_commit},
};

static bool allow_writes(void *input, Error *error) {
    return !json_at(input, "refuse") || error_set(error, ERROR_CONFLICT, "not the leader");
}

static void *cancel_soon(void *flag) {
    deadline_wait(deadline_after(300, nullptr), nullptr);
    flag_raise(flag);
    return nullptr;
}

static json_t *run(Kafka *kafka, json_t *input) {
    AUTO(Flag) *cancel = flag_new();
    Call call = {
        kafka, input, json_at(input, "items"), .results = json_array(),
        .deadline = deadline_after(json_integer_or(json_at(input, "timeout_ms"), HOUR_MS), cancel)};
    for (size_t i = 0; i < KEY_LIMIT; i++)
        call.keys[i] = text_at(json_at(input, "keys"), i);
    kafka_set_write_hook(kafka, allow_writes, input);
    bool cancels = json_at(input, "cancel");
    pthread_t canceller = cancels ? thread_start("cancel", cancel_soon, cancel) : pthread_self();
    KafkaRequestCounts before = kafka_request_counts(kafka);
    int64_t started_ms = clock_steady_ms();
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (text_equal(calls[i].name, json_text_at(input, "call")))
            calls[i].run(&call);
    KafkaRequestCounts after = kafka_request_counts(kafka);
    json_t *output = json_pack("{soso?sIsIsI}", "results", call.results, "error",
                               describe(&call.error), "reads", after.reads - before.reads, "writes",
                               after.writes - before.writes, "ms", clock_steady_ms() - started_ms);
    if (cancels)
        pthread_join(canceller, nullptr);
    error_clear(&call.error);
    return output;
}

int main(int count, char **arguments) {
    log_set_level(LOG_LEVEL_DEBUG);
    AUTO_ERROR(error);
    SCOPED(kafka_settings_clear) KafkaSettings settings = {0};
    for (int i = 1; i < count && !error.kind; i++)
        (strchr(arguments[i], '=') ? kafka_settings_set_pair
                                   : kafka_settings_read_file)(&settings, arguments[i], &error);
    AUTO(Kafka) *kafka = error.kind ? nullptr : kafka_new(&settings, &error);
    if (!kafka) {
        log_error("bad settings", LOG_CAUSE(&error));
        return 1;
    }
    AUTO_FREE char *line = nullptr;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0; fflush(stdout)) {
        AUTO_JSON *input = json_parse(line, strlen(line), nullptr);
        AUTO_JSON *output = run(kafka, input);
        AUTO_FREE char *text = json_print(output);
        puts(text);
    }
    return 0;
}
