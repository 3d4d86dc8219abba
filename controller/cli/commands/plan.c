#include "controller/cli/screens/plan.h"
#include "controller/cli/commands/target.h"
#include "controller/cli/commands/what_if.h"
#include "controller/cli/screens/output.h"
#include "controller/plan/plan_write.h"

static bool suppose(const Call *call, Target *target, Error *error) {
    Snapshot *snapshot = &target->pass.snapshot;
    if (call_given(call, "capacity") || call_given(call, "add-partitions"))
        pass_drop_plan(&target->pass);
    vec_foreach (pair, call_list(call, "add-partitions"))
        if (!what_if_partitions(snapshot, *pair, error))
            return false;
    return !call_given(call, "capacity") ||
           what_if_capacity(target->policy, snapshot, call_bytes(call, "capacity"), error);
}

static void print_suppositions(const Call *call, const Terminal *terminal) {
    if (call_given(call, "capacity"))
        terminal_line(terminal, STYLE_WARN,
                      "If every volume had %s:", QUANTITY_TEXT(call_bytes(call, "capacity")));
    vec_foreach (pair, call_list(call, "add-partitions"))
        terminal_line(terminal, STYLE_WARN,
                      "If %.*s had %s more partitions:", (int)strcspn(*pair, "="), *pair,
                      strchr(*pair, '=') + 1);
    if (call_given(call, "capacity") || call_given(call, "add-partitions"))
        terminal_end_line(terminal);
}

/* With its defaults, and in one order however the file was written. */
static json_t *canonical_spec(const Policy *policy) {
    AUTO_FREE char *text = json_dumps(json_at(policy->object, "spec"), JSON_SORT_KEYS);
    return json_parse(text, strlen(text), nullptr);
}

static json_t *topic_item(const void *context, size_t index) {
    const Plan *plan = context;
    const TopicPlan *topic = &plan->topics.items[index];
    json_t *json = topic_plan_to_json(plan, topic);
    json_put_known(json, "historyAfterMs", what_if_history_ms(plan, topic));
    return json;
}

static json_t *lag_item(const void *plan, size_t index) {
    return lag_to_json(&((const Plan *)plan)->lags.items[index]);
}

static json_t *offset_item(const void *plan, size_t index) {
    return offset_action_to_json(plan, index);
}

static void print_structured(const Call *call, const Plan *plan) {
    AUTO_JSON *json = plan_outline_to_json(plan);
    json_foreach (volume, json_at(json, "volumes"))
        json_put_known(volume, "allRetentionBytes",
                       what_if_all_retention_bytes(plan, &plan->volumes.items[volume_index]));
    json_object_set_new(json, "spec", canonical_spec(plan->policy));
    const LongList lists[] = {{"topics", plan->topics.count, topic_item},
                              {"lags", plan->lags.count, lag_item},
                              {"offsets", plan->actions.count, offset_item},
                              {0}};
    output_print_long(call, json, lists, plan);
}

static bool run(Call *call, Error *error) {
    SCOPED(target_clear) Target target = {0};
    if (!target_snapshot(&target, call, error) || !suppose(call, &target, error))
        return false;
    progress_show("Planning %zu topics", target.pass.snapshot.facts->topics.count);
    const Plan *plan = target_plan(&target);
    progress_clear();
    if (output_is_structured(call)) {
        print_structured(call, plan);
    } else {
        Terminal terminal = terminal_open(stdout);
        print_suppositions(call, &terminal);
        plan_screen_print(&terminal, plan);
    }
    bool unsafe = plan_is_in_doubt(plan);
    vec_foreach (condition, &plan->conditions)
        unsafe |= condition->status == STATUS_FALSE;
    call->check_failed = unsafe && call_bool(call, "check");
    return true;
}

const Command plan_command = {
    .name = "plan",
    .summary = "Show what a policy would change, why, and what it deletes",
    .description = "It runs the controller's planner, and changes nothing. Without -f it takes the "
                   "policy that is applied. The Kafka flags win over the policy's connection.",
    .examples =
        EXAMPLES({"Try a policy before applying it", "plan -f policy.yaml"},
                 {"In CI, with no cluster", "plan -f policy.yaml --snapshot cluster.json --check"},
                 {"See what larger disks would give", "plan -f policy.yaml --capacity 500Gi"}),
    .options = OPTIONS(
        TARGET_OPTIONS, TARGET_SNAPSHOT_OPTION,
        {"check", .type = OPTION_BOOL,
         .help = "Exit with 3 if unsafe, or if the snapshot cannot tell"},
        {"capacity", .type = OPTION_SIZE, .help = "Suppose that every volume has this size"},
        {"add-partitions", .type = OPTION_LIST, .placeholder = "TOPIC=N",
         .help = "Suppose that a topic has this many more partitions"},
        TARGET_SAMPLE_OPTION),
    .shared = {&output_options, &kubernetes_options, &kafka_options},
    .run = run,
};
