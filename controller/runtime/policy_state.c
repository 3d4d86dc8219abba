#include "controller/runtime/policy_state.h"

#include "common/log.h"
#include "controller/report/losses.h"
#include "controller/state/originals.h"

/* A pass makes its other unsaved changes again, but it may not see a loss twice. */
static bool refresh(State *state, K8sClient *client, Deadline deadline, Error *error) {
    AUTO_JSON *losses =
        state_is_saved(state) ? nullptr : json_deep_copy(state_section(state, LOSSES_SECTION));
    if (!state_refresh(state, client, deadline, error))
        return false;
    json_foreach_member (key, loss, losses)
        state_put(state, LOSSES_SECTION, key, json_incref(loss));
    return true;
}

bool policy_state_load(Reporter *reporter, Error *error) {
    const json_t *metadata = json_at(reporter->object, "metadata");
    if (!reporter->state)
        reporter->state = state_load(reporter->k8s, json_text_at(metadata, "namespace"),
                                     json_text_at(metadata, "name"), reporter->deadline, error);
    else if (!refresh(reporter->state, reporter->k8s, reporter->deadline, error))
        return false;
    State *state = reporter->state;
    if (!state)
        return false;
    if (reporter->status.originals)
        state_expect(state);
    if (state_is_saved(state) || state_has_gaps(state))
        return true;
    /* At once, since Kafka may be away. The save before the first write reports a failure. */
    AUTO_ERROR(cause);
    if (state_save(state, reporter->k8s, reporter->deadline, &cause))
        log_info("wrote the state again from memory");
    else if (cause.kind != ERROR_CANCELLED)
        log_warn("could not write the state again", LOG_CAUSE(&cause));
    return true;
}

bool policy_state_save_originals(Reporter *reporter, const Plan *plan, Error *error) {
    State *state = reporter->state;
    if (state_has_gaps(state))
        originals_note_lost(state, plan->policy, plan->facts);
    if (state_has_gaps(state) && originals_standing(state) == ORIGINALS_LOST) {
        log_warn("state ConfigMaps were deleted or emptied, and original settings are lost");
        reporter_event(reporter, true, "OriginalsLost",
                       "state ConfigMaps were deleted or emptied, so some settings cannot be put "
                       "back. Restore them from a backup; `kafka-retention release --dry-run` "
                       "names the topics");
    }
    originals_update(state, plan);
    originals_note_policy(state, plan->policy);
    return state_save(state, reporter->k8s, reporter->deadline, error);
}
