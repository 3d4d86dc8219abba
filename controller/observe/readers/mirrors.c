#include "controller/observe/readers/mirrors.h"

#include <string.h>

#include "common/number.h"
#include "controller/kafka/client/partitions.h"
#include "controller/kafka/client/records.h"

/* A first read of many syncs may take longer. It then goes on in the next pass. */
constexpr int64_t READ_LIMIT_MS = 20 * SECOND_MS;

/* Null unless it is a topic of syncs. */
static char *mirror_of(const char *topic) {
    AUTO_FREE char *alias = mirror_topic_alias(topic, OFFSET_SYNCS_PREFIX);
    return alias ? text_format(MIRROR_PREFIX "%s", alias) : nullptr;
}

static OffsetSyncs recall(const Facts *last, const Topic *topic) {
    if (last)
        vec_foreach (known, &last->offset_syncs)
            if (text_equal(known->topic, topic->name) && text_equal(known->topic_id, topic->id))
                return offset_syncs_copy(known);
    return (OffsetSyncs){text_copy(topic->name), .topic_id = text_copy(topic->id)};
}

static void take_sync(void *owners, size_t scan, const KafkaRecord *record) {
    offset_syncs_add(((OffsetSyncs **)owners)[scan], record->key, record->key_bytes, record->value,
                     record->value_bytes, record->time_ms);
}

bool mirrors_read(const Observer *observer, const Facts *last, Facts *facts, Error *error) {
    SCOPED(kafka_offset_queries_clear) KafkaOffsetQueries ends = {};
    vec_foreach (topic, &facts->topics) {
        AUTO_FREE char *name = mirror_of(topic->name);
        if (!name || !policy_protects_group(observer->policy, name))
            continue;
        OffsetSyncs *syncs = vec_push(&facts->offset_syncs, recall(last, topic));
        syncs->error = topic->partitions.count ? nullptr : text_copy(topic->error);
        while (syncs->next.count < topic->partitions.count)
            vec_push(&syncs->next, 0);
        vec_foreach (partition, &topic->partitions)
            vec_push(&ends, {syncs->topic, partition->index, .at_ms = KAFKA_LATEST});
    }
    if (!kafka_list_offsets(observer->kafka, &ends, observer->deadline, error))
        return false;
    SCOPED(kafka_scans_clear) KafkaScans scans = {};
    AUTO_FREE OffsetSyncs **owners = NEW_ARRAY(OffsetSyncs *, ends.count);
    OffsetSyncs *syncs = facts->offset_syncs.items;
    vec_foreach (end, &ends) {
        while (syncs->topic != end->topic)
            syncs++;
        owners[scans.count] = syncs;
        int64_t *next = &syncs->next.items[end->partition];
        if (!end->error.kind && end->offset < *next) /* the log was truncated */
            *next = 0;
        KafkaScan *scan = vec_push(&scans, {end->topic, end->partition, *next, .end = end->offset});
        if (end->error.kind)
            error_copy(&scan->error, &end->error);
    }
    kafka_read_records(observer->kafka, &scans, take_sync, (void *)owners,
                       deadline_within(observer->deadline, READ_LIMIT_MS));
    vec_foreach (scan, &scans) {
        syncs = owners[scan - scans.items];
        syncs->next.items[scan->partition] = scan->next;
        if (scan->error.kind)
            text_replace(&syncs->error, text_format("%s: %s", scan->topic, scan->error.message));
    }
    return deadline_check(observer->deadline, error);
}

static void add_topic(const Facts *facts, const OffsetSyncs *syncs, const Topic *topic,
                      Group *mirror) {
    size_t index = (size_t)(topic - facts->topics.items);
    vec_foreach (log, &topic->partitions) {
        const SyncTrail *trail = offset_syncs_find(syncs, topic->name, log->index);
        /* One past the end is about an earlier topic of that name, or about another cluster's. */
        if (!trail || (!log->unreadable && trail->latest.offset >= log->end))
            continue;
        int64_t restart = offset_syncs_restart(syncs, trail, log->end, facts->now_ms);
        vec_push(&mirror->positions, {index, log->index, .offset = trail->latest.offset + 1});
        if (restart <= trail->latest.offset)
            vec_push(&mirror->restarts, {index, log->index, .offset = restart});
    }
}

static int compare_groups(const void *a, const void *b) {
    return strcmp(((const Group *)a)->name, ((const Group *)b)->name);
}

void mirrors_add(const Policy *policy, Facts *facts) {
    size_t groups = facts->groups.count;
    vec_foreach (topic, &facts->topics) {
        AUTO_FREE char *name = mirror_of(topic->name);
        if (name && !policy_protects_group(policy, name))
            vec_push(&facts->groups, {TAKE(name), text_copy(MIRROR_TYPE), UNKNOWN,
                                      .error = text_copy(GROUP_EXCLUDED)});
    }
    vec_foreach (syncs, &facts->offset_syncs) {
        /* What it has copied so far does not tell what else it copies, so an error holds all. */
        Group *mirror = vec_push(&facts->groups, {mirror_of(syncs->topic), text_copy(MIRROR_TYPE),
                                                  UNKNOWN, .error = text_copy(syncs->error)});
        vec_foreach (topic, &facts->topics)
            if (!syncs->error)
                add_topic(facts, syncs, topic, mirror);
    }
    if (facts->groups.count > groups)
        vec_sort(&facts->groups, compare_groups);
}
