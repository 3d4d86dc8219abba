#include "controller/model/policy/policy.h"

#include <inttypes.h>

#include "common/number.h"
#include "controller/model/policy/schema.h"

/* These patterns and bounds are those of the CRD's validation rules. */
#define DURATION_PATTERN "^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$"
#define SIZE_PATTERN "^[0-9]{1,19}([.][0-9]{1,9})?([KMGTP]i|[kMGTP])?$"
#define ADDRESS_PATTERN "^([a-zA-Z0-9._-]+|\\[[0-9a-fA-F:.]+\\]):[0-9]{1,5}$"
constexpr double LEAST_WEIGHT = 0.01;
constexpr int64_t SIZE_BELOW_BYTES = GIB * GIB;
constexpr int64_t SEGMENT_BELOW_BYTES = 2 * GIB;

#define refuse(error, ...) error_set((error), ERROR_INVALID, __VA_ARGS__)

const K8sResource POLICIES = {POLICY_API_VERSION, POLICY_KIND, "kafkaretentionpolicies"};

static bool has(const json_t *object, const char *key) {
    return json_object_get(object, key) != nullptr;
}

/* The text of a value that may be an integer or a string. */
static char *scalar_text(const json_t *value) {
    return json_is_string(value) ? text_copy(json_string_value(value)) : json_print(value);
}

static bool is_duration(const char *text, int64_t *ms) {
    return schema_pattern_matches(text, DURATION_PATTERN) && duration_parse(text, ms, nullptr) &&
           *ms >= SECOND_MS;
}

static bool read_duration(const json_t *object, const char *path, const char *key, int64_t *ms,
                          Error *error) {
    if (!has(object, key) || is_duration(json_text_at(object, key), ms))
        return true;
    return refuse(error,
                  "%s.%s: write a duration from 1s to 3650d, in whole numbers with units from the "
                  "largest down, such as 90m, 36h, 30d or 1d12h",
                  path, key);
}

static bool read_size(const json_t *object, const char *path, const char *key, int64_t below_bytes,
                      int64_t *bytes, Error *error) {
    if (!has(object, key))
        return true;
    AUTO_FREE char *text = scalar_text(json_at(object, key));
    if (schema_pattern_matches(text, SIZE_PATTERN) && quantity_parse(text, bytes, nullptr) &&
        *bytes >= MIB && *bytes < below_bytes)
        return true;
    return refuse(error,
                  "%s.%s: write a size from 1Mi to below %s as a Kubernetes quantity, such as "
                  "100Mi, 25Gi or 25G (100m is a tenth of a byte, and there is no unit GB)",
                  path, key, QUANTITY_TEXT(below_bytes));
}

static Strings read_strings(const json_t *array) {
    Strings strings = {0};
    json_foreach (item, array)
        if (json_is_string(item))
            strings_add(&strings, json_string_value(item));
    return strings;
}

static bool check_sasl(const json_t *sasl, Error *error) {
    int users = has(sasl, "username") + has(sasl, "usernameSecretRef");
    int tokens = has(sasl, "oauth") + has(sasl, "tokenSecretRef");
    bool password = has(sasl, "passwordSecretRef");
    if (text_equal(json_text_at(sasl, "mechanism"), "OAUTHBEARER"))
        return (tokens == 1 && !users && !password) ||
               refuse(error, "spec.kafka.sasl: OAUTHBEARER takes one of oauth and tokenSecretRef, "
                             "and nothing else");
    return (users == 1 && password && !tokens) ||
           refuse(error, "spec.kafka.sasl: PLAIN and SCRAM take passwordSecretRef, one of username "
                         "and usernameSecretRef, and nothing else");
}

