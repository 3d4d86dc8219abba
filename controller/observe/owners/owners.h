/* Who else has a say in a cluster: other policies, Strimzi, and people who paused us. This also
 * gives the snapshot what we found before our first write, and the brokers' defaults. It reads
 * Kafka and Kubernetes, and writes to neither. */
#pragma once

#include "controller/observe/owners/other_originals.h"

typedef struct {
    const json_t *policies;    /* all that can be seen; may include the observer's own */
    const Strings *namespaces; /* where they were looked for; none means all */
    const State *state;        /* the observer's policy's */
    OtherOriginals *other_originals;
} Surroundings;

/* Call it after observe_cluster and before observe_answers. Where it cannot tell whether Strimzi
 * owns a topic, it blocks the topic and does not fail. */
[[nodiscard]] bool owners_observe(const Observer *observer, const Surroundings *surroundings,
                                  Snapshot *snapshot, Error *error);
/* The same, for a command: it lists the policies and loads the state itself, in every namespace if
 * the user may and otherwise in the observer's. A policy from a file has the age and the pauses of
 * its namesake in the cluster. With no `observer->k8s`, only Kafka is read. */
[[nodiscard]] bool owners_observe_once(const Observer *observer, Snapshot *snapshot, Error *error);
/* The same with a state that is loaded already, and with no regard for a namesake. */
[[nodiscard]] bool owners_observe_as_given(const Observer *observer, const State *state,
                                           Snapshot *snapshot, Error *error);
