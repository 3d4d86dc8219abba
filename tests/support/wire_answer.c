#include "tests/support/wire_answer.h"

static void *item_for(WireAnswer *answer, const Request *request) {
    static const KafkaPosition position = {.topic = "x"};
    if (request == &request_metadata)
        return &answer->metadata;
    if (request == &request_log_dirs)
        return vec_push(&answer->dirs, (KafkaBrokerDirs){0});
    if (request == &request_describe_configs || request == &request_alter_configs)
        return &answer->configs;
    if (request == &request_list_offsets || request == &request_highest_stamps)
        return &answer->query;
    if (request == &request_fetch_tails)
        return &answer->scan;
    if (request == &request_fetch_samples)
        return &answer->sample;
    if (request == &request_delete_records)
        return &answer->trim;
    if (request == &request_find_coordinator)
        return &answer->coordinator;
    if (request == &request_list_groups)
        return &answer->list;
    if (request == &request_fetch_positions || request == &request_share_positions)
        return &answer->positions;
    if (request == &request_commit || request == &request_commit_retained)
        return vec_push(&answer->commits, (KafkaCommit){"x", &position, .count = 1});
    return &answer->group;
}

WireAnswer wire_answer_parse(const Request *request, int version, const void *bytes,
                             size_t length) {
    static const char *const keys[] = {"key", nullptr};
    WireAnswer answer = {.query.at_ms = KAFKA_LATEST, .group.group = "x"};
    Task task = {"x", 0, item_for(&answer, request), &answer.error, .code = CODE_PENDING};
    /* An exact copy, so that a sanitizer sees any read past the end. */
    AUTO_FREE uint8_t *copy = memcpy(memory_alloc(length, 1), bytes, length);
    WireReader reader = {copy, length, .flexible = version >= request->flexible_since};
    answer.well_formed = batch_decode(&(Batch){request, version, &task, 1, keys}, &reader);
    return answer;
}

void wire_answer_clear(WireAnswer *answer) {
    error_clear(&answer->error);
    kafka_metadata_clear(&answer->metadata);
    kafka_log_dirs_clear(&answer->dirs);
    kafka_configs_clear(&answer->configs);
    free(answer->coordinator.host);
    kafka_group_list_clear(&answer->list);
    kafka_group_positions_clear(&answer->positions);
    kafka_commits_clear(&answer->commits);
}
