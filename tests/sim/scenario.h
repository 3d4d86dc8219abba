/* Seeded random clusters, each put through one kind of trouble. */
#pragma once

#include "tests/sim/cluster.h"

typedef enum {
    TROUBLE_NONE,
    TROUBLE_BURSTS,
    TROUBLE_SHORT_STALL, /* its unread records fit */
    TROUBLE_LONG_STALL,  /* they do not */
    TROUBLE_RECORD_SIZES,
    TROUBLE_LYING_TIMESTAMPS,
    TROUBLE_IDLE_PARTITIONS,
    TROUBLE_ADOPTION,
    TROUBLE_OUTAGE,
    TROUBLE_SHORTER_RETENTION,
    TROUBLE_THOUSANDFOLD_RECORDS,
    TROUBLE_QUIET_BURST,
    TROUBLE_REASSIGNMENT,
    TROUBLE_THIN_PARTITIONS,
    TROUBLE_BACKFILL,
    TROUBLE_DELETE_DELAY,
    TROUBLE_CHANGELOG,
    TROUBLE_SLOW_READER,
} Trouble;
enum { TROUBLE_COUNT = TROUBLE_SLOW_READER + 1 };

typedef struct {
    Trouble trouble;
    uint64_t seed;
    bool keep_unread, even, forgetful;
} Scenario;

const char *trouble_name(Trouble trouble);
Account scenario_run(Scenario scenario);
/* The promise that the run broke, or null. */
const char *scenario_judge(Scenario scenario, const Account *account);
/* The caller frees it. */
char *scenario_describe(Scenario scenario, const Account *account);
