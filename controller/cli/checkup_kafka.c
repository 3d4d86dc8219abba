#include "controller/cli/acls.h"
#include "controller/cli/checkup.h"
#include "controller/cli/view.h"
#include "controller/kafka/groups.h"
#include "controller/kafka/log_dirs.h"
#include "controller/kafka/roll_call.h"
#include "controller/observe/claims.h"
#include "controller/plan/volumes.h"

#define MOST_NAMES 3

typedef struct {
    KafkaMetadata metadata;
    KafkaLogDirs log_dirs;
    KafkaGroupList groups;
    KafkaRollCall roll;
    KafkaGroupsRights group_rights;
} Answers;

static void answers_clear(Answers *answers) {
    kafka_metadata_clear(&answers->metadata);
    kafka_log_dirs_clear(&answers->log_dirs);
    kafka_groups_rights_clear(&answers->group_rights);
    kafka_group_list_clear(&answers->groups);
    kafka_roll_call_clear(&answers->roll);
}

static bool ask(Checkup *checkup, Answers *answers, Error *error) {
    Kafka *kafka = checkup->target.kafka;
    if (!kafka_topic_rights(kafka, &answers->metadata, checkup_deadline(checkup), error) ||
        !kafka_log_dirs(kafka, &answers->log_dirs, checkup_deadline(checkup), error) ||
        !kafka_list_groups(kafka, &answers->groups, checkup_deadline(checkup), error))
        return false;
    kafka_roll_call_start(kafka, &answers->metadata, &answers->roll, checkup_deadline(checkup));
    vec_foreach (group, &answers->groups.groups)
        if (policy_protects_group(checkup->target.policy, group->name))
            vec_push(&answers->group_rights, {.group = group->name});
    return kafka_group_rights(kafka, &answers->group_rights, checkup_deadline(checkup), error);
}

/* Returns whether every broker answers. */
static bool check_brokers(Checkup *checkup, const Answers *answers) {
    size_t count = answers->metadata.brokers.count;
    checkup_note(checkup, "Connection", VERDICT_OK, NULL, "cluster %s has %zu live broker%s",
                 answers->metadata.cluster_id, count, PLURAL(count));
    vec_foreach (failure, &answers->groups.failures)
        checkup_note(checkup, "Connection", VERDICT_FAILED,
                     "the address that each broker advertises must be in reach; run doctor in the "
                     "controller's pod, or use an external listener",
                     "broker %d: %s", failure->broker, failure->error.message);
    return !answers->groups.failures.count;
}

/* How one operation fares over the resources that need it. */
typedef struct {
    size_t granted, unknown, denied;
    Buffer names; /* of the first that are denied */
} Tally;

static void count(Tally *tally, const char *name, KafkaAccess access) {
    tally->granted += access == KAFKA_ACCESS_GRANTED;
    tally->unknown += access == KAFKA_ACCESS_UNKNOWN;
    if (access == KAFKA_ACCESS_DENIED && tally->denied++ < MOST_NAMES)
        buffer_printf(&tally->names, "%s%s", tally->names.length ? ", " : "", name);
}

/* Metadata leaves out the topics that we may not describe, but the log directories show them. */
static void count_hidden_topics(Tally *tally, const Answers *answers) {
    AUTO_JSON *hidden = json_object();
    vec_foreach (broker, &answers->log_dirs)
        vec_foreach (dir, &broker->dirs)
            vec_foreach (topic, &dir->topics)
                if (!kafka_metadata_topic(&answers->metadata, topic->name))
                    json_object_set_new(hidden, topic->name, json_true());
    json_foreach_member (name, unused, hidden)
        count(tally, name, KAFKA_ACCESS_DENIED);
}

static bool may_be_written(const Policy *policy, const KafkaTopic *topic) {
    const Rule *rule = policy_rule_for(policy, topic->name);
    return rule && !rule->dry_run && !topic->internal &&
           !globs_match(&policy->exclude_topics, topic->name) &&
           (topic->name[0] != '_' || rule_names(rule, topic->name));
}

static Tally tally_up(const Policy *policy, const Answers *answers, const Acl *acl) {
    Tally tally = {0};
    if (acl->scope == ON_CLUSTER) {
        count(&tally, "the cluster", kafka_access(answers->metadata.rights, acl->operation));
    } else if (acl->scope == ON_GROUPS) {
        vec_foreach (group, &answers->group_rights)
            count(&tally, group->group,
                  group->error.kind == ERROR_DENIED ? KAFKA_ACCESS_DENIED
                                                    : kafka_access(group->rights, acl->operation));
        if (acl->operation == KAFKA_MAY_DESCRIBE && answers->roll.error.kind == ERROR_DENIED)
            count(&tally, "*", KAFKA_ACCESS_DENIED);
    } else {
        vec_foreach (topic, &answers->metadata.topics)
            if (acl->scope == ON_ALL_TOPICS || may_be_written(policy, topic))
                count(&tally, topic->name, kafka_access(topic->rights, acl->operation));
        if (acl->operation == KAFKA_MAY_DESCRIBE)
            count_hidden_topics(&tally, answers);
    }
    return tally;
}

