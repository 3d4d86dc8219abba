#include "controller/reconcile/pass.h"

#include "common/log.h"
#include "controller/observe/originals.h"
#include "controller/reconcile/status.h"

#define LOSSES_SECTION "losses"

/* A pass makes its other unsaved changes again, but it may not see a loss twice. */
static bool refresh_state(State *state, K8sClient *client, Deadline deadline, Error *error) {
    AUTO_JSON *losses =
        state_is_saved(state) ? NULL : json_deep_copy(state_section(state, LOSSES_SECTION));
    if (!state_refresh(state, client, deadline, error))
        return false;
    json_foreach_member (key, loss, losses)
        state_put(state, LOSSES_SECTION, key, json_incref(loss));
    return true;
}

bool pass_load_state(Pass *pass, Error *error) {
    Reconciler *reconciler = pass->reconciler;
    const json_t *metadata = json_at(pass->object, "metadata");
    if (!reconciler->state)
        reconciler->state = state_load(reconciler->k8s, json_text_at(metadata, "namespace"),
                                       json_text_at(metadata, "name"), pass->deadline, error);
    else if (!refresh_state(reconciler->state, reconciler->k8s, pass->deadline, error))
        return false;
    State *state = reconciler->state;
    if (!state)
        return false;
    originals_expect(state, status_current(pass));
    if (state_is_saved(state) || state_has_gaps(state))
        return true;
    /* At once, since Kafka may be away. The save before the first write reports a failure. */
    AUTO_ERROR(cause);
    if (state_save(state, reconciler->k8s, pass->deadline, &cause))
        log_info("wrote the state again from memory");
    else if (cause.kind != ERROR_CANCELLED)
        log_warn("could not write the state again", LOG_CAUSE(&cause));
    return true;
}

void pass_note_lost_originals(Pass *pass) {
    State *state = pass->reconciler->state;
    if (!state_has_gaps(state))
        return;
    originals_note_lost(state, pass->policy, pass->snapshot);
    if (!text_equal(originals_standing(state), ORIGINALS_LOST))
        return;
    log_warn("state ConfigMaps were deleted or emptied, and original settings are lost");
    pass_event(pass, true, "OriginalsLost",
               "state ConfigMaps were deleted or emptied, so some settings cannot be put back. "
               "Restore them from a backup; `kafka-retention release --dry-run` names the topics");
}

bool pass_save_state(Pass *pass, Error *error) {
    Reconciler *reconciler = pass->reconciler;
    pass->save_failed = !state_save(reconciler->state, reconciler->k8s, pass->deadline, error);
    return !pass->save_failed;
}

void pass_event(const Pass *pass, bool warning, const char *reason, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *note = text_vformat(format, arguments);
    va_end(arguments);
    k8s_record(pass->reconciler->recorder, pass->object,
               (K8sEvent){warning, reason, "Reconcile", note}, pass->deadline);
}
