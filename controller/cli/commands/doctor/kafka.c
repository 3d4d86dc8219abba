#include "controller/cli/commands/doctor/acls.h"
#include "controller/cli/commands/doctor/doctor.h"
#include "controller/cli/screens/view.h"
#include "controller/kafka/client/coordinator_check.h"
#include "controller/kafka/client/groups.h"
#include "controller/kafka/client/log_dirs.h"
#include "controller/observe/claims.h"
#include "controller/observe/observe.h"
#include "controller/plan/readers/mirrors.h"
#include "controller/plan/sizing/volumes.h"

constexpr int MOST_NAMES = 3;

typedef struct {
    KafkaMetadata metadata;
    KafkaLogDirs log_dirs;
    KafkaGroupList groups;
    KafkaCoordinatorCheck check;
    KafkaGroupsRights group_rights;
} Answers;

static void answers_clear(Answers *answers) {
    kafka_metadata_clear(&answers->metadata);
    kafka_log_dirs_clear(&answers->log_dirs);
    kafka_groups_rights_clear(&answers->group_rights);
    kafka_group_list_clear(&answers->groups);
    kafka_coordinator_check_clear(&answers->check);
}

static bool ask(Doctor *doctor, Answers *answers, Error *error) {
    Kafka *kafka = doctor->target.kafka;
    if (!kafka_topic_rights(kafka, &answers->metadata, doctor_deadline(doctor), error) ||
        !kafka_log_dirs(kafka, &answers->log_dirs, doctor_deadline(doctor), error) ||
        !kafka_list_groups(kafka, &answers->groups, doctor_deadline(doctor), error))
        return false;
    kafka_coordinator_check_start(kafka, &answers->metadata, &answers->check,
                                  doctor_deadline(doctor));
    vec_foreach (group, &answers->groups.groups)
        if (policy_protects_group(doctor->target.policy, group->name))
            vec_push(&answers->group_rights, {.group = group->name});
    return kafka_group_rights(kafka, &answers->group_rights, doctor_deadline(doctor), error);
}

/* Returns whether every broker answers. */
static bool check_brokers(Doctor *doctor, const Answers *answers) {
    size_t count = answers->metadata.brokers.count;
    doctor_note(doctor, "Connection", VERDICT_OK, nullptr, "cluster %s has %zu live broker%s",
                answers->metadata.cluster_id, count, PLURAL(count));
    vec_foreach (failure, &answers->groups.failures)
        doctor_note(doctor, "Connection", VERDICT_FAILED,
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
        if (acl->operation == KAFKA_MAY_DESCRIBE && answers->check.error.kind == ERROR_DENIED)
            count(&tally, "*", KAFKA_ACCESS_DENIED);
    } else {
        vec_foreach (topic, &answers->metadata.topics)
            if (acl->scope == ON_OFFSET_SYNCS
                    ? text_starts_with(topic->name, OFFSET_SYNCS_PREFIX)
                    : acl->scope == ON_ALL_TOPICS || may_be_written(policy, topic))
                count(&tally, topic->name, kafka_access(topic->rights, acl->operation));
        if (acl->operation == KAFKA_MAY_DESCRIBE)
            count_hidden_topics(&tally, answers);
    }
    return tally;
}

static void check_acl(Doctor *doctor, const Answers *answers, const Acl *acl) {
    static const char *const kinds[] = {"cluster", "topic", "topic", "group", "topic"};
    const Policy *policy = doctor->target.policy;
    const char *kind = kinds[acl->scope];
    Tally tally = tally_up(policy, answers, acl);
    bool later = acl->writes && policy->dry_run;
    if (tally.denied > MOST_NAMES)
        buffer_printf(&tally.names, " and %zu more", tally.denied - MOST_NAMES);
    if (tally.denied)
        doctor_note(doctor, "ACL", later ? VERDICT_WARNING : VERDICT_FAILED,
                    later ? "grant it before dryRun is turned off"
                          : "grant it; --print-acls gives the commands",
                    "no %s on %s%s%s, needed to %s", acl->name,
                    acl->scope == ON_CLUSTER ? "" : kind, acl->scope == ON_CLUSTER ? "" : " ",
                    tally.names.data, acl->purpose);
    else if (tally.unknown)
        doctor_note(doctor, "ACL", VERDICT_SKIPPED, nullptr, "%s on a %s: the brokers do not say",
                    acl->name, kind);
    else if (!tally.granted)
        doctor_note(doctor, "ACL", VERDICT_SKIPPED, nullptr, "%s: there is no %s to try it on",
                    acl->name, acl->scope == ON_OFFSET_SYNCS ? "mirror" : kind);
    else if (acl->scope == ON_CLUSTER)
        doctor_note(doctor, "ACL", VERDICT_OK, nullptr, "%s on the cluster", acl->name);
    else
        doctor_note(doctor, "ACL", VERDICT_OK, nullptr, "%s on %zu %s%s", acl->name, tally.granted,
                    kind, PLURAL(tally.granted));
    buffer_clear(&tally.names);
}

