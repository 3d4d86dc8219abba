/* One API client, driven by a JSON call on each line of standard input. It answers each with a
 * line:
 * {"result": ...} or {"kind": ..., "error": ...}. Calls are about ConfigMaps. */
#include <stdio.h>

#include "common/signals.h"
#include "k8s/events.h"
#include "k8s/objects.h"

constexpr int DEFAULT_TIMEOUT_MS = 60000;

static const char *const KINDS[] = {
    [ERROR_FAILED] = "failed",     [ERROR_INVALID] = "invalid",
    [ERROR_NOT_FOUND] = "absent",  [ERROR_CONFLICT] = "conflict",
    [ERROR_DENIED] = "denied",     [ERROR_UNSUPPORTED] = "unsupported",
    [ERROR_TIMEOUT] = "timed out", [ERROR_CANCELLED] = "cancelled"};

static bool refuse(void *, Error *error) {
    return error_set(error, ERROR_CANCELLED, "refused by the check");
}

static json_t *run(K8sClient *client, K8sRecorder *recorder, const char *ns, const json_t *call,
                   Deadline deadline, Error *error) {
    const char *verb = json_text_at(call, "verb");
    const json_t *body = json_at(call, "body");
    K8sRef ref = K8S_REF(&K8S_CONFIG_MAPS, ns, json_text_at(call, "name"));
    SCOPED(buffer_clear) Buffer bytes = {0};
    k8s_client_check_writes(client, json_at(call, "refuse_writes") ? refuse : nullptr, nullptr);
    if (text_equal(verb, "get"))
        return k8s_get(client, ref, deadline, error);
    if (text_equal(verb, "create"))
        return k8s_create(client, ref, body, deadline, error);
    if (text_equal(verb, "update"))
        return k8s_update(client, ref, body, deadline, error);
    if (text_equal(verb, "patch"))
        return k8s_merge_patch(client, ref, body, deadline, error);
    if (text_equal(verb, "apply"))
        return k8s_apply(client, ref, body, "driver", json_at(call, "force"), deadline, error);
    if (text_equal(verb, "delete"))
        return k8s_delete(client, ref, deadline, error) ? json_true() : nullptr;
    if (text_equal(verb, "list"))
        return k8s_list(client, ref,
                        (K8sFilter){json_text_at(call, "labels"), json_text_at(call, "fields")},
                        deadline, error);
    if (text_equal(verb, "event")) {
        K8sEvent event = {.warning = true,
                          .reason = json_text_at(call, "reason"),
                          .note = json_text_at(call, "note")};
        k8s_record(recorder, body, event, deadline);
        return json_true();
    }
    bool read = text_equal(verb, "secret")
                    ? k8s_read_secret(client, ns, ref.name, json_text_at(call, "key"), deadline,
                                      &bytes, error)
                    : k8s_request(client, &(K8sRequest){.path = json_text_at(call, "path")},
                                  deadline, &bytes, error);
    return read ? json_text(bytes.data) : nullptr;
}

int main(void) {
    const Flag *stop = signals_catch();
    AUTO_ERROR(error);
    AUTO(K8sConfig) *config = k8s_config_load(nullptr, nullptr, &error);
    if (!config) {
        (void)fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    AUTO(K8sClient) *client = k8s_client_new(config);
    AUTO(K8sRecorder) *recorder = k8s_recorder_new(client, "kafkaretention.io/driver");
    AUTO_FREE char *line = nullptr;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
        AUTO_JSON *call = json_parse(line, strlen(line), nullptr);
        int64_t timeout_ms = json_integer_or(json_at(call, "timeout_ms"), DEFAULT_TIMEOUT_MS);
        json_t *result = run(client, recorder, k8s_config_namespace(config), call,
                             deadline_after(timeout_ms, stop), &error);
        AUTO_JSON *answer = result ? json_pack("{s:o}", "result", result)
                                   : json_pack("{s:s,s:o}", "kind", KINDS[error.kind], "error",
                                               json_text(error.message));
        AUTO_FREE char *printed = json_print(answer);
        if (puts(printed) < 0 || fflush(stdout))
            return 1;
    }
    return 0;
}
