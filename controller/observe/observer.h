/* What every reader of a cluster is given. All of it is borrowed. */
#pragma once

#include "controller/kafka/client/kafka.h"
#include "controller/model/plan.h"
#include "k8s/client.h"

typedef struct {
    const Policy *policy;
    Kafka *kafka;
    K8sClient *k8s; /* may be null if the policy has no claims */
    const char *ns;
    Deadline deadline;
    bool thorough; /* for a plan that people read, or a snapshot to try other policies on */
} Observer;
