/* A KafkaRetentionPolicy as a typed struct. It owns all that it points to. */
#pragma once

#include "common/json.h"
#include "controller/model/policy/units.h"
#include "k8s/resource.h"

#define POLICY_GROUP "kafkaretention.io"
#define POLICY_API_VERSION POLICY_GROUP "/v1alpha1"
#define POLICY_KIND "KafkaRetentionPolicy"
extern const K8sResource POLICIES;
/* A new value asks for a pass, and shows in status.lastHandledReconcileAt after it. */
#define REQUESTED_AT_ANNOTATION "kafkaretention.io/reconcile-requested-at"
/* Our own short-lived group, which reads nothing. It shows whether brokers honour extensions. */
#define PROBE_GROUP "kafka-retention-probe"

typedef enum : uint8_t { WHEN_FULL_DROP_UNREAD, WHEN_FULL_KEEP_UNREAD } WhenFull;
typedef enum : uint8_t { STRATEGY_ADAPTIVE, STRATEGY_EVEN } Strategy;
typedef enum : uint8_t {
    RETENTION_UNMANAGED,
    RETENTION_DURATION,
    RETENTION_FOREVER,
    RETENTION_UNTIL_FULL,
} RetentionKind;

/* In a rule, a size or a duration of 0 is one that was not given. */
typedef struct {
    Strings match;
    RetentionKind retention;
    int64_t retention_ms, min_retention_ms, max_retention_ms;
    int64_t min_bytes, max_bytes, segment_bytes;
    double weight;
    WhenFull when_full;
    bool guard, dry_run;
} Rule;

/* An entry of spec.consumers.groups. A duration of 0 is one that was not given. */
typedef struct {
    Strings match;
    int64_t rewind_ms, max_lag_ms;
    bool keeps_unread, keep_offsets;
} ReaderRule;

typedef struct {
    const json_t *selector;
    int64_t broker_id_offset;
    const char *broker_id_label; /* or null */
    const char *log_dir;         /* or null */
} ClaimSource;

typedef struct {
    bool managed;
    VEC(ClaimSource) claims;
    int64_t capacity_bytes; /* 0 with claims */
    int threshold_percent;
    Strategy strategy;
} Storage;

typedef struct {
    json_t *object; /* the whole resource; the `const` pointers point into it */
    const char *name, *namespace;
    int64_t generation;
    const char *requested_at; /* or null */
    const json_t *kafka;
    Storage storage;
    VEC(Rule) rules;
    Strings exclude_topics, exclude_groups;
    VEC(ReaderRule) reader_rules;
    ReaderRule other_readers;           /* for those that none of them matches */
    ReaderRule any_reader;              /* has each flag that any of those has */
    int64_t broker_offset_retention_ms; /* or 0 */
    json_t *broker_defaults; /* from a broker's key to its value as Kafka spells it; or null */
    struct {
        bool detect, write;
        Strings namespaces;
    } strimzi;
    int64_t priority, interval_ms, watch_interval_ms;
    bool dry_run, suspend;
} Policy;

/* Takes an object that has the schema's structure and defaults, from the API server or from
 * schema_check, and checks what the CRD's validation rules check. Errors are ERROR_INVALID and read
 * "spec.topics[0].retention: <the fix>". */
[[nodiscard]] Policy *policy_parse(const json_t *object, Error *error);
void policy_free(Policy *policy);
DEFINE_AUTO(Policy, policy_free)

/* The first rule that matches, or null. Exclusions are not looked at. */
const Rule *policy_rule_for(const Policy *policy, const char *topic);
/* Whether the rule has the topic's name itself, and not only a wildcard that matches it. */
bool rule_names(const Rule *rule, const char *topic);
bool policy_protects_group(const Policy *policy, const char *group);
const ReaderRule *policy_reader_rule(const Policy *policy, const char *reader);