static void check_acl(Checkup *checkup, const Answers *answers, const Acl *acl) {
    static const char *const kinds[] = {"cluster", "topic", "topic", "group"};
    const Policy *policy = checkup->target.policy;
    const char *kind = kinds[acl->scope];
    Tally tally = tally_up(policy, answers, acl);
    bool later = acl->writes && policy->dry_run;
    if (tally.denied > MOST_NAMES)
        buffer_printf(&tally.names, " and %zu more", tally.denied - MOST_NAMES);
    if (tally.denied)
        checkup_note(checkup, "ACL", later ? VERDICT_WARNING : VERDICT_FAILED,
                     later ? "grant it before dryRun is turned off"
                           : "grant it; --print-acls gives the commands",
                     "no %s on %s%s%s, needed to %s", acl->name,
                     acl->scope == ON_CLUSTER ? "" : kind, acl->scope == ON_CLUSTER ? "" : " ",
                     tally.names.data, acl->purpose);
    else if (tally.unknown)
        checkup_note(checkup, "ACL", VERDICT_SKIPPED, NULL, "%s on a %s: the brokers do not say",
                     acl->name, kind);
    else if (!tally.granted)
        checkup_note(checkup, "ACL", VERDICT_SKIPPED, NULL, "%s: there is no %s to try it on",
                     acl->name, kind);
    else if (acl->scope == ON_CLUSTER)
        checkup_note(checkup, "ACL", VERDICT_OK, NULL, "%s on the cluster", acl->name);
    else
        checkup_note(checkup, "ACL", VERDICT_OK, NULL, "%s on %zu %s%s", acl->name, tally.granted,
                     kind, PLURAL(tally.granted));
    buffer_clear(&tally.names);
}

static void check_volume(Checkup *checkup, const Volume *volume) {
    const Storage *storage = &checkup->target.policy->storage;
    static const char fix[] = "a claim's name must end in its broker's id; otherwise set "
                              "brokerIdOffset, brokerIdLabel or logDir in spec.storage.claims";
    int64_t capacity = volume_capacity_bytes(storage, volume);
    bool is_budget = capacity < volume->total_bytes / 2;
    if (volume->doubt)
        checkup_note(checkup, "Volume", VERDICT_FAILED,
                     "compare the claims with `kubectl get pvc --show-labels`, or with what `init` "
                     "prints. Until then, no size limit changes on this volume's topics",
                     "%s", volume->doubt);
    else if (capacity == UNKNOWN)
        checkup_note(checkup, "Volume", VERDICT_FAILED, fix,
                     "broker %d has no bound claim, and does not tell the size of its disk",
                     volume->broker);
    else if (volume->offline)
        checkup_note(checkup, "Volume", VERDICT_WARNING, "look at that broker and its disk",
                     "%s does not answer", volume->id);
    else if (volume->note)
        checkup_note(checkup, "Volume", VERDICT_WARNING, fix, "%s: %s", volume->id, volume->note);
    else
        checkup_note(checkup, "Volume", VERDICT_OK, NULL, "broker %d has %s%s%s%s%s%s%s",
                     volume->broker, QUANTITY_TEXT(capacity), volume->claim ? " on " : "",
                     volume->claim ?: "", volume->log_dir ? " at " : "", volume->log_dir ?: "",
                     is_budget ? ", as a budget on a disk of " : "",
                     is_budget ? QUANTITY_TEXT(volume->total_bytes) : "");
}

static void check_claims(Checkup *checkup, const Answers *answers, const Snapshot *snapshot) {
    const Target *target = &checkup->target;
    SCOPED(claims_clear) Claims claims = {0};
    /* The snapshot has just listed them, and reported any failure. */
    claims_list(target->policy, target->k8s, target->ns, checkup_deadline(checkup), &claims, NULL);
    claims_find_brokers(&claims, &answers->metadata, target->ns);
    vec_foreach (claim, &claims) {
        bool has_broker = false;
        bool is_paired = false;
        vec_foreach (volume, &snapshot->volumes) {
            if (volume->broker != claim->broker)
                continue;
            has_broker = true;
            /* These stand for several claims, and name only one or none. */
            is_paired |= volume->pooled || volume->doubt || text_equal(volume->claim, claim->name);
        }
        if (!is_paired)
            checkup_note(checkup, "Volume", VERDICT_SKIPPED, NULL,
                         "claim %s belongs to no %s, and is ignored", claim->name,
                         has_broker ? "log directory" : "broker");
    }
}

static void check_storage(Checkup *checkup, const Answers *answers) {
    const Target *target = &checkup->target;
    Observer observer = {target->policy, target->kafka, target->k8s, target->ns,
                         checkup_deadline(checkup)};
    AUTO_ERROR(error);
    AUTO(Snapshot) *snapshot = observe_cluster(&observer, NULL, &error);
    if (!snapshot) {
        checkup_note(checkup, "Volume", VERDICT_FAILED,
                     "`init` prints a selector for the claims of the usual installers", "%s",
                     error.message);
        return;
    }
    if (snapshot->sizes_error)
        checkup_note(checkup, "Sizes",
                     target->policy->storage.strategy == STRATEGY_EVEN ? VERDICT_WARNING
                                                                       : VERDICT_FAILED,
                     "grant Describe on the cluster; only the strategy Even works without sizes",
                     "%s", snapshot->sizes_error);
    vec_foreach (volume, &snapshot->volumes)
        check_volume(checkup, volume);
    check_claims(checkup, answers, snapshot);
}

void checkup_kafka(Checkup *checkup) {
    SCOPED(answers_clear) Answers answers = {0};
    AUTO_ERROR(error);
    if (!ask(checkup, &answers, &error)) {
        checkup_note(checkup, "Connection", VERDICT_FAILED,
                     error.kind == ERROR_DENIED
                         ? "check the credentials in spec.kafka"
                         : "check spec.kafka. From outside the cluster, run doctor in the "
                           "controller's pod, or give an external listener to --bootstrap-servers",
                     "%s", error.message);
        return;
    }
    if (!check_brokers(checkup, &answers))
        return;
    Acls acls = acls_needed(checkup->target.policy);
    vec_foreach (acl, &acls)
        check_acl(checkup, &answers, acl);
    vec_clear(&acls);
    if (checkup->target.policy->storage.managed)
        check_storage(checkup, &answers);
}
