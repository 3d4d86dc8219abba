#include "controller/reconcile/pass.h"

bool pass_save_state(Pass *pass, Error *error) {
    Reconciler *reconciler = pass->reconciler;
    if (state_save(reconciler->state, reconciler->k8s, pass->deadline, error))
        return true;
    state_free(TAKE(reconciler->state));
    return false;
}

void pass_event(const Pass *pass, bool warning, const char *reason, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *note = text_vformat(format, arguments);
    va_end(arguments);
    k8s_record(pass->reconciler->recorder, pass->object,
               (K8sEvent){warning, reason, "Reconcile", note}, pass->deadline);
}
