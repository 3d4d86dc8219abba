/* Puts back the settings that a policy found. It is the planner's own way back, run for a policy
 * that matches no topic, so each change passes the guard. */
#pragma once

#include "controller/observe/owners/owners.h"

/* That policy. It connects, and protects groups, as `spec` does. */
[[nodiscard]] Policy *release_policy(const char *ns, const char *name, const json_t *spec,
                                     Error *error);

typedef enum {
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
    Observer observer;
    const char *topic; /* null for all, and the brokers' defaults too */
    bool dry_run;
    bool forget_lost;   /* gives up the originals that are lost */
    const json_t *live; /* the policy as the cluster has it, or null */
    Snapshot *last;     /* an earlier look, for rates; replaced by each later one */
    State *state;       /* as last read */
} Release;
void release_clear(Release *release);

/* Writes what the guard allows, and drops from the state what is back. It adds lines also when it
 * fails. No controller may be writing for this policy meanwhile. */
[[nodiscard]] bool release_take(Release *release, ReleaseLines *lines, Error *error);
