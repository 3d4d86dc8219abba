/* What must outlive the controller, in ConfigMaps beside the policy. They have no owner, so they
 * outlive the policy too. The state is sections of keyed JSON values, spread over as many
 * ConfigMaps as it needs; one value is never split, and so is written whole or not at all. */
#pragma once

#include "k8s/client.h"

constexpr int STATE_VERSION = 1;

typedef struct State State;

/* The name of one of a policy's ConfigMaps, ending in `suffix`. The caller frees it. */
char *state_object_name(const char *policy, const char *suffix);

/* A policy with no state yet has an empty one. A ConfigMap that is corrupt, or of a newer version,
 * is ERROR_INVALID. */
[[nodiscard]] State *state_load(K8sClient *client, const char *ns, const char *policy,
                                Deadline deadline, Error *error);
void state_free(State *state);
DEFINE_AUTO(State, state_free)
/* Takes in what others have stored since, at the cost of one small read for each ConfigMap if they
 * have not. One that was deleted, emptied or corrupted keeps its content in memory, for the next
 * save. Other unsaved changes may be dropped. After a failure the state is as it was. */
[[nodiscard]] bool state_refresh(State *state, K8sClient *client, Deadline deadline, Error *error);

/* Says that the state once had a ConfigMap, so that having none is a gap. */
void state_expect(State *state);
/* Whether a ConfigMap is gone whose content is unknown. A save closes the gaps, and leaves no trace
 * of them. */
bool state_has_gaps(const State *state);
/* Whether the ConfigMaps were last seen to hold all of it. */
bool state_is_saved(const State *state);

/* The caller owns these three. A value that is absent is null. */
Strings state_section_names(const State *state);
Strings state_keys(const State *state, const char *section);
json_t *state_read(const State *state, const char *section, const char *key);

/* These keep the whole section parsed. They are borrowed until the next change; do not change them.
 * A section that is absent is empty. */
const json_t *state_section(const State *state, const char *section);
const json_t *state_get(const State *state, const char *section, const char *key);

/* For a section that is too large to keep as a tree: its typed form, which is made again after a
 * change. It is borrowed until the next call, and so stays valid during that change. */
typedef struct {
    void *(*decode)(const State *state);
    void (*destroy)(void *decoded);
} StateDecoder;
const void *state_decoded(const State *state, const char *section, const StateDecoder *decoder);

/* Takes the reference to `value`, which must stay under 100 kB. Null removes the key. */
void state_put(State *state, const char *section, const char *key, json_t *value);

/* Writes the ConfigMaps that changed, unless someone else changed them first. After a failure,
 * refresh the state. */
[[nodiscard]] bool state_save(State *state, K8sClient *client, Deadline deadline, Error *error);

/* That section as every other policy has it, deleted ones too: an object by "namespace/name", which
 * the caller owns. `namespaces` is where to look; none means all. */
[[nodiscard]] json_t *state_section_of_others(const State *state, const char *section,
                                              K8sClient *client, const Strings *namespaces,
                                              Deadline deadline, Error *error);
/* Adds the names of the policies that have that section, or for null any state, in the namespace.
 */
[[nodiscard]] bool state_list_policies(K8sClient *client, const char *ns, const char *section,
                                       Deadline deadline, Strings *names, Error *error);
