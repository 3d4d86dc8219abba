/* Every watched policy, for the passes that weigh their own against the others. Any thread may use
 * it. Passes borrow one set of read-only objects, since a copy each would take gigabytes at a
 * thousand policies. Their reference counts change only in here, under one lock. */
#pragma once

#include "common/json.h"

typedef struct PolicyList PolicyList;

PolicyList *policy_list_new(void);
void policy_list_free(PolicyList *policy_list);
DEFINE_AUTO(PolicyList, policy_list_free)

/* Keeps a copy of the policy, or for null forgets the uid. Of the status it keeps the cluster's id,
 * and whether there are conditions. */
void policy_list_set(PolicyList *policy_list, const char *uid, const json_t *policy);

/* An array of the policies of this moment. Neither change them nor take references to them. */
json_t *policy_list_borrow(PolicyList *policy_list);
/* Drops the last reference to a borrowed array. Takes null. */
void policy_list_give_back(PolicyList *policy_list, json_t *borrowed);
