#include "controller/observe/readers/groups.h"

#include "common/map.h"
#include "controller/kafka/client/groups.h"
#include "controller/kafka/client/positions.h"

/* The coordinator check may miss this partition on a broker whose hash is not Kafka's. */
static const KafkaPartition *find_leaderless(const KafkaMetadata *metadata) {
    const KafkaTopic *offsets = kafka_metadata_topic(metadata, KAFKA_OFFSETS_TOPIC);
    if (offsets)
        vec_foreach (partition, &offsets->partitions)
            if (partition->leader == KAFKA_NO_BROKER)
                return partition;
    return nullptr;
}

char *groups_why_incomplete(const KafkaMetadata *metadata, const KafkaGroupList *list,
                            const KafkaCoordinatorCheck *check) {
    const KafkaPartition *leaderless = find_leaderless(metadata);
    AUTO_FREE char *cause = nullptr;
    if (metadata->describe_cluster == KAFKA_ACCESS_DENIED)
        cause = text_copy("grant Describe on the Cluster");
    else if (list->failures.count)
        cause = text_format("broker %d does not list its own: %s", list->failures.items[0].broker,
                            list->failures.items[0].error.message);
    else if (leaderless)
        cause = text_format("partition %d of __consumer_offsets has no leader", leaderless->index);
    else if (check->error.kind == ERROR_DENIED)
        cause = text_format("%s; grant Describe on Group \"*\"", check->error.message);
    else
        cause = text_copy(check->error.message);
    return cause ? text_format("some groups may be hidden: %s", cause) : nullptr;
}

static int64_t members_of(const KafkaGroup *group) {
    if (!*group->state)
        return UNKNOWN;
    return text_equal(group->state, "Empty") || text_equal(group->state, "Dead") ? 0 : 1;
}

static void add_positions(const Facts *facts, const KafkaPositions *positions, Group *group) {
    const Topic *topic = nullptr;
    vec_reserve(&group->positions, positions->count);
    vec_foreach (position, positions) {
        if (!topic || !text_equal(topic->name, position->topic))
            topic = facts_topic(facts, position->topic);
        if (!topic)
            continue;
        int64_t offset = position->offset;
        /* A share group reads this partition, and how far it has come is not known. */
        if (offset < 0) {
            const Partition *partition = topic_partition(topic, position->partition);
            offset = partition ? partition->start : 0;
        }
        vec_push(&group->positions, {(size_t)(topic - facts->topics.items), position->partition,
                                     offset, position->leader_epoch >= 0});
    }
}

static void recall_topics(const Facts *last, Group *group) {
    const Group *known = last ? facts_group(last, group->name) : nullptr;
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

/* A group is missing from the list while its coordinator moves. It is asked for by name, so that
 * its lag and what we remember of it carry on. */
static void add_unlisted(const Facts *last, const Policy *policy, KafkaGroupList *list,
                         Map *unlisted) {
    size_t listed = list->groups.count;
    vec_foreach (known, &last->groups) {
        KafkaGroup key = {.name = known->name};
        if ((!known->positions.count && !known->error) || group_is_mirror(known) ||
            !policy_protects_group(policy, known->name) ||
            (listed && bsearch(&key, list->groups.items, listed, sizeof(key), compare_names)))
            continue;
        map_put(unlisted, known->name, known);
        vec_push(&list->groups,
                 {text_copy(known->name), type_named(known->type),
                  text_copy(known->never_joined ? "" : "consumer"), .state = text_copy("")});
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

bool groups_add(Facts *facts, const Facts *last, const Policy *policy, Kafka *kafka,
                KafkaGroupList *list, Deadline deadline, Error *error) {
    SCOPED(kafka_groups_positions_clear) KafkaGroupsPositions answers = {0};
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
        const KafkaGroupPositions *answer = asked ? &answers.items[next++] : nullptr;
        const Group *recalled = map_get(&unlisted, listed->name);
        if (answer && recalled && has_gone(recalled, answer))
            continue;
        Group *group =
            vec_push(&facts->groups, {.name = text_copy(listed->name),
                                      .type = text_copy(kafka_group_type_name(listed->type)),
                                      .members = members_of(listed),
                                      .never_joined = !*listed->protocol_type});
        if (!answer) {
            group->error = text_copy(GROUP_EXCLUDED);
            continue;
        }
        add_positions(facts, &answer->positions, group);
        if (answer->error.kind) {
            group->error = text_copy(answer->error.message);
            recall_topics(last, group);
        }
    }
    return true;
}
