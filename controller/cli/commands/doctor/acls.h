/* The Kafka ACLs that a policy needs: the one list that doctor both checks and prints. */
#pragma once

#include "controller/kafka/client/rights.h"
#include "controller/model/policy/policy.h"

typedef enum : uint8_t {
    ON_CLUSTER,
    ON_ALL_TOPICS,
    ON_MANAGED_TOPICS,
    ON_GROUPS,
    ON_OFFSET_SYNCS
} AclScope;

typedef struct {
    AclScope scope;
    KafkaOperation operation;
    const char *name;    /* the operation, as Kafka's tools spell it */
    const char *purpose; /* follows "to" */
    bool writes;         /* a policy under dryRun can do without it */
} Acl;
typedef VEC(Acl) Acls;

/* Those that write are included also under dryRun. The caller clears the list. */
Acls acls_needed(const Policy *policy);

/* These leave out what dryRun makes needless. `user` may be null, to take it from the policy. The
 * caller owns the result. */
char *acls_as_script(const Policy *policy, const char *user);
json_t *acls_as_kafka_user(const Policy *policy, const char *user);