static bool check_kafka(const json_t *kafka, Error *error) {
    json_foreach (server, json_at(kafka, "bootstrapServers")) {
        const char *address = json_string_value(server);
        int64_t port = 0;
        if (!schema_pattern_matches(address, ADDRESS_PATTERN) ||
            !number_parse(strrchr(address, ':') + 1, &port) || port < 1 || port > UINT16_MAX)
            return refuse(error,
                          "spec.kafka.bootstrapServers[%zu]: write one host:port per item, such as "
                          "kafka:9092 or [::1]:9092",
                          server_index);
    }
    const char *protocol = json_text_at(kafka, "securityProtocol") ?: "";
    const json_t *tls = json_at(kafka, "tls");
    if (has(kafka, "sasl") != text_starts_with(protocol, "SASL_"))
        return refuse(error, "spec.kafka: set sasl together with securityProtocol SASL_SSL or "
                             "SASL_PLAINTEXT");
    if (tls && !text_ends_with(protocol, "SSL"))
        return refuse(error, "spec.kafka: tls needs securityProtocol SSL or SASL_SSL");
    if (has(tls, "certSecretRef") != has(tls, "keySecretRef"))
        return refuse(error, "spec.kafka.tls: set certSecretRef and keySecretRef together");
    return !has(kafka, "sasl") || check_sasl(json_at(kafka, "sasl"), error);
}

static bool read_storage(const json_t *object, Storage *storage, Error *error) {
    if (!object)
        return true;
    if (!has(object, "whenFull"))
        return refuse(error, "spec.storage: set whenFull: DropUnread (the oldest unread records go "
                             "when the disk is full) or KeepUnread (the disk fills)");
    if (has(object, "claims") == has(object, "capacity"))
        return refuse(error, "spec.storage: set either claims or capacity");
    json_foreach (claim, json_at(object, "claims")) {
        if (has(claim, "brokerIdOffset") && has(claim, "brokerIdLabel"))
            return refuse(error,
                          "spec.storage.claims[%zu]: set brokerIdOffset or brokerIdLabel, not both",
                          claim_index);
        vec_push(&storage->claims,
                 {.selector = json_at(claim, "selector"),
                  .broker_id_offset = json_integer_or(json_at(claim, "brokerIdOffset"), 0),
                  .broker_id_label = json_text_at(claim, "brokerIdLabel"),
                  .log_dir = json_text_at(claim, "logDir")});
    }
    storage->managed = true;
    storage->threshold_percent = (int)json_number_value(json_at(object, "thresholdPercent"));
    bool even = text_equal(json_text_at(object, "strategy"), "Even");
    storage->strategy = even ? STRATEGY_EVEN : STRATEGY_ADAPTIVE;
    return read_size(object, "spec.storage", "capacity", SIZE_BELOW_BYTES, &storage->capacity_bytes,
                     error);
}

static bool read_retention(const json_t *object, const char *path, Rule *rule, Error *error) {
    if (!has(object, "retention"))
        return true;
    AUTO_FREE char *text = scalar_text(json_at(object, "retention"));
    if (text_equal(text, "forever") || text_equal(text, "0") || text_equal(text, "-1"))
        rule->retention = RETENTION_FOREVER;
    else if (text_equal(text, "untilFull"))
        rule->retention = RETENTION_UNTIL_FULL;
    else if (is_duration(text, &rule->retention_ms))
        rule->retention = RETENTION_DURATION;
    else
        return refuse(error,
                      "%s.retention: write forever, untilFull, or a duration from 1s to 3650d with "
                      "its unit, such as 90m, 36h, 30d or 1d12h",
                      path);
    return true;
}

static bool check_rule(const Rule *rule, const char *path, Error *error) {
    bool timed = rule->retention == RETENTION_DURATION;
    if (rule->weight < LEAST_WEIGHT)
        return refuse(error, "%s.weight: must be at least %g", path, LEAST_WEIGHT);
    if (rule->max_bytes && rule->min_bytes > rule->max_bytes)
        return refuse(error, "%s: make minBytes no larger than maxBytes", path);
    if (rule->max_retention_ms && (!timed || rule->retention_ms > rule->max_retention_ms))
        return refuse(
            error, "%s: maxRetention needs a retention that is a duration, and no longer than it",
            path);
    if (timed && rule->min_retention_ms > rule->retention_ms)
        return refuse(error, "%s: make minRetention no longer than retention", path);
    return true;
}

