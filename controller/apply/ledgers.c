/* For brokers on which extension does not work: a ledger for each idle group, as a sidecar would
 * keep one. And the restore after expiry, from that ledger or from what the controller remembers.
 */
#include "controller/apply/applier.h"

#define STORE_OF(applier) \
    (&(LedgerStore){.client = (applier)->servers.k8s, .ns = (applier)->servers.ns})

static LedgerKey key_of(const Applier *applier, const Result *result) {
    return (LedgerKey){result->action->group, applier->plan->facts->cluster_id ?: "",
                       applier->plan->policy->name};
}

void apply_ledger_saves(const Applier *applier, Results *results) {
    results_group_foreach(group, results) {
        AUTO_ERROR(error);
        (void)ledger_update(applier->servers.kafka, STORE_OF(applier), key_of(applier, group.items),
                            applier->servers.deadline, &error);
        vec_foreach (result, &group)
            result_conclude(result, &error);
    }
}

void apply_ledger_removals(const Applier *applier, Results *results) {
    vec_foreach (result, results)
        result->state = ledger_remove(STORE_OF(applier), key_of(applier, result),
                                      applier->servers.deadline, &result->error)
                            ? RESULT_DONE
                            : RESULT_FAILED;
}

static KafkaPosition like(const Result *result) {
    return (KafkaPosition){result->action->topic->topic->name, result->action->partition,
                           KAFKA_NO_EPOCH, result->action->offset, ""};
}

/* Afterwards `wanted` has the positions that were tried. */
static bool restore(const Applier *applier, const Results *group, Ledger *wanted,
                    Restoration *restoration, Error *error) {
    const Observer *servers = &applier->servers;
    AUTO(Ledger) *saved = nullptr;
    vec_foreach (result, group) {
        KafkaPosition key = like(result);
        const Extension *item = &applier->plan->history->absent.all.items[result->action->absent];
        if (item->kept.remembered) {
            ledger_add(wanted, &key, item->topic_id);
            continue;
        }
        saved = saved ?: ledger_load(STORE_OF(applier), wanted->key, servers->deadline, error);
        if (!saved)
            return false;
        const KafkaPosition *position = positions_find(&saved->positions, &key);
        if (position)
            ledger_add(wanted, position, ledger_topic_id(saved, position->topic));
    }
    /* An empty view will do: restore_commit reads the positions before it writes. */
    return restore_examine(servers->kafka, wanted, &(GroupView){0}, RESTORE_MISSING, restoration,
                           servers->deadline, error) &&
           restore_commit(servers->kafka, wanted->key.group, restoration, servers->deadline, error);
}

void apply_restores(const Applier *applier, Results *results) {
    results_group_foreach(group, results) {
        AUTO(Ledger) *wanted = ledger_new(key_of(applier, group.items));
        SCOPED(restoration_clear) Restoration restoration = {};
        AUTO_ERROR(error);
        bool complete = restore(applier, &group, wanted, &restoration, &error);
        if (!complete && !restoration.failure.kind)
            restoration_clear(&restoration); /* nothing was committed */
        restoration_report(&restoration, wanted->key.group, applier->tell, applier->context);
        vec_foreach (result, &group) {
            KafkaPosition key = like(result);
            const Finding *finding = restoration_find(&restoration, &key);
            if (finding && restore_result_commits(finding->result)) {
                result->state = RESULT_DONE;
                result->value = finding_offset(finding);
            } else if (finding ? finding->result == RESTORE_FAILED : !complete) {
                result_conclude(result, &error);
            } else if (!finding || finding->result != RESTORE_OVERTAKEN) {
                result->state = RESULT_MOOT;
            }
        }
    }
}
