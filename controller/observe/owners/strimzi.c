#include "controller/observe/owners/strimzi.h"

#include "k8s/objects.h"

/* On a KafkaTopic outside the policy's namespace: the policy that may write it. */
#define CONSENT_ANNOTATION "kafkaretention.io/policy"

/* The two have the same shape. */
static const K8sResource KAFKA_TOPICS[] = {
    {"kafka.strimzi.io/v1", "KafkaTopic", "kafkatopics"},
    {"kafka.strimzi.io/v1beta2", "KafkaTopic", "kafkatopics"},
};

static bool is_served(const json_t *group, const K8sResource *resource) {
    json_foreach (version, json_at(group, "versions"))
        if (text_equal(json_text_at(version, "groupVersion"), resource->api_version))
            return true;
    return false;
}

/* Discovery comes first, since RBAC refuses a list even of a kind that does not exist. */
static json_t *list_kafka_topics(const Observer *observer, const Strings *namespaces,
                                 Error *error) {
    AUTO_JSON *group = k8s_request_json(
        observer->k8s, &(K8sRequest){.path = "/apis/kafka.strimzi.io"}, observer->deadline, error);
    for (size_t i = 0; i < COUNT_OF(KAFKA_TOPICS); i++) {
        if (!is_served(group, &KAFKA_TOPICS[i]))
            continue;
        error_clear(error);
        json_t *items = k8s_list_in(observer->k8s, &KAFKA_TOPICS[i], namespaces, (K8sFilter){0},
                                    observer->deadline, error);
        if (error->kind != ERROR_NOT_FOUND)
            return items;
    }
    return group || error->kind == ERROR_NOT_FOUND ? json_array() : nullptr;
}

static const char *annotation(const json_t *object, const char *name) {
    return json_text_at(object, "metadata", "annotations", name);
}

static Topic *topic_named_by(const Facts *facts, const json_t *object) {
    /* Strimzi refuses a change of name, and stays with the topic in the status. */
    return facts_topic(facts, json_text_at(object, "status", "topicName")
                                        ?: json_text_at(object, "spec", "topicName")
                                               ?: json_text_at(object, "metadata", "name") ?: "");
}

static bool has_id_of(const json_t *object, const Topic *topic) {
    return topic && topic->id && text_equal(json_text_at(object, "status", "topicId"), topic->id);
}

/* One Topic Operator serves the KafkaTopics of one namespace that have one cluster label. */
static char *operator_of(const json_t *object) {
    return text_format("%s/%s", json_text_at(object, "metadata", "namespace") ?: "",
                       json_text_at(object, "metadata", "labels", "strimzi.io/cluster") ?: "");
}

/* From each operator to whether it serves our cluster, which the topic ids in its statuses tell.
 * One that has reported no id yet is absent. */
static json_t *place_operators(const Facts *facts, const json_t *objects) {
    json_t *ours = json_object();
    json_foreach (object, objects) {
        const Topic *topic = topic_named_by(facts, object);
        AUTO_FREE char *name = operator_of(object);
        if (topic && topic->id && json_text_at(object, "status", "topicId") &&
            !json_is_true(json_at(ours, name)))
            json_object_set_new(ours, name, json_boolean(has_id_of(object, topic)));
    }
    return ours;
}

static void take_config(Topic *topic, const json_t *object) {
    const char *noted = annotation(object, STRIMZI_APPLIED_ANNOTATION) ?: "";
    AUTO_JSON *applied = json_parse(noted, strlen(noted), nullptr);
    json_t *ours = json_object();
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        const json_t *value = json_at(object, "spec", "config", key_name(key));
        if (json_is_string(value) && json_equal(value, json_at(applied, key_name(key))))
            json_object_set_new(ours, key_name(key), json_deep_copy(value));
        else
            topic->pinned[key] = value != nullptr;
    }
    const json_t *metadata = json_at(object, "metadata");
    topic->kafka_topic = json_pack(
        "{s:s*,s:s*,s:s*,s:s*,s:s*,s:o}", "apiVersion", json_text_at(object, "apiVersion"), "uid",
        json_text_at(metadata, "uid"), "namespace", json_text_at(metadata, "namespace"), "name",
        json_text_at(metadata, "name"), "resourceVersion",
        json_text_at(metadata, "resourceVersion"), "applied", ours);
}

static void mark_topic(const Observer *observer, Topic *topic, const json_t *object) {
    const char *ns = json_text_at(object, "metadata", "namespace");
    AUTO_FREE char *policy = text_format("%s/%s", observer->ns, observer->policy->name);
    AUTO_FREE char *obstacle = nullptr;
    if (!observer->policy->strimzi.write)
        obstacle = text_copy("Strimzi would erase our settings; set spec.strimzi.writeKafkaTopics, "
                             "or annotate it with strimzi.io/managed=false");
    else if (text_equal(annotation(object, "strimzi.io/pause-reconciliation"), "true"))
        obstacle = text_copy("it is paused: a change would land at a time when it may not be safe");
    else if (json_at(object, "metadata", "deletionTimestamp"))
        obstacle = text_copy("it is being deleted");
    else if (!has_id_of(object, topic))
        obstacle = text_copy("its status does not have this topic's id yet");
    else if (!text_equal(ns, observer->ns) &&
             !text_equal(annotation(object, CONSENT_ANNOTATION), policy))
        obstacle = text_format("it is in another namespace; annotate it with %s=%s",
                               CONSENT_ANNOTATION, policy);
    if (obstacle)
        reason_give(&topic->block, REASON_OWNED, "KafkaTopic %s/%s owns it, and %s", ns,
                    json_text_at(object, "metadata", "name"), obstacle);
    else
        take_config(topic, object);
}

/* Of several KafkaTopics for one topic, Strimzi follows the oldest. */
static bool prevails(const json_t *object, const json_t *other, const Topic *topic) {
    if (!other || has_id_of(object, topic) != has_id_of(other, topic))
        return !other || has_id_of(object, topic);
    return strcmp(json_text_at(object, "metadata", "creationTimestamp") ?: "",
                  json_text_at(other, "metadata", "creationTimestamp") ?: "") < 0;
}

static void mark_topics(const Observer *observer, Facts *facts, const json_t *objects) {
    AUTO_JSON *ours = place_operators(facts, objects);
    AUTO_JSON *owners = json_object();
    json_foreach (object, objects) {
        const Topic *topic = topic_named_by(facts, object);
        AUTO_FREE char *name = operator_of(object);
        if (topic && !json_is_false(json_at(ours, name)) &&
            !text_equal(annotation(object, "strimzi.io/managed"), "false") &&
            prevails(object, json_at(owners, topic->name), topic))
            json_object_set(owners, topic->name, object);
    }
    json_foreach_member (name, object, owners)
        mark_topic(observer, facts_topic(facts, name), object);
}

void strimzi_mark(const Observer *observer, const Strings *namespaces, Facts *facts) {
    const Policy *policy = observer->policy;
    if (!policy->strimzi.detect)
        return;
    AUTO_ERROR(error);
    AUTO_JSON *objects = list_kafka_topics(
        observer, policy->strimzi.namespaces.count ? &policy->strimzi.namespaces : namespaces,
        &error);
    if (objects) {
        mark_topics(observer, facts, objects);
        return;
    }
    vec_foreach (topic, &facts->topics)
        reason_give(&topic->block, REASON_OWNER_UNKNOWN, "Strimzi may own it: %s%s", error.message,
                    error.kind == ERROR_DENIED
                        ? "; grant list on kafkatopics.kafka.strimzi.io, or set "
                          "spec.strimzi.namespaces or spec.strimzi.detect"
                        : "");
}
