#include "controller/apply/session.h"

Session session_open(K8sConfig *config) {
    K8sClient *k8s = k8s_client_new(config);
    return (Session){k8s, .recorder = k8s_recorder_new(k8s, "kafkaretention.io/controller")};
}

void session_forget_cluster(Session *session) {
    kafka_free(TAKE(session->kafka));
    snapshot_free(TAKE(session->last));
    writes_clear(&session->writes);
    other_originals_clear(&session->other_originals);
}

void session_clear(Session *session) {
    session_forget_cluster(session);
    state_free(session->state);
    k8s_recorder_free(session->recorder);
    k8s_client_free(session->k8s);
    json_decref(session->annotations);
    json_decref(session->reported);
    free(session->requested_at);
    free(session->report_request);
}
