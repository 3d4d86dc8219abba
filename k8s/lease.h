/* Leader election on a Lease, in a thread of its own. It works beside client-go's. */
#pragma once

#include "k8s/config.h"
#include "k8s/election.h"

typedef struct {
    const char *ns, *name;
    LeaseTiming timing;
    /* Called on the lease's thread when leadership starts or ends. It must not block. */
    void (*changed)(void *context, bool leading);
    void *context;
} K8sLeaseOptions;

typedef struct K8sLease K8sLease;

/* Borrows the config and the options' strings. */
K8sLease *k8s_lease_start(K8sConfig *config, const K8sLeaseOptions *options);
/* Hands a held lease back, so that a standby need not wait, and frees it. Stop writing first. */
void k8s_lease_stop(K8sLease *lease);
DEFINE_AUTO(K8sLease, k8s_lease_stop)

/* Whether a write may start now, from any thread. It reads the clock itself, so it turns false well
 * before the lease can lapse, even if the whole process was frozen. */
bool k8s_lease_held(K8sLease *lease);
