/* The `controller` command with scripted passes in place of real ones, so that the frame can be
 * tested without Kafka. The host of the policy's first bootstrap server is the script:
 *
 *     done, later, retry, terminal   end with that outcome
 *     stuck                          waits to be cancelled
 *     gated                          ignores cancelling until the file $GATE exists, then writes
 *     large                          publishes 100,000 samples
 */
#include <unistd.h>

#include "common/log.h"
#include "controller/cli/commands/cli.h"
#include "controller/runtime/reconciler.h"
#include "k8s/objects.h"

constexpr int PAUSE_MS = 50;
constexpr int LARGE_SAMPLES = 100000;

extern const Command controller_command;

static const Metric GENERATION = {"test_generation", METRIC_GAUGE, "The generation last seen."};
static const Metric FILLER = {"test_filler", METRIC_GAUGE, "One of many."};

struct Reconciler {
    ReconcilerOptions options;
    K8sClient *client;
};

Reconciler *reconciler_new(const ReconcilerOptions *options) {
    Reconciler *reconciler = NEW(Reconciler);
    reconciler->options = *options;
    reconciler->client = k8s_client_new(options->config);
    k8s_client_check_writes(reconciler->client, options->may_write, options->context);
    return reconciler;
}

void reconciler_free(Reconciler *reconciler) {
    k8s_client_free(reconciler->client);
    free(reconciler);
}

static void write_after_gate(Reconciler *reconciler, const char *ns) {
    const char *gate = getenv("GATE");
    while (gate && access(gate, F_OK))
        deadline_sleep(deadline_never(nullptr), PAUSE_MS);
    AUTO_JSON *map = json_pack("{s:{s:s,s:{s:o}}}", "metadata", "generateName", "written-",
                               "labels", "writer", json_textf("%d", getpid()));
    AUTO_ERROR(error);
    AUTO_JSON *created = k8s_create(reconciler->client, K8S_REF(&K8S_CONFIG_MAPS, ns, nullptr), map,
                                    deadline_never(nullptr), &error);
    log_info(created ? "written" : "not written", LOG_CAUSE(&error));
}

Outcome reconciler_pass(Reconciler *reconciler, const json_t *object, const Flag *cancel,
                        Metrics *metrics, Error *error) {
    const char *script =
        json_string_value(json_array_get(json_at(object, "spec", "kafka", "bootstrapServers"), 0));
    json_int_t generation = json_integer_value(json_at(object, "metadata", "generation"));
    AUTO_JSON *policies = reconciler->options.list_policies(reconciler->options.context);
    log_info("pass", LOG_TEXT("uid", json_text_at(object, "metadata", "uid")),
             LOG_TEXT("version", json_text_at(object, "metadata", "resourceVersion")),
             LOG_NUMBER("generation", generation), LOG_NUMBER("known", json_array_size(policies)));
    metrics_add(metrics, &GENERATION, (double)generation);

    if (text_starts_with(script, "stuck"))
        deadline_wait(deadline_never(cancel), nullptr);
    if (text_starts_with(script, "gated"))
        write_after_gate(reconciler, json_text_at(object, "metadata", "namespace"));
    for (int i = 0; text_starts_with(script, "large") && i < LARGE_SAMPLES; i++) {
        AUTO_FREE char *label = text_format("%060d", i);
        metrics_add(metrics, &FILLER, i, "number", label);
    }
    if (text_starts_with(script, "retry") || text_starts_with(script, "terminal"))
        error_store(error, ERROR_FAILED, "as scripted");
    if (text_starts_with(script, "terminal"))
        return (Outcome){OUTCOME_TERMINAL, 0};
    if (text_starts_with(script, "retry") || !deadline_check(deadline_never(cancel), error))
        return (Outcome){OUTCOME_RETRY, PAUSE_MS};
    return (Outcome){text_starts_with(script, "later") ? OUTCOME_LATER : OUTCOME_DONE, PAUSE_MS};
}

void reconciler_look(Reconciler *, const json_t *object, const Flag *cancel) {
    log_info("look", LOG_TEXT("version", json_text_at(object, "metadata", "resourceVersion")));
    if (json_at(object, "metadata", "annotations", "example.com/stuck-look"))
        deadline_wait(deadline_never(cancel), nullptr);
}

int main(int, char **words) {
    return (int)cli_run((const Command *const[]){&controller_command, nullptr},
                        (const char *const *)words);
}

int64_t reconciler_watch_due_ms(const Reconciler *) {
    return INT64_MAX;
}

bool reconciler_watch(Reconciler *, Deadline) {
    return false;
}
