/* Several policies on one Kafka cluster: which of them sets what. No I/O and no clock.
 *
 * Each policy works this out by itself from the same objects, so they agree without talking. */
#pragma once

#include "controller/model/facts.h"
#include "controller/model/policy/policy.h"

typedef struct {
    const json_t *object;   /* for its rank and its name */
    const char *ns;         /* the object's own may be absent */
    const Policy *policy;   /* its spec */
    const json_t *policies; /* all that can be seen; may include itself */
} Contest;

/* Whether `object` is another policy that works on that cluster. */
bool other_policies_include(const Contest *contest, const json_t *object, const char *cluster_id);
/* Whether a policy that would win over ours has yet to find out which cluster it works on. */
bool other_policies_undeclared(const Contest *contest);

/* Marks what other policies set, and takes over the originals of what is now ours. The facts have
 * our own already. `other_originals` is from originals_of_others. */
void other_policies_mark(const Contest *contest, const json_t *other_originals, Facts *facts);
