#include "controller/apply/pass.h"

#include "common/log.h"
#include "controller/state/originals.h"

#define LOSSES_SECTION "losses"

/* A pass makes its other unsaved changes again, but it may not see a loss twice. */
static bool refresh_state(State *state, K8sClient *client, Deadline deadline, Error *error) {
    AUTO_JSON *losses =
        state_is_saved(state) ? nullptr : json_deep_copy(state_section(state, LOSSES_SECTION));
    if (!state_refresh(state, client, deadline, error))
        return false;
    json_foreach_member (key, loss, losses)
        state_put(state, LOSSES_SECTION, key, json_incref(loss));
    return true;
}

bool pass_load_state(Pass *pass, Error *error) {
    Session *session = pass->session;
    const json_t *metadata = json_at(pass->object, "metadata");
    if (!session->state)
        session->state = state_load(session->k8s, json_text_at(metadata, "namespace"),
                                    json_text_at(metadata, "name"), pass->deadline, error);
    else if (!refresh_state(session->state, session->k8s, pass->deadline, error))
        return false;
    State *state = session->state;
    if (!state)
        return false;
    originals_expect(state, status_current(pass));
    if (state_is_saved(state) || state_has_gaps(state))
        return true;
    /* At once, since Kafka may be away. The save before the first write reports a failure. */
    AUTO_ERROR(cause);
    if (state_save(state, session->k8s, pass->deadline, &cause))
        log_info("wrote the state again from memory");
    else if (cause.kind != ERROR_CANCELLED)
        log_warn("could not write the state again", LOG_CAUSE(&cause));
    return true;
}

void pass_note_lost_originals(Pass *pass) {
    State *state = pass->session->state;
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
    Session *session = pass->session;
    pass->save_failed = !state_save(session->state, session->k8s, pass->deadline, error);
    return !pass->save_failed;
}

void pass_event(const Pass *pass, bool warning, const char *reason, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *note = text_vformat(format, arguments);
    va_end(arguments);
    k8s_record(pass->session->recorder, pass->object,
               (K8sEvent){warning, reason, "Reconcile", note}, pass->deadline);
}

const json_t *status_current(const Pass *pass) {
    return json_at(pass->session->reported ?: pass->object, "status");
}

const char *topic_state_name(TopicState state) {
    static const char *const names[] = {"Failed", "Held", "Pending", "Applied", "LeftAlone"};
    return names[state];
}

TopicState pass_topic_state(const Pass *pass, const TopicPlan *topic) {
    const TopicResult *result = pass_result(pass, topic);
    if (result->error.kind || (topic->topic->error && topic->rule) ||
        topic->held.code == REASON_OWNER_UNKNOWN)
        return TOPIC_FAILED;
    if (topic->held.code)
        return TOPIC_HELD;
    if (result->unconfirmed || (topic->dry_run && (topic_plan_sets(topic) || topic->trims.count)))
        return TOPIC_PENDING;
    return topic->rule ? TOPIC_APPLIED : TOPIC_LEFT_ALONE;
}
