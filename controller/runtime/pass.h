/* One pass: from facts to a plan, and from its actions to the next history. The controller, the
 * commands and the simulator each give it their own way to the servers. */
#pragma once

#include "controller/observe/observer.h"
#include "controller/plan/questions.h"

typedef struct Pass Pass;

typedef struct {
    /* It may set `measuring`. `last` is null at the first pass. */
    Facts *(*observe)(Pass *pass, const History *last, Error *error);
    bool (*answer)(Pass *pass, Questions *questions, Error *error);
    /* Fills `results`, and fails only before it has written anything. Null if nothing is written.
     */
    bool (*apply)(Pass *pass, Error *error);
} Servers;

/* It is run again and again, and each run goes on from the snapshot of the one before. */
struct Pass {
    const Servers *servers;
    void *context;
    Observer observer;   /* has the policy */
    const History *from; /* another pass's, to go on from and leave as it is; or null */

    Snapshot snapshot;
    bool measuring; /* it only observed */
    Plan *plan;     /* null unless it got that far */
    Results results;
    bool applied;
    ReasonCode failure;
};

[[nodiscard]] bool pass_run(Pass *pass, Error *error);
/* Frees the plan, which borrows the policy, and the results. */
void pass_drop_plan(Pass *pass);
void pass_clear(Pass *pass);

/* The `answer` for a real cluster. */
[[nodiscard]] bool pass_ask_brokers(Pass *pass, Questions *questions, Error *error);