static bool read_rule(const json_t *object, const json_t *storage, const char *path, Rule *rule,
                      Error *error) {
    const char *when_full = json_text_at(object, "whenFull") ?: json_text_at(storage, "whenFull");
    bool keep = text_equal(when_full, "KeepUnread");
    rule->when_full = keep ? WHEN_FULL_KEEP_UNREAD : WHEN_FULL_DROP_UNREAD;
    rule->match = read_strings(json_at(object, "match"));
    rule->weight = json_number_value(json_at(object, "weight"));
    rule->guard = !json_is_false(json_at(object, "guard"));
    rule->dry_run = json_is_true(json_at(object, "dryRun"));
    if (!read_retention(object, path, rule, error) ||
        !read_duration(object, path, "minRetention", &rule->min_retention_ms, error) ||
        !read_duration(object, path, "maxRetention", &rule->max_retention_ms, error) ||
        !read_size(object, path, "minBytes", SIZE_BELOW_BYTES, &rule->min_bytes, error) ||
        !read_size(object, path, "maxBytes", SIZE_BELOW_BYTES, &rule->max_bytes, error) ||
        !read_size(object, path, "segmentBytes", SEGMENT_BELOW_BYTES, &rule->segment_bytes, error))
        return false;
    if (!storage && (when_full || rule->min_bytes || rule->max_bytes || rule->segment_bytes ||
                     rule->retention == RETENTION_UNTIL_FULL))
        return refuse(error,
                      "%s: untilFull, minBytes, maxBytes, segmentBytes and whenFull need "
                      "spec.storage",
                      path);
    return check_rule(rule, path, error);
}

static bool read_consumers(const json_t *consumers, Policy *policy, Error *error) {
    policy->exclude_groups = read_strings(json_at(consumers, "exclude"));
    policy->other_readers.keep_offsets = json_is_true(json_at(consumers, "keepOffsets"));
    policy->any_reader = policy->other_readers;
    json_foreach (object, json_at(consumers, "groups")) {
        AUTO_FREE char *path = text_format("spec.consumers.groups[%zu]", object_index);
        ReaderRule *rule =
            vec_push(&policy->reader_rules,
                     {read_strings(json_at(object, "match")),
                      .keeps_unread = text_equal(json_text_at(object, "whenFull"), "KeepUnread"),
                      .keep_offsets = json_is_true(json_at(object, "keepOffsets")
                                                       ?: json_at(consumers, "keepOffsets"))});
        if (!read_duration(object, path, "rewind", &rule->rewind_ms, error) ||
            !read_duration(object, path, "maxLag", &rule->max_lag_ms, error))
            return false;
        policy->any_reader.keeps_unread |= rule->keeps_unread;
        policy->any_reader.keep_offsets |= rule->keep_offsets;
    }
    return read_duration(consumers, "spec.consumers", "brokerOffsetRetention",
                         &policy->broker_offset_retention_ms, error);
}

static void put_default(json_t *defaults, const char *key, int64_t value) {
    if (value)
        json_object_set_new(defaults, key, json_textf("%" PRId64, value));
}

static bool read_broker_defaults(const json_t *object, Policy *policy, Error *error) {
    static const char path[] = "spec.brokerDefaults";
    if (!object)
        return true;
    bool forever = text_equal(json_text_at(object, "retention"), "forever");
    int64_t retention_ms = forever ? -1 : 0, retention_bytes = 0, segment_bytes = 0;
    int64_t backoff_ms = 0, check_ms = 0, offsets_ms = 0;
    if ((!forever && !read_duration(object, path, "retention", &retention_ms, error)) ||
        !read_size(object, path, "retentionBytes", SIZE_BELOW_BYTES, &retention_bytes, error) ||
        !read_size(object, path, "segmentBytes", SEGMENT_BELOW_BYTES, &segment_bytes, error) ||
        !read_duration(object, path, "cleanerBackoff", &backoff_ms, error) ||
        !read_duration(object, path, "retentionCheckInterval", &check_ms, error) ||
        !read_duration(object, path, "offsetRetention", &offsets_ms, error))
        return false;
    if (segment_bytes && segment_bytes < 2 * MIB)
        return refuse(error, "%s.segmentBytes: make it 2Mi or more, to hold a whole batch", path);
    json_t *defaults = policy->broker_defaults =
        json_pack("{s:s*}", "log.cleanup.policy", json_text_at(object, "cleanupPolicy"));
    put_default(defaults, "log.retention.ms", retention_ms);
    put_default(defaults, "log.retention.bytes", retention_bytes);
    put_default(defaults, "log.segment.bytes", segment_bytes);
    put_default(defaults, "log.cleaner.threads",
                json_integer_or(json_at(object, "cleanerThreads"), 0));
    put_default(defaults, "log.cleaner.backoff.ms", backoff_ms);
    put_default(defaults, "log.retention.check.interval.ms", check_ms);
    put_default(defaults, "offsets.retention.minutes", (offsets_ms + MINUTE_MS - 1) / MINUTE_MS);
    if (has(object, "cleanerEnable"))
        json_object_set_new(
            defaults, "log.cleaner.enable",
            json_string(json_is_true(json_at(object, "cleanerEnable")) ? "true" : "false"));
    return true;
}

