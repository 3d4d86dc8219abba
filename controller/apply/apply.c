#include "controller/apply/apply.h"

static Apply *const APPLY[ACTION_KINDS] = {
    [ACTION_TRIM] = apply_trims,
    [ACTION_BROKER_DEFAULT] = apply_broker_defaults,
    [ACTION_SETTINGS] = apply_settings,
    [ACTION_KAFKA_TOPIC] = apply_kafka_topics,
    [ACTION_RESTORE_OFFSET] = apply_restores,
    [ACTION_EXTEND_OFFSET] = apply_extensions,
    [ACTION_PROBE] = apply_probe,
    [ACTION_SAVE_LEDGER] = apply_ledger_saves,
    [ACTION_REMOVE_LEDGER] = apply_ledger_removals,
};

Results apply_actions(const Applier *applier) {
    Results results = {};
    vec_foreach (action, &applier->plan->actions)
        if (!action->waits)
            vec_push(&results, {.action = action});
    for (ActionKind kind = 0; kind < ACTION_KINDS; kind++) {
        Results part = results_of_kind(&results, kind);
        if (part.count)
            APPLY[kind](applier, &part);
        int64_t now_ms = clock_wall_ms();
        vec_foreach (result, &part)
            result->time_ms = now_ms;
    }
    return results;
}
