/* Writes our keys into topics' KafkaTopics, for Strimzi to carry out. */
#include "common/number.h"
#include "controller/apply/alter_configs.h"
#include "controller/apply/settings.h"
#include "controller/observe/owners/strimzi.h"
#include "controller/plan/actions.h"
#include "k8s/objects.h"

#define FIELD_MANAGER "kafka-retention"
/* Each costs a write to etcd and a round of Strimzi's, which takes them in batches of 100. */
constexpr int BURST = 100;
constexpr int64_t GAP_MS = 250;

/* An apply that takes the last key from a map leaves null in its place, which the schema refuses.
 * Nobody shares those keys then, so they can be removed by name. */
static json_t *remove_last_keys(K8sClient *client, K8sRef ref, const json_t *found,
                                Deadline deadline, Error *error) {
    json_t *config = json_object();
    json_foreach_member (key, value, json_at(found, "applied"))
        json_object_set_new(config, key, json_null());
    AUTO_JSON *patch = json_pack("{s:{s:s*,s:{s:n}},s:{s:o}}", "metadata", "resourceVersion",
                                 json_text_at(found, "resourceVersion"), "annotations",
                                 STRIMZI_APPLIED_ANNOTATION, "spec", "config", config);
    return k8s_merge_patch(client, ref, patch, deadline, error);
}

/* By server-side apply, never over a value, and only if the KafkaTopic is as the pass saw it. */
static bool write_config(K8sClient *client, const TopicPlan *topic, Deadline deadline,
                         Error *error) {
    const json_t *found = topic->topic->kafka_topic;
    AUTO_JSON *config = kafka_topic_wanted_config(topic);
    AUTO_JSON *fields = json_pack("{s:{s:s*}}", "metadata", "resourceVersion",
                                  json_text_at(found, "resourceVersion"));
    if (json_object_size(config)) {
        AUTO_FREE char *noted = json_print(config);
        json_object_set_new(json_at(fields, "metadata"), "annotations",
                            json_pack("{s:s}", STRIMZI_APPLIED_ANNOTATION, noted));
        json_object_set_new(fields, "spec", json_pack("{s:O}", "config", config));
    } else {
        /* It is required, and would go with our last key if it has nothing else. */
        json_object_set_new(fields, "spec", json_object());
    }
    K8sResource resource = {json_text_at(found, "apiVersion"), "KafkaTopic", "kafkatopics"};
    K8sRef ref = K8S_REF(&resource, json_text_at(found, "namespace"), json_text_at(found, "name"));
    /* An apply would create a KafkaTopic that has gone meanwhile. With a uid it cannot. */
    json_object_set(json_at(fields, "metadata"), "uid", json_at(found, "uid"));
    AUTO_ERROR(cause);
    AUTO_JSON *stored = k8s_apply(client, ref, fields, FIELD_MANAGER, false, deadline, &cause);
    /* Whoever applied `config: {}` or `annotations: {}` owns the empty map. Our first write only
     * adds keys that this version of the object lacks, so forcing it takes nobody's value. */
    if (cause.kind == ERROR_CONFLICT && !json_object_size(json_at(found, "applied")))
        stored = k8s_apply(client, ref, fields, FIELD_MANAGER, true, deadline, &cause);
    else if (cause.kind == ERROR_INVALID && !json_object_size(config))
        stored = remove_last_keys(client, ref, found, deadline, &cause);
    return stored ||
           error_set(error, cause.kind, "KafkaTopic %s/%s: %s", ref.ns, ref.name, cause.message);
}

bool kafka_topics_admit(int64_t *paid_ms, int64_t steady_ms) {
    int64_t next_ms = max64(*paid_ms, steady_ms) + GAP_MS;
    if (next_ms > steady_ms + BURST * GAP_MS)
        return false;
    *paid_ms = next_ms;
    return true;
}

void apply_kafka_topics(const Applier *applier, Results *results) {
    const Observer *servers = &applier->servers;
    /* Those that are written now go to the front. */
    Results due = {.items = results->items};
    int64_t steady_ms = clock_steady_ms();
    vec_foreach (result, results) {
        result->state = RESULT_QUEUED;
        if (kafka_topic_is_stale(result->action->topic) &&
            (!applier->kafka_topics_paid_ms ||
             kafka_topics_admit(applier->kafka_topics_paid_ms, steady_ms))) {
            const Action *action = result->action;
            result->action = due.items[due.count].action;
            due.items[due.count++].action = action;
        }
    }
    alter_configs(servers->kafka, &due, servers->deadline);
    vec_foreach (result, &due) {
        TopicPlan accepted = *result->action->topic;
        result_drop_refused(result, &accepted);
        AUTO_ERROR(error);
        if (kafka_topic_is_stale(&accepted) &&
            !write_config(servers->k8s, &accepted, servers->deadline, &error)) {
            memset(result->refused, 0, sizeof(result->refused));
            result_conclude(result, &error);
        }
    }
    settings_read_back(servers->kafka, &due, servers->deadline);
}
