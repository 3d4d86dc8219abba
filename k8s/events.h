/* Events, as `kubectl describe` shows them. A recorder belongs to one thread. */
#pragma once

#include "k8s/client.h"

constexpr int K8S_EVENT_NOTE_LIMIT_BYTES = 1024;

typedef struct {
    bool warning;
    const char *reason; /* UpperCamelCase */
    const char *action; /* what was being done, in UpperCamelCase; null repeats the reason */
    const char *note;   /* for people; cut to the limit */
} K8sEvent;

typedef struct K8sRecorder K8sRecorder;

/* Borrows the client. `controller` is the reporter's name, such as "kafkaretention.io/sidecar". */
K8sRecorder *k8s_recorder_new(K8sClient *client, const char *controller);
void k8s_recorder_free(K8sRecorder *recorder);
DEFINE_AUTO(K8sRecorder, k8s_recorder_free)

/* Records an event about an object, of which it reads apiVersion, kind and metadata. A repeat
 * counts up the first one's series, and is written once a minute at most. Each reason has a burst
 * of 25 writes, and then one a minute. It takes 5 s at most, and a failure is only logged. */
void k8s_record(K8sRecorder *recorder, const json_t *regarding, K8sEvent event, Deadline deadline);
