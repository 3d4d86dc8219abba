/* The PersistentVolumeClaims that a policy selects, and the broker that each belongs to. */
#pragma once

#include "controller/plan/snapshot.h"
#include "controller/policy/policy.h"
#include "k8s/client.h"

typedef struct {
    char *name;
    int64_t broker;      /* UNKNOWN if its name or label gives none */
    int64_t bytes;       /* its status.capacity; UNKNOWN while it is not bound */
    const char *log_dir; /* borrowed from the policy; may be NULL */
} Claim;
typedef VEC(Claim) Claims;

/* Fills an empty list, by name. Selectors that match no claim at all are ERROR_INVALID. */
bool claims_list(const Policy *policy, K8sClient *client, const char *ns, Deadline deadline,
                 Claims *claims, Error *error);
void claims_clear(Claims *claims);

/* Gives a claim, its size or a note to each of one broker's volumes. `log_bytes` has what each
 * holds, or UNKNOWN. `last` is the snapshot before, or NULL. */
void claims_assign(const Claims *claims, Volume *volumes, const int64_t *log_bytes, size_t count,
                   const Snapshot *last);