static void check_volume(Doctor *doctor, const Volume *volume) {
    const Storage *storage = &doctor->target.policy->storage;
    static const char fix[] = "a claim's name must end in its broker's id; otherwise set "
                              "brokerIdOffset, brokerIdLabel or logDir in spec.storage.claims";
    int64_t capacity = volume_capacity_bytes(storage, volume);
    bool is_budget = capacity < volume->total_bytes / 2;
    if (volume->doubt)
        doctor_note(doctor, "Volume", VERDICT_FAILED,
                    "compare the claims with `kubectl get pvc --show-labels`, or with what `init` "
                    "prints. Until then, no size limit changes on this volume's topics",
                    "%s", volume->doubt);
    else if (capacity == UNKNOWN)
        doctor_note(doctor, "Volume", VERDICT_FAILED, fix,
                    "broker %d has no bound claim, and does not tell the size of its disk",
                    volume->broker);
    else if (volume->offline)
        doctor_note(doctor, "Volume", VERDICT_WARNING, "look at that broker and its disk",
                    "%s does not answer", volume->id);
    else if (volume->note)
        doctor_note(doctor, "Volume", VERDICT_WARNING, fix, "%s: %s", volume->id, volume->note);
    else
        doctor_note(doctor, "Volume", VERDICT_OK, nullptr, "broker %d has %s%s%s%s%s%s%s",
                    volume->broker, QUANTITY_TEXT(capacity), volume->claim ? " on " : "",
                    volume->claim ?: "", volume->log_dir ? " at " : "", volume->log_dir ?: "",
                    is_budget ? ", as a budget on a disk of " : "",
                    is_budget ? QUANTITY_TEXT(volume->total_bytes) : "");
}

static void check_claims(Doctor *doctor, const Answers *answers, const Facts *facts) {
    const Target *target = &doctor->target;
    SCOPED(claims_clear) Claims claims = {0};
    /* The pass has just listed them, and reported any failure. */
    (void)claims_list(target->policy, target->k8s, target->ns, doctor_deadline(doctor), &claims,
                      nullptr);
    claims_find_brokers(&claims, &answers->metadata, target->ns);
    vec_foreach (claim, &claims) {
        bool has_broker = false;
        bool is_paired = false;
        vec_foreach (volume, &facts->volumes) {
            if (volume->broker != claim->broker)
                continue;
            has_broker = true;
            /* These stand for several claims, and name only one or none. */
            is_paired |= volume->pooled || volume->doubt || text_equal(volume->claim, claim->name);
        }
        if (!is_paired)
            doctor_note(doctor, "Volume", VERDICT_SKIPPED, nullptr,
                        "claim %s belongs to no %s, and is ignored", claim->name,
                        has_broker ? "log directory" : "broker");
    }
}

static void check_storage(Doctor *doctor, const Answers *answers) {
    const Target *target = &doctor->target;
    Observer observer = {target->policy, target->kafka, target->k8s, target->ns,
                         .deadline = doctor_deadline(doctor)};
    AUTO_ERROR(error);
    AUTO(Facts) *facts = observe_cluster(&observer, nullptr, &(ReasonCode){}, &error);
    if (!facts) {
        doctor_note(doctor, "Volume", VERDICT_FAILED,
                    "`init` prints a selector for the claims of the usual installers", "%s",
                    error.message);
        return;
    }
    if (facts->sizes_error)
        doctor_note(doctor, "Sizes",
                    target->policy->storage.strategy == STRATEGY_EVEN ? VERDICT_WARNING
                                                                      : VERDICT_FAILED,
                    "grant Describe on the cluster; only the strategy Even works without sizes",
                    "%s", facts->sizes_error);
    vec_foreach (volume, &facts->volumes)
        check_volume(doctor, volume);
    check_claims(doctor, answers, facts);
    SCOPED(strings_clear) Strings warnings = {};
    mirrors_warn(target->policy, facts, &warnings);
    vec_foreach (warning, &warnings)
        doctor_note(doctor, "Mirror", VERDICT_WARNING, nullptr, "%s", *warning);
}

void doctor_check_kafka(Doctor *doctor) {
    SCOPED(answers_clear) Answers answers = {0};
    AUTO_ERROR(error);
    if (!ask(doctor, &answers, &error)) {
        doctor_note(doctor, "Connection", VERDICT_FAILED,
                    error.kind == ERROR_DENIED
                        ? "check the credentials in spec.kafka"
                        : "check spec.kafka. From outside the cluster, run doctor in the "
                          "controller's pod, or give an external listener to --bootstrap-servers",
                    "%s", error.message);
        return;
    }
    if (!check_brokers(doctor, &answers))
        return;
    Acls acls = acls_needed(doctor->target.policy);
    vec_foreach (acl, &acls)
        check_acl(doctor, &answers, acl);
    vec_clear(&acls);
    if (doctor->target.policy->storage.managed)
        check_storage(doctor, &answers);
}
