#include "controller/plan/plan.h"
#include "common/file.h"
#include "controller/cli/target.h"

#define SNAPSHOT_LIMIT_BYTES ((size_t)512 << 20)

static Snapshot *read_snapshot(const char *path, Error *error) {
    SCOPED(buffer_clear) Buffer content = {0};
    AUTO_ERROR(cause);
    if (!file_read(path, SNAPSHOT_LIMIT_BYTES, &content, &cause)) {
        error_store(error, ERROR_INVALID, "%s", cause.message);
        return NULL;
    }
    AUTO_JSON *json = json_parse(content.data, content.length, error);
    Snapshot *snapshot = json ? snapshot_from_json(json, error) : NULL;
    if (!snapshot)
        error_add_context(error, "%s", path);
    return snapshot;
}

static Snapshot *take_snapshot(Target *target, const Call *call, Error *error) {
    if (call_given(call, "snapshot"))
        return read_snapshot(call_text(call, "snapshot"), error);
    if (!target_connect(target, call, error))
        return NULL;
    return target_observe(target, call_duration_ms(call, "sample"), error);
}

static bool run(Call *call, Error *error) {
    SCOPED(target_clear) Target target = {0};
    if (!target_load(&target, call, error))
        return false;
    AUTO(Snapshot) *snapshot = take_snapshot(&target, call, error);
    if (!snapshot)
        return false;
    AUTO(Plan) *plan = plan_make(target.policy, snapshot);
    AUTO_JSON *json = plan_to_json(plan);
    output_print(call, json);
    vec_foreach (condition, &plan->conditions)
        call->check_failed |= call_bool(call, "check") && condition->status == STATUS_FALSE;
    return true;
}

const Command plan_command = {
    .name = "plan",
    .summary = "Show what a policy would change, why, and what it deletes",
    .description = "It changes nothing.",
    .operands = "[POLICY]",
    .most_operands = 1,
    .examples =
        EXAMPLES({"Try a policy before applying it", "plan -f policy.yaml"},
                 {"In CI, with no cluster", "plan -f policy.yaml --snapshot cluster.json --check"}),
    .options = OPTIONS(
        TARGET_FILE_OPTION(true),
        {"snapshot", .type = OPTION_FILE,
         .help = "Plan from this output of snapshot, and not from the cluster"},
        {"check", .type = OPTION_BOOL, .help = "Exit with 3 if a safety condition would be False"},
        TARGET_SAMPLE_OPTION),
    .shared = {&output_options, &kubernetes_options, &kafka_options},
    .run = run,
};
