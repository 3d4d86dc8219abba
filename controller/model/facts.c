#include "controller/model/facts.h"

#include "common/number.h"

const Field VOLUME_FIELDS[] = {
    FIELD(Volume, id, "id", .required = true),
    FIELD(Volume, broker, "broker", .required = true),
    FIELD(Volume, log_dir, "logDir"),
    FIELD(Volume, claim, "claim"),
    FIELD(Volume, claim_bytes, "claimBytes", .unknown = true),
    FIELD(Volume, total_bytes, "totalBytes", .unknown = true),
    FIELD(Volume, usable_bytes, "usableBytes", .unknown = true),
    FIELD(Volume, other_bytes, "otherBytes", .unknown = true),
    FIELD(Volume, hidden_bytes, "hiddenBytes"),
    FIELD(Volume, offline, "offline"),
    FIELD(Volume, pooled, "pooled"),
    FIELD(Volume, note, "note"),
    FIELD(Volume, doubt, "doubt"),
    {},
};

const Field TOPIC_FIELDS[] = {
    FIELD(Topic, name, "name", .required = true),
    FIELD(Topic, id, "id"),
    FIELD(Topic, internal, "internal"),
    FIELD(Topic, error, "error"),
    FIELD(Topic, block.code, "blockedBy", .name = reason_name),
    FIELD(Topic, block.text, "blockedBecause"),
    FIELD(Topic, timed_by, "timedBy"),
    FIELD(Topic, sized_by, "sizedBy"),
    FIELD(Topic, kafka_topic, "kafkaTopic"),
    FIELD(Topic, sized_ms, "sizedMs", .unknown = true),
    {},
};

const Field GROUP_FIELDS[] = {
    FIELD(Group, name, "name", .required = true),      FIELD(Group, type, "type"),
    FIELD(Group, members, "members", .unknown = true), FIELD(Group, error, "error"),
    FIELD(Group, known_topics, "knownTopics"),         {},
};

const Field FACTS_FIELDS[] = {
    FIELD(Facts, cluster_id, "clusterId"),
    FIELD(Facts, now_ms, "nowMs", .required = true),
    FIELD(Facts, broker_config_error, "brokerConfigError"),
    FIELD(Facts, sizes_error, "sizesError"),
    FIELD(Facts, groups_error, "groupsError"),
    FIELD(Facts, storage_owner, "storageOwner"),
    FIELD(Facts, topics_error, "topicsError"),
    FIELD(Facts, defaults, "brokerDefaults"),
    FIELD(Facts, defaults_error, "brokerDefaultsError"),
    FIELD(Facts, defaults_block.code, "brokerDefaultsBlockedBy", .name = reason_name),
    FIELD(Facts, defaults_block.text, "brokerDefaultsBlockedBecause"),
    FIELD(Facts, broker_config, "brokerConfig", .always = true),
    LIST_FIELD(Facts, volumes, "volumes", VOLUME_FIELDS, .always = true),
    {},
};

Facts *facts_new(void) {
    Facts *facts = NEW(Facts);
    facts->broker_config = json_object();
    return facts;
}

void groups_clear(Groups *groups) {
    vec_foreach (group, groups) {
        fields_clear(GROUP_FIELDS, group);
        vec_clear(&group->positions);
        vec_clear(&group->restarts);
    }
    vec_clear(groups);
}

void facts_free(Facts *facts) {
    if (!facts)
        return;
    vec_foreach (topic, &facts->topics) {
        vec_foreach (partition, &topic->partitions)
            vec_clear(&partition->replicas);
        vec_clear(&topic->partitions);
        fields_clear(TOPIC_FIELDS, topic);
    }
    vec_clear(&facts->topics);
    groups_clear(&facts->groups);
    vec_foreach (syncs, &facts->offset_syncs)
        offset_syncs_clear(syncs);
    vec_clear(&facts->offset_syncs);
    fields_clear(FACTS_FIELDS, facts);
    free(facts->support.test_error);
    free(facts);
}

bool facts_check_count(size_t count, size_t limit, const char *things, Error *error) {
    return count <= limit ||
           error_set(error, ERROR_UNSUPPORTED, "the cluster has %zu %s, and the limit is %zu",
                     count, things, limit);
}

Volume *facts_add_volume(Facts *facts, const char *id, int32_t broker) {
    return vec_push(&facts->volumes, {.id = text_copy(id),
                                      .broker = broker,
                                      .claim_bytes = UNKNOWN,
                                      .total_bytes = UNKNOWN,
                                      .usable_bytes = UNKNOWN,
                                      .other_bytes = UNKNOWN});
}

Topic *facts_add_topic(Facts *facts, const char *name) {
    Topic *topic = vec_push(&facts->topics,
                            {.name = text_copy(name), .traits.deletes = true, .sized_ms = UNKNOWN});
    for (int key = 0; key < KEY_COUNT; key++)
        topic->settings[key].value = key_default(key);
    return topic;
}

/* Topics and groups both start with their name. */
static int compare_name(const void *name, const void *item) {
    static_assert(offsetof(Topic, name) == 0 && offsetof(Group, name) == 0);
    return strcmp(name, *(char *const *)item);
}

Topic *facts_topic(const Facts *facts, const char *name) {
    return facts ? vec_search(&facts->topics, name, compare_name) : nullptr;
}

Group *facts_group(const Facts *facts, const char *name) {
    return facts ? vec_search(&facts->groups, name, compare_name) : nullptr;
}

Volume *facts_volume(const Facts *facts, int32_t broker, const char *log_dir) {
    if (facts)
        vec_foreach (volume, &facts->volumes)
            if (volume->broker == broker && text_equal(volume->log_dir, log_dir))
                return volume;
    return nullptr;
}

int compare_positions(const void *left, const void *right) {
    const Position *a = left, *b = right;
    return COMPARE(a->topic, b->topic) ?: COMPARE(a->partition, b->partition);
}

Position *group_position(const Facts *facts, const Group *group, const Topic *topic,
                         int32_t partition) {
    if (!group || !topic)
        return nullptr;
    Position key = {(size_t)(topic - facts->topics.items), .partition = partition};
    return vec_search(&group->positions, &key, compare_positions);
}

Partition *topic_partition(const Topic *topic, int32_t index) {
    if (!topic)
        return nullptr;
    if (index >= 0 && (size_t)index < topic->partitions.count &&
        topic->partitions.items[index].index == index)
        return &topic->partitions.items[index];
    /* Only a snapshot written by hand has gaps. */
    vec_foreach (partition, &topic->partitions)
        if (partition->index == index)
            return partition;
    return nullptr;
}

int64_t partition_bytes(const Partition *partition) {
    int64_t largest = UNKNOWN;
    vec_foreach (replica, &partition->replicas)
        largest = max64(largest, replica->bytes);
    return largest;
}

int64_t topic_bytes(const Topic *topic) {
    int64_t bytes = 0;
    vec_foreach (partition, &topic->partitions) {
        int64_t largest = partition_bytes(partition);
        if (largest == UNKNOWN)
            return UNKNOWN;
        vec_foreach (replica, &partition->replicas)
            bytes = add_saturating(bytes, replica->bytes == UNKNOWN ? largest : replica->bytes);
    }
    return bytes;
}
