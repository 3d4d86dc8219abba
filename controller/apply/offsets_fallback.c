#include "controller/apply/offsets_fallback.h"

#include "controller/apply/offsets_retry.h"
#include "controller/state/ledger/restore.h"
#include "controller/state/ledger/store.h"

static LedgerStore store_of(const Pass *pass) {
    return (LedgerStore){.client = pass->session->k8s, .ns = pass->policy->namespace};
}

static LedgerKey key_of(const Pass *pass, const char *group) {
    return (LedgerKey){group, pass->snapshot->cluster_id ?: "", pass->policy->name};
}

static bool lacks_ledger(const Plan *plan, const Group *group, size_t index) {
    const Kept *kept = &group->watch.positions[index].kept;
    return kept->life_ms && !kept->in_ledger &&
           offsets_may_write(plan, group->name,
                             &plan->topics.items[group->positions.items[index].topic]);
}

static bool save_group(Pass *pass, Group *group, Error *error) {
    LedgerStore store = store_of(pass);
    if (!ledger_update(pass->session->kafka, &store, key_of(pass, group->name), pass->deadline,
                       error))
        return false;
    for (size_t i = 0; i < group->positions.count; i++)
        group->watch.positions[i].kept.in_ledger |= lacks_ledger(pass->plan, group, i);
    text_replace(&group->watch.error, nullptr);
    return true;
}

void fallback_save(Pass *pass, const OffsetRules *rules) {
    vec_foreach (group, &pass->snapshot->groups) {
        bool lacking = false;
        for (size_t i = 0; i < group->positions.count && !lacking; i++)
            lacking = lacks_ledger(pass->plan, group, i);
        AUTO_ERROR(error);
        if (lacking && group->watch.retry_ms <= pass->snapshot->now_ms &&
            !save_group(pass, group, &error))
            offsets_note_failure(pass, rules, group, &error);
    }
}

static void hear(void *pass, bool warning, const char *reason, const char *text) {
    pass_event(pass, warning, reason, "%s", text);
}

static KafkaPosition position_of(const Extension *extension) {
    return (KafkaPosition){.topic = extension->topic, .partition = extension->partition};
}

/* Afterwards `wanted` has the positions that were tried. */
static bool restore_group(Pass *pass, const Extension *expired, size_t count, Ledger *wanted,
                          Restoration *restoration, Error *error) {
    LedgerStore store = store_of(pass);
    Kafka *kafka = pass->session->kafka;
    AUTO(Ledger) *saved = ledger_load(&store, wanted->key, pass->deadline, error);
    if (!saved)
        return false;
    for (size_t i = 0; i < count; i++) {
        KafkaPosition like = position_of(&expired[i]);
        const KafkaPosition *position = positions_find(&saved->positions, &like);
        if (position)
            ledger_add(wanted, position, ledger_topic_id(saved, position->topic));
    }
    /* An empty view will do: restore_commit reads the positions before it writes. */
    return restore_examine(kafka, wanted, &(GroupView){0}, RESTORE_MISSING, restoration,
                           pass->deadline, error) &&
           restore_commit(kafka, wanted->key.group, restoration, pass->deadline, error);
}

void fallback_restore(Pass *pass, const OffsetRules *rules, const Extension *expired, size_t count,
                      Extensions *next) {
    AUTO(Ledger) *wanted = ledger_new(key_of(pass, expired->group));
    SCOPED(restoration_clear) Restoration restoration = {0};
    AUTO_ERROR(error);
    bool complete = restore_group(pass, expired, count, wanted, &restoration, &error);
    if (!complete && !restoration.failure.kind)
        restoration_clear(&restoration); /* nothing was committed */
    restoration_report(&restoration, expired->group, hear, pass);
    for (size_t i = 0; i < count; i++) {
        Extension item = expired[i];
        KafkaPosition like = position_of(&item);
        const Finding *finding = restoration_find(&restoration, &like);
        if (finding && restore_result_commits(finding->result)) {
            item.offset = finding_offset(finding);
            item.kept.extended = false;
            item.kept.due_ms = pass->snapshot->now_ms + rules->shortest_ms;
            pass->session->counters.offsets_restored++;
        } else if (finding
                       ? finding->result != RESTORE_FAILED && finding->result != RESTORE_OVERTAKEN
                       : complete) {
            continue;
        }
        vec_push(&next->all, item);
    }
    if (complete || error.kind == ERROR_CANCELLED)
        return;
    pass->session->counters.offset_failures++;
    pass_event(pass, true, "OffsetsNotRestored", "%s: group \"%s\"", error.message, expired->group);
    text_replace(&pass->snapshot->offsets.restore_error,
                 text_format("the offsets of group \"%s\" have expired, and are not back yet: %s",
                             expired->group, error.message));
}

void fallback_remove(Pass *pass, const char *group) {
    LedgerStore store = store_of(pass);
    AUTO_ERROR(error);
    if (!ledger_remove(&store, key_of(pass, group), pass->deadline, &error))
        pass_event(pass, true, "LedgerNotRemoved", "%s: group \"%s\"", error.message, group);
}
