#include "controller/cli/target.h"

static bool run(Call *call, Error *error) {
    SCOPED(target_clear) Target target = {0};
    AUTO(Snapshot) *snapshot = target_snapshot(&target, call, error);
    if (!snapshot)
        return false;
    AUTO_JSON *json = snapshot_to_json(snapshot);
    output_print(call, json);
    return true;
}

const Command snapshot_command = {
    .name = "snapshot",
    .summary = "Print all that plan reads from a cluster",
    .description =
        "A snapshot holds names, settings, sizes and offsets, and no secrets or records. "
        "With one, plan needs no cluster. It changes nothing.",
    .examples = EXAMPLES({"Save the cluster's state, to plan against later",
                          "snapshot -f policy.yaml > cluster.json"}),
    .options = OPTIONS(TARGET_OPTIONS, TARGET_SAMPLE_OPTION,
                       {"output", 'o', OPTION_CHOICE, "FORMAT", "The format", .fallback = "json",
                        .choices = CHOICES("json", "yaml")}),
    .shared = {&kubernetes_options, &kafka_options},
    .run = run,
};
