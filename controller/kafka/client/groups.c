#include "controller/kafka/client/groups.h"

#include "controller/kafka/client/routes.h"

/* While a coordinator moves, two brokers may list a group. The one that sees members comes first.
 */
static int compare_groups(const void *left, const void *right) {
    const KafkaGroup *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ?: text_equal(a->state, "Empty") - text_equal(b->state, "Empty");
}

static void sort_unique(KafkaGroupList *list) {
    vec_sort(&list->groups, compare_groups);
    size_t kept = 0;
    vec_foreach (group, &list->groups) {
        if (kept > 0 && text_equal(group->name, list->groups.items[kept - 1].name))
            kafka_group_clear(group);
        else
            list->groups.items[kept++] = *group;
    }
    list->groups.count = kept;
}

bool kafka_list_groups(Kafka *kafka, KafkaGroupList *list, Deadline deadline, Error *error) {
    Kafka *reader = kafka->reader;
    if (!routes_refresh_live(reader, deadline, error))
        return false;
    size_t count = reader->live.count;
    AUTO_FREE KafkaGroupList *parts = NEW_ARRAY(KafkaGroupList, count);
    AUTO_FREE Error *errors = NEW_ARRAY(Error, count);
    Tasks tasks = {0};
    for (size_t i = 0; i < count; i++)
        tasks_add(&tasks, "", reader->live.items[i], &parts[i], &errors[i]);
    bool ok =
        client_run(reader, &route_broker, &request_list_groups, &tasks, nullptr, deadline, error);
    *list = (KafkaGroupList){0};
    for (size_t i = 0; i < count; i++) {
        if (errors[i].kind) {
            vec_push(&list->failures, (KafkaBrokerFailure){reader->live.items[i], errors[i]});
            kafka_group_list_clear(&parts[i]);
        }
        vec_foreach (group, &parts[i].groups)
            vec_push(&list->groups, *group);
        vec_clear(&parts[i].groups);
    }
    sort_unique(list);
    if (!ok)
        kafka_group_list_clear(list);
    return ok;
}

bool kafka_describe_groups(Kafka *kafka, KafkaGroupStates *groups, Deadline deadline,
                           Error *error) {
    vec_foreach (group, groups) {
        error_clear(&group->error);
        *group = (KafkaGroupState){.group = group->group};
    }
    /* Each type has its own request, to which the groups of other types do not exist. */
    bool ok = true;
    for (KafkaGroupType type = KAFKA_GROUP_CLASSIC; type < KAFKA_GROUP_OTHER; type++) {
        Tasks tasks = {0};
        VEC(Error *) asked = {0};
        vec_foreach (group, groups)
            if (!group->exists && !group->error.kind)
                tasks_add(&tasks, group->group, 0, group, *vec_push(&asked, &group->error));
        ok &= client_run(kafka, &route_coordinator, &request_describe_group[type], &tasks, nullptr,
                         deadline, error);
        vec_foreach (outcome, &asked)
            if ((*outcome)->kind == ERROR_NOT_FOUND ||
                ((*outcome)->kind == ERROR_UNSUPPORTED && type != KAFKA_GROUP_CLASSIC))
                error_clear(*outcome);
        vec_clear(&asked);
    }
    return ok;
}

void kafka_group_states_clear(KafkaGroupStates *groups) {
    vec_foreach (group, groups)
        error_clear(&group->error);
    vec_clear(groups);
}
