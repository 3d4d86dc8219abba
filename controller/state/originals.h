/* Each topic's settings, and the brokers' defaults, before our first write. They are kept in the
 * state under the cluster's id, and pass from policy to policy with the right to set them. */
#pragma once

#include "controller/model/plan.h"
#include "controller/model/status.h"
#include "controller/state/state.h"

/* A holding has an entry for each topic, and this one. No topic can have its name. */
#define ORIGINALS_OF_DEFAULTS "(brokers)"

/* The state's own holding, borrowed until it changes. */
const json_t *originals_own(const State *state, const char *cluster_id);
/* Gives the topics and defaults their originals. A re-created topic has none. */
void originals_recall(const State *state, Facts *facts);
/* Adds those of the keys that the plan is about to write for the first time, and drops those of
 * keys that are back as they were and of topics that are gone. Save the state before writing to
 * Kafka. */
void originals_update(State *state, const Plan *plan);
/* Whether the state itself has any of that topic's. */
bool originals_have_topic(const State *state, const char *cluster_id, const Topic *topic);
/* Whether any default of that cluster has an original. */
bool originals_have_defaults(const State *state, const char *cluster_id);
/* The ids of the clusters that have originals. The caller clears the list. */
Strings originals_clusters(const State *state);

OriginalsStanding originals_standing(const State *state);
/* For a state with gaps: notes each key whose value may be the policy's work and has no original,
 * so that it never gets that value as one. With no `policy`, that may be so for any topic. */
void originals_note_lost(State *state, const Policy *policy, const Facts *facts);
/* Those keys of a topic, or for null of the brokers' defaults, as a borrowed object; or null. */
const json_t *originals_lost(const State *state, const char *cluster_id, const Topic *topic);
/* Lets their present values become the originals at the next write. A null `topic` means all. */
void originals_forget_lost(State *state, const char *cluster_id, const char *topic);

/* Keeps the parts of the spec that `release` needs once the policy is gone, while there are any
 * originals. They name Secrets, and hold no secret. */
void originals_note_policy(State *state, const Policy *policy);
/* Adds the names of the namespace's policies, deleted ones too, that have any originals. */
[[nodiscard]] bool originals_list_policies(K8sClient *client, const char *ns, Deadline deadline,
                                           Strings *names, Error *error);
/* The parts that were kept, borrowed; or null. */
const json_t *originals_policy_spec(const State *state);

/* What other policies, deleted ones too, keep about the cluster: an object from "namespace/name" to
 * a holding. `namespaces` is where to look; none means all. */
[[nodiscard]] json_t *originals_of_others(const State *state, K8sClient *client,
                                          const Strings *namespaces, const char *cluster_id,
                                          Deadline deadline, Error *error);
bool originals_held(const json_t *holding, const Topic *topic, Key key);
bool originals_default_held(const json_t *holding, const char *key);
/* Where we have no original and the value in force is another policy's work, takes that policy's. A
 * topic's are marked as lent. `found` is the key's entry in the facts' defaults. */
void originals_borrow(const json_t *other_originals, Topic *topic);
void originals_borrow_default(const json_t *other_originals, const char *key, json_t *found);
