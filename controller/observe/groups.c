#include "controller/observe/groups.h"

#include "common/map.h"
#include "controller/kafka/groups.h"
#include "controller/kafka/positions.h"
#include "controller/observe/extensions.h"

#define OFFSETS_TOPIC "__consumer_offsets"

static bool is_live(const KafkaMetadata *metadata, int32_t id) {
    vec_foreach (broker, &metadata->brokers)
        if (broker->id == id)
            return true;
    return false;
}

/* Until the first group appears there is no such topic, which is not the same as a hidden one. */
static bool has_no_offsets_topic(Kafka *kafka, Deadline deadline) {
    SCOPED(strings_clear) Strings names = {0};
    SCOPED(kafka_metadata_clear) KafkaMetadata named = {0};
    strings_add(&names, OFFSETS_TOPIC);
    return kafka_metadata(kafka, &names, &named, deadline, NULL) && named.topics.count &&
           named.topics.items[0].error.kind == ERROR_NOT_FOUND;
}

/* A group is listed by the leader of its partition of __consumer_offsets, or not at all. */
static char *find_missing_coordinator(const KafkaMetadata *metadata, Kafka *kafka,
                                      Deadline deadline) {
    const KafkaTopic *offsets = kafka_metadata_topic(metadata, OFFSETS_TOPIC);
    if (offsets) {
        vec_foreach (partition, &offsets->partitions)
            if (partition->leader == KAFKA_NO_BROKER)
                return text_format("partition %d of __consumer_offsets has no leader",
                                   partition->index);
        return NULL;
    }
    vec_foreach (topic, &metadata->topics)
        vec_foreach (partition, &topic->partitions)
            vec_foreach (id, &partition->replicas)
                if (!is_live(metadata, *id))
                    return has_no_offsets_topic(kafka, deadline)
                               ? NULL
                               : text_format("broker %d is down, and __consumer_offsets cannot be "
                                             "described to see whether it had any",
                                             *id);
    return NULL;
}

static char *find_why_incomplete(const KafkaMetadata *metadata, const KafkaGroupList *list) {
    if (metadata->describe_cluster == KAFKA_ACCESS_DENIED)
        return text_copy("grant Describe on the Cluster");
    if (list->failures.count)
        return text_format("broker %d does not list its own: %s", list->failures.items[0].broker,
                           list->failures.items[0].error.message);
    return NULL;
}

static int64_t members_of(const KafkaGroup *group) {
    if (!*group->state)
        return UNKNOWN;
    return text_equal(group->state, "Empty") || text_equal(group->state, "Dead") ? 0 : 1;
}

static void add_positions(const Snapshot *snapshot, const KafkaPositions *positions, Group *group) {
    const Topic *topic = NULL;
    group->watch.positions = NEW_ARRAY(PositionWatch, positions->count);
    vec_reserve(&group->positions, positions->count);
    vec_foreach (position, positions) {
        if (!topic || !text_equal(topic->name, position->topic))
            topic = snapshot_topic(snapshot, position->topic);
        if (!topic)
            continue;
        int64_t offset = position->offset;
        /* A share group reads this partition, and how far it has come is not known. */
        if (offset < 0) {
            const Partition *partition = topic_partition(topic, position->partition);
            offset = partition ? partition->start : 0;
        }
        group->watch.positions[group->positions.count].has_epoch = position->leader_epoch >= 0;
        vec_push(&group->positions,
                 {(size_t)(topic - snapshot->topics.items), position->partition, offset});
    }
}

static void recall_topics(const Snapshot *last, Group *group) {
    const Group *known = last ? observed_group(last, group->name) : NULL;
    if (!known)
        return;
    vec_foreach (name, &known->known_topics)
        strings_add(&group->known_topics, *name);
    vec_foreach (position, &known->positions)
        if (position == known->positions.items || position[-1].topic != position->topic)
            strings_add(&group->known_topics, last->topics.items[position->topic].name);
}

static int compare_names(const void *left, const void *right) {
    return strcmp(((const KafkaGroup *)left)->name, ((const KafkaGroup *)right)->name);
}

static KafkaGroupType type_named(const char *name) {
    KafkaGroupType type = KAFKA_GROUP_CLASSIC;
    while (type < KAFKA_GROUP_OTHER && !text_equal(name, kafka_group_type_name(type)))
        type++;
    return type;
}

/* Between one coordinator's resignation and the next one's loading, no broker lists a group and
 * none reports an error. So a reader that has left the list is asked for by name. */
static void add_unlisted(const Snapshot *last, const Policy *policy, KafkaGroupList *list,
                         Map *unlisted) {
    size_t listed = list->groups.count;
    vec_foreach (known, &last->groups) {
        KafkaGroup key = {.name = known->name};
        if ((!known->positions.count && !known->error) ||
            !policy_protects_group(policy, known->name) ||
            (listed && bsearch(&key, list->groups.items, listed, sizeof(key), compare_names)))
            continue;
        map_put(unlisted, known->name, known);
        vec_push(&list->groups,
                 {text_copy(known->name), type_named(known->type),
                  text_copy(known->watch.never_joined ? "" : "consumer"), .state = text_copy("")});
    }
    if (unlisted->count)
        vec_sort(&list->groups, compare_names);
}

/* A refusal is the same whether the group exists or not, so it counts as unread for one pass. */
static bool has_gone(const Group *unlisted, const KafkaGroupPositions *answer) {
    if (answer->error.kind)
        return answer->error.kind == ERROR_DENIED && unlisted->members == UNKNOWN;
    return !answer->positions.count;
}

bool groups_add(Snapshot *snapshot, const Snapshot *last, const Policy *policy, Kafka *kafka,
                const KafkaMetadata *metadata, KafkaGroupList *list, Deadline deadline,
                Error *error) {
    SCOPED(kafka_groups_positions_clear) KafkaGroupsPositions answers = {0};
    AUTO_FREE char *incomplete =
        find_why_incomplete(metadata, list) ?: find_missing_coordinator(metadata, kafka, deadline);
    if (incomplete)
        snapshot->groups_error = text_format("some groups may be hidden: %s", incomplete);
    SCOPED(map_clear) Map unlisted = {0};
    if (last)
        add_unlisted(last, policy, list, &unlisted);
    vec_foreach (listed, &list->groups)
        if (policy_protects_group(policy, listed->name))
            vec_push(&answers, {.group = listed->name, .share = listed->type == KAFKA_GROUP_SHARE});
    if (!kafka_fetch_positions(kafka, &answers, KAFKA_READ_QUICK, deadline, error))
        return false;

    size_t next = 0;
    vec_foreach (listed, &list->groups) {
        bool asked = next < answers.count && answers.items[next].group == listed->name;
        const KafkaGroupPositions *answer = asked ? &answers.items[next++] : NULL;
        const Group *recalled = map_get(&unlisted, listed->name);
        if (answer && recalled && has_gone(recalled, answer))
            continue;
        Group *group =
            vec_push(&snapshot->groups, {.name = text_copy(listed->name),
                                         .type = text_copy(kafka_group_type_name(listed->type)),
                                         .members = members_of(listed),
                                         .watch.never_joined = !*listed->protocol_type});
        if (!answer) {
            group->error = text_copy("the policy excluded it when the snapshot was taken");
            continue;
        }
        add_positions(snapshot, &answer->positions, group);
        if (answer->error.kind) {
            group->error = text_copy(answer->error.message);
            recall_topics(last, group);
        }
    }
    return true;
}
