/* Puts back the settings that a policy found. It is a pass for a policy that matches no topic, so
 * each change passes the guard. */
#pragma once

#include "controller/runtime/pass.h"
#include "controller/state/state.h"

/* That policy. It connects, and protects groups, as `spec` does. */
[[nodiscard]] Policy *release_policy(const char *ns, const char *name, const json_t *spec,
                                     Error *error);

typedef enum : uint8_t {
    RELEASE_DONE,
    RELEASE_PLANNED,
    RELEASE_LEFT,
    RELEASE_HELD,
    RELEASE_FAILED,
    RELEASE_LOST
} ReleaseResult;

/* What became of a topic, or of one of the brokers' defaults. */
typedef struct {
    char *name, *text;
    ReleaseResult result;
} ReleaseLine;
typedef VEC(ReleaseLine) ReleaseLines;
void release_lines_clear(ReleaseLines *lines);

typedef struct {
    Pass pass;         /* the caller sets its `observer` */
    const char *topic; /* null for all, and the brokers' defaults too */
    bool dry_run;
    bool forget_lost;   /* gives up the originals that are lost */
    const json_t *live; /* the policy as the cluster has it, or null */
    State *state;       /* as last read */
    bool writes;        /* the next pass may */
} Release;
void release_clear(Release *release);

/* Takes the first look, which gives the rates a start. Its facts are then in `pass`. */
[[nodiscard]] bool release_begin(Release *release, Error *error);
/* The state, with a gap if the policy, which may be null, tells of one that is not there. */
[[nodiscard]] State *release_load_state(K8sClient *client, const char *ns, const char *name,
                                        const json_t *live, Deadline deadline, Error *error);
/* Writes what the guard allows, and drops from the state what is back. It adds lines also when it
 * fails. No controller may be writing for this policy meanwhile. */
[[nodiscard]] bool release_take(Release *release, ReleaseLines *lines, Error *error);
