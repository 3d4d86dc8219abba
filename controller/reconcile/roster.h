/* Every watched policy, for the passes that weigh their own against the others. Any thread may use
 * it. Passes borrow one set of read-only objects, since a copy each would take gigabytes at a
 * thousand policies. Their reference counts change only in here, under one lock. */
#pragma once

#include "common/json.h"

typedef struct Roster Roster;

Roster *roster_new(void);
void roster_free(Roster *roster);
DEFINE_AUTO(Roster, roster_free)

/* Keeps a copy of the policy, or for NULL forgets the uid. Of the status it keeps the cluster's id,
 * and whether there are conditions. */
void roster_set(Roster *roster, const char *uid, const json_t *policy);

/* An array of the policies of this moment. Neither change them nor take references to them. */
json_t *roster_borrow(Roster *roster);
/* Drops the last reference to a borrowed array. Takes NULL. */
void roster_give_back(Roster *roster, json_t *borrowed);
