/* Who else has a say in a cluster: other policies, Strimzi, and people who paused us. This also
 * gives the facts what our own state holds, and the brokers' defaults. It writes nothing. */
#pragma once

#include "controller/observe/owners/other_originals.h"

typedef struct {
    const json_t *policies;    /* all that can be seen; may include the observer's own */
    const Strings *namespaces; /* where they were looked for; none means all */
    const State *state;        /* the observer's policy's */
    OtherOriginals *other_originals;
    const json_t *object; /* the policy, with the metadata that the cluster has for it */
} Surroundings;

/* Completes the facts of observe_cluster. Where it cannot tell whether Strimzi owns a topic, it
 * blocks the topic and does not fail. */
[[nodiscard]] bool owners_observe(const Observer *observer, const Surroundings *surroundings,
                                  Facts *facts, Error *error);
/* The same for a command: it lists the policies itself, in every namespace if the user may and
 * otherwise in the observer's. With `as_if_applied`, a policy from a file has the age and the
 * pauses of its namesake in the cluster. With no state, only Kafka is read. */
[[nodiscard]] bool owners_observe_once(const Observer *observer, const State *state,
                                       bool as_if_applied, Facts *facts, Error *error);
