/* Puts back the settings that a policy found. It is the planner's own way back, run for a policy
 * that matches no topic, so each change passes the guard. */
#pragma once

#include "controller/observe/owners.h"

/* That policy. It connects, and protects groups, as `spec` does. */
Policy *way_back_policy(const char *ns, const char *name, const json_t *spec, Error *error);

typedef enum { BACK_DONE, BACK_PLANNED, BACK_LEFT, BACK_HELD, BACK_FAILED, BACK_LOST } BackResult;

/* What became of a topic, or of one of the brokers' defaults. */
typedef struct {
    char *name, *text;
    BackResult result;
} BackLine;
typedef VEC(BackLine) BackLines;
void back_lines_clear(BackLines *lines);

typedef struct {
    Observer observer;
    const char *topic; /* NULL for all, and the brokers' defaults too */
    bool dry_run;
    bool forget_lost;   /* gives up the originals that are lost */
    const json_t *live; /* the policy as the cluster has it, or NULL */
    Snapshot *last;     /* an earlier look, for rates; replaced by each later one */
    State *state;       /* as last read */
} WayBack;
void way_back_clear(WayBack *way);

/* Writes what the guard allows, and drops from the state what is back. It adds lines also when it
 * fails. No controller may be writing for this policy meanwhile. */
bool way_back_take(WayBack *way, BackLines *lines, Error *error);
