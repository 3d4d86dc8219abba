#include "controller/cli/output.h"
#include "controller/cli/target.h"

static json_t *topic_item(const void *context, size_t index) {
    const Snapshot *snapshot = context;
    return snapshot_topic_to_json(snapshot, &snapshot->topics.items[index]);
}

static json_t *group_item(const void *context, size_t index) {
    const Snapshot *snapshot = context;
    return snapshot_group_to_json(snapshot, &snapshot->groups.items[index]);
}

static bool run(Call *call, Error *error) {
    SCOPED(target_clear) Target target = {0};
    AUTO(Snapshot) *snapshot = target_snapshot(&target, call, error);
    if (!snapshot)
        return false;
    AUTO_JSON *json = snapshot_outline_to_json(snapshot);
    const LongList lists[] = {{"topics", snapshot->topics.count, topic_item},
                              {"groups", snapshot->groups.count, group_item},
                              {0}};
    output_print_long(call, json, lists, snapshot);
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
