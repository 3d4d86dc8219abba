#include "controller/apply/kafka_topics.h"

#include <inttypes.h>

#include "controller/observe/owners/strimzi.h"
#include "k8s/objects.h"

#define FIELD_MANAGER "kafka-retention"

/* An apply removes each key of ours that it omits, so this has those that stay as well. */
static json_t *wanted_config(const TopicPlan *plan) {
    const Topic *topic = plan->topic;
    json_t *config = json_object();
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        json_t *applied = json_at(topic->kafka_topic, "applied", key_name(key));
        const Original *original = &topic->originals[key];
        ChangeKind kind = plan->changes[key].kind;
        bool ours = applied || (original->saved && !original->lent && !plan->restored[key]);
        if (key_is_time(key) ? topic->timed_by : topic->sized_by) {
            if (applied)
                json_object_set(config, key_name(key), applied);
        } else if (kind == CHANGE_SET ||
                   (!kind && ours && !topic->pinned[key] && topic->settings[key].overridden)) {
            json_object_set_new(config, key_name(key),
                                json_textf("%" PRId64, topic_plan_value(plan, key)));
        }
    }
    return config;
}

bool kafka_topic_is_stale(const TopicPlan *topic) {
    AUTO_JSON *config = wanted_config(topic);
    return !json_equal(config, json_at(topic->topic->kafka_topic, "applied"));
}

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

bool kafka_topic_write(K8sClient *client, const TopicPlan *topic, Deadline deadline, Error *error) {
    const json_t *found = topic->topic->kafka_topic;
    AUTO_JSON *config = wanted_config(topic);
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
