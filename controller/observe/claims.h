/* The PersistentVolumeClaims that a policy selects, and the broker that each belongs to. */
#pragma once

#include "controller/kafka/client/metadata.h"
#include "controller/model/facts.h"
#include "controller/model/policy/policy.h"
#include "k8s/client.h"

typedef enum : uint8_t {
    CLAIM_FOR_DATA,   /* or for nothing that its name tells */
    CLAIM_FOR_EXTRAS, /* a broker's text logs or its tiered cache, beside its claim for data */
    CLAIM_FOR_QUORUM, /* ZooKeeper's or a KRaft controller's */
} ClaimUse;

/* What says that a claim is its broker's. */
typedef enum : uint8_t {
    CLAIM_BY_NUMBER, /* the end of its name, plus the offset */
    CLAIM_BY_GUESS,  /* the end of its name alone, since the offset leads to no broker */
    CLAIM_BY_LABEL,
    CLAIM_BY_POD, /* its name ends in that of the pod which the broker advertises */
} ClaimEvidence;

typedef struct {
    char *name;
    const ClaimSource *source; /* borrowed from the policy */
    int64_t broker;            /* UNKNOWN if it is no broker's */
    ClaimEvidence evidence;
    ClaimUse use;
    int64_t bytes;           /* its status.capacity; UNKNOWN while it is not bound */
    int64_t requested_bytes; /* or UNKNOWN */
    char *mount_path;        /* null unless its operator notes that on the claim */
    const json_t *reported;  /* the policy's status.volumes, which outlives a controller; or null */
} Claim;
typedef VEC(Claim) Claims;

/* Fills an empty list, by name. Selectors that match no claim at all are ERROR_INVALID. */
[[nodiscard]] bool claims_list(const Policy *policy, K8sClient *client, const char *ns,
                               Deadline deadline, Claims *claims, Error *error);
/* The two halves of claims_list: one call for each claim that a selector matches, and then one. */
void claims_add(Claims *claims, const Policy *policy, const ClaimSource *source,
                const json_t *object);
void claims_finish(Claims *claims);
void claims_clear(Claims *claims);

/* Charts give all the claims of a pod the same labels, so only names tell them apart. For one that
 * is named like an extra, this is the name of the pod's claim for data, which the caller frees.
 * For any other it is null. */
char *claims_data_beside(const char *name);

/* Corrects each claim's broker by the brokers that there are, and the pods that they advertise. */
void claims_find_brokers(Claims *claims, const KafkaMetadata *metadata, const char *ns);

/* Gives a claim, its size, a note or a doubt to each of one broker's volumes. `log_bytes` has what
 * each holds, or UNKNOWN. `last` is of the pass before, or null. It is in claims_assign.c. */
void claims_assign(const Claims *claims, Volume *volumes, const int64_t *log_bytes, size_t count,
                   const Facts *last);
