#include "common/yaml.h"
#include "controller/cli/commands/installers.h"
#include "controller/cli/options/shared_options.h"
#include "controller/cli/screens/layout.h"
#include "controller/cli/screens/output.h"
#include "controller/model/policy/policy.h"

constexpr int COMMENT_COLUMNS = 78;

static json_t *make_policy(const Call *call, const Installation *installation, const char *ns) {
    return json_pack("{s:s,s:s,s:{s:s,s:s},s:{s:b,s:O,s:{s:O,s:s},s:[{s:[s]}]}}", "apiVersion",
                     POLICY_API_VERSION, "kind", POLICY_KIND, "metadata", "name",
                     installation->name, "namespace", ns, "spec", "dryRun", true, "kafka",
                     installation->kafka, "storage", "claims", installation->sources, "whenFull",
                     call_text(call, "when-full"), "topics", "match", "*");
}

static void print_comment(const char *text) {
    AUTO_FREE char *printable = text_printable(text);
    SCOPED(strings_clear) Strings lines = layout_wrap(printable, COMMENT_COLUMNS, false);
    vec_foreach (line, &lines)
        printf("# %s\n", *line);
}

static void print_commented(const Call *call, const Installation *installation,
                            const json_t *policy) {
    AUTO_FREE char *title =
        text_format("For the cluster %s, from %s. Under dryRun it changes nothing; `%s doctor -f "
                    "FILE` checks it, and `plan -f FILE` shows what it would do.",
                    installation->name, installation->installer_name, call->program);
    print_comment(title);
    if (!call_given(call, "when-full")) {
        puts("#");
        print_comment("Choose whenFull before you turn dryRun off. When unread records no longer "
                      "fit, KeepUnread lets the disk fill, and DropUnread deletes the oldest.");
    }
    vec_foreach (note, &installation->notes) {
        puts("#");
        print_comment(*note);
    }
    AUTO_FREE char *yaml = yaml_print(policy);
    printf("%s", yaml);
}

static bool run(Call *call, Error *error) {
    AUTO(K8sConfig) *config = call_k8s_config(call, error);
    if (!config)
        return false;
    AUTO(K8sClient) *client = k8s_client_new(config);
    const char *ns = call_namespace(call, config);
    SCOPED(installations_clear) Installations found = {0};
    if (!installations_find(client, ns, deadline_after(MINUTE_MS, nullptr), &found, error))
        return false;
    AUTO_JSON *list = json_pack("{s:s,s:s,s:[]}", "apiVersion", "v1", "kind", "List", "items");
    json_t *items = json_at(list, "items");
    vec_foreach (installation, &found)
        json_array_append_new(items, make_policy(call, installation, ns));
    if (text_equal(call_text(call, "output"), "json")) {
        output_print(call, found.count == 1 ? json_array_get(items, 0) : list);
        return true;
    }
    json_foreach (policy, items) {
        printf("%s", policy_index ? "---\n" : "");
        print_commented(call, &found.items[policy_index], policy);
    }
    return true;
}

const Command init_command = {
    .name = "init",
    .summary = "Print a first policy for the Kafka in a namespace",
    .description =
        "It knows Strimzi, Bitnami's chart, Confluent's operator and chart, Koperator, Redpanda "
        "and a plain StatefulSet by their claims. The policy has dryRun: true.",
    .examples = EXAMPLES({"Start from what is installed", "init -n kafka > policy.yaml"}),
    .options = OPTIONS({"when-full", .type = OPTION_CHOICE, .fallback = "KeepUnread",
                        .choices = CHOICES("KeepUnread", "DropUnread"),
                        .help = "What gives when unread records no longer fit"},
                       {"output", 'o', OPTION_CHOICE, "FORMAT", "The format", .fallback = "yaml",
                        .choices = CHOICES("yaml", "json")}),
    .shared = {&kubernetes_options},
    .run = run,
};