static bool read_spec(const json_t *spec, Policy *policy, Error *error) {
    const json_t *storage = json_at(spec, "storage");
    policy->kafka = json_at(spec, "kafka");
    if (!check_kafka(policy->kafka, error) || !read_storage(storage, &policy->storage, error))
        return false;
    json_foreach (rule, json_at(spec, "topics")) {
        AUTO_FREE char *path = text_format("spec.topics[%zu]", rule_index);
        if (!read_rule(rule, storage, path, vec_push(&policy->rules, {0}), error))
            return false;
    }
    policy->exclude_topics = read_strings(json_at(spec, "excludeTopics"));
    policy->priority = json_integer_or(json_at(spec, "priority"), 0);
    policy->strimzi.detect = !json_is_false(json_at(spec, "strimzi", "detect"));
    policy->strimzi.write = json_is_true(json_at(spec, "strimzi", "writeKafkaTopics"));
    policy->strimzi.namespaces = read_strings(json_at(spec, "strimzi", "namespaces"));
    if (policy->strimzi.write && !policy->strimzi.detect)
        return refuse(error, "spec.strimzi: writeKafkaTopics needs detect");
    policy->dry_run = json_is_true(json_at(spec, "dryRun"));
    policy->suspend = json_is_true(json_at(spec, "suspend"));
    return read_consumers(json_at(spec, "consumers"), policy, error) &&
           read_broker_defaults(json_at(spec, "brokerDefaults"), policy, error) &&
           read_duration(spec, "spec", "interval", &policy->interval_ms, error) &&
           read_duration(spec, "spec", "watchInterval", &policy->watch_interval_ms, error);
}

Policy *policy_parse(const json_t *object, Error *error) {
    AUTO(Policy) *policy = NEW(Policy);
    policy->object = memory_check(json_deep_copy(object));
    policy->name = json_text_at(policy->object, "metadata", "name");
    policy->namespace = json_text_at(policy->object, "metadata", "namespace");
    policy->generation = json_integer_or(json_at(object, "metadata", "generation"), 0);
    policy->requested_at =
        json_text_at(policy->object, "metadata", "annotations", REQUESTED_AT_ANNOTATION);
    policy->watch_interval_ms = 2 * SECOND_MS; /* also under a CRD that lacks the field */
    return read_spec(json_at(policy->object, "spec"), policy, error) ? TAKE(policy) : nullptr;
}

void policy_free(Policy *policy) {
    if (!policy)
        return;
    vec_foreach (rule, &policy->rules)
        strings_clear(&rule->match);
    vec_clear(&policy->rules);
    vec_foreach (rule, &policy->reader_rules)
        strings_clear(&rule->match);
    vec_clear(&policy->reader_rules);
    vec_clear(&policy->storage.claims);
    strings_clear(&policy->exclude_topics);
    strings_clear(&policy->exclude_groups);
    strings_clear(&policy->strimzi.namespaces);
    json_decref(policy->broker_defaults);
    json_decref(policy->object);
    free(policy);
}

const Rule *policy_rule_for(const Policy *policy, const char *topic) {
    vec_foreach (rule, &policy->rules)
        if (globs_match(&rule->match, topic))
            return rule;
    return nullptr;
}

bool rule_names(const Rule *rule, const char *topic) {
    return strings_contain(&rule->match, topic);
}

bool policy_protects_group(const Policy *policy, const char *group) {
    return !text_equal(group, PROBE_GROUP) && !globs_match(&policy->exclude_groups, group);
}

const ReaderRule *policy_reader_rule(const Policy *policy, const char *reader) {
    vec_foreach (rule, &policy->reader_rules)
        if (globs_match(&rule->match, reader))
            return rule;
    return &policy->other_readers;
}
