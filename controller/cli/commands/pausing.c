#include "controller/cli/commands/pausing.h"

#include "controller/model/policy/policy.h"
#include "controller/observe/owners/pauses.h"
#include "controller/state/ledger/ledger.h"

constexpr int64_t REQUEST_LIMIT_MS = 30 * SECOND_MS;
constexpr int FIRST_POLL_MS = 10;
constexpr int LONGEST_POLL_MS = 100;
/* The controller's status writes get in between. */
constexpr int MOST_ATTEMPTS = 8;
/* An object's annotations hold 256 KiB. */
constexpr int MOST_PAUSED_TOPICS = 500;

bool pausing_topic(const Call *call, const char **topic, Error *error) {
    *topic = call_operand(call, 0);
    return !*topic || topic_name_is_valid(*topic) ||
           error_set(error, ERROR_INVALID,
                     "\"%.249s\" is not a topic's name; give one topic, or none for all", *topic);
}

static const char *keep_release(const char *before, const char *end) {
    return end && text_equal(before, PAUSE_RELEASED) ? PAUSE_RELEASED : end;
}

static json_t *annotations_for(const json_t *policy, const char *topic, const char *end,
                               Error *error) {
    int64_t now_ms = clock_wall_ms();
    AUTO_JSON *before = pauses_of_topics(policy);
    AUTO_JSON *topics = json_object();
    json_foreach_member (name, value, before)
        if (!text_equal(name, topic) && !pause_is_over(json_string_value(value), now_ms))
            json_object_set(topics, name, value);
    if (topic && end) {
        if (json_object_size(topics) >= MOST_PAUSED_TOPICS) {
            error_store(error, ERROR_INVALID,
                        "%d topics are paused or released, which is the limit; use excludeTopics",
                        MOST_PAUSED_TOPICS);
            return nullptr;
        }
        json_object_set_new(topics, topic,
                            json_text(keep_release(json_text_at(before, topic), end)));
    }
    const char *whole = json_text_at(policy, "metadata", "annotations", PAUSE_ANNOTATION);
    AUTO_FREE char *now = clock_format(now_ms, 3);
    return json_pack("{s:s?,s:o,s:s}", PAUSE_ANNOTATION, topic ? whole : keep_release(whole, end),
                     TOPIC_PAUSES_ANNOTATION, pauses_to_annotation(topics), REQUESTED_AT_ANNOTATION,
                     now);
}

static json_t *try_to_set(K8sClient *client, K8sRef ref, const char *topic, const char *end,
                          Error *error) {
    Deadline deadline = deadline_after(REQUEST_LIMIT_MS, nullptr);
    AUTO_JSON *policy = k8s_get(client, ref, deadline, error);
    json_t *annotations = policy ? annotations_for(policy, topic, end, error) : nullptr;
    if (!annotations)
        return nullptr;
    AUTO_JSON *patch =
        json_pack("{s:{s:O,s:o}}", "metadata", "resourceVersion",
                  json_at(policy, "metadata", "resourceVersion"), "annotations", annotations);
    return k8s_merge_patch(client, ref, patch, deadline, error);
}

json_t *pausing_set(K8sClient *client, K8sRef policy, const char *topic, const char *end,
                    Error *error) {
    for (int attempts = 1;; attempts++) {
        AUTO_ERROR(cause);
        json_t *stored = try_to_set(client, policy, topic, end, &cause);
        if (stored)
            return stored;
        if (cause.kind != ERROR_CONFLICT || attempts == MOST_ATTEMPTS) {
            error_store(error, cause.kind, "policy %s: %s", policy.name, cause.message);
            return nullptr;
        }
    }
}

bool pausing_await(K8sClient *client, const json_t *paused, Deadline deadline) {
    const json_t *metadata = json_at(paused, "metadata");
    K8sRef ref =
        K8S_REF(&POLICIES, json_text_at(metadata, "namespace"), json_text_at(metadata, "name"));
    int looks = 0;
    do {
        AUTO_JSON *policy =
            k8s_get(client, ref, deadline_after(REQUEST_LIMIT_MS, nullptr), nullptr);
        bool at_rest = json_is_true(json_at(policy, "spec", "suspend")) &&
                       json_equal(json_at(policy, "status", "observedGeneration"),
                                  json_at(policy, "metadata", "generation"));
        if (at_rest || json_equal(json_at(policy, "status", "lastHandledReconcileAt"),
                                  json_at(metadata, "annotations", REQUESTED_AT_ANNOTATION)))
            return true;
    } while (deadline_sleep(deadline, backoff_ms(++looks, FIRST_POLL_MS, LONGEST_POLL_MS)));
    return false;
}
