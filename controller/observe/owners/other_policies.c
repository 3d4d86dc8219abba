#include "controller/observe/owners/other_policies.h"

#include "controller/observe/owners/pauses.h"
#include "controller/plan/scope.h"
#include "controller/state/originals.h"

typedef struct {
    char *name; /* namespace/name */
    const json_t *object;
    const Policy *policy; /* null if it is invalid */
    Policy *parsed;       /* null for our own */
    const json_t *holding;
    bool ours;
    json_t *topic_pauses;
} Contender;
typedef VEC(Contender) Contenders;

static void contenders_clear(Contenders *contenders) {
    vec_foreach (contender, contenders) {
        free(contender->name);
        policy_free(contender->parsed);
        json_decref(contender->topic_pauses);
    }
    vec_clear(contenders);
}

static const char *metadata_text(const json_t *object, const char *key, const char *fallback) {
    return json_text_at(object, "metadata", key) ?: fallback;
}

/* Negative if the first wins. A policy that is not created yet is the youngest. */
static int compare_rank(const json_t *first, const json_t *second) {
    int64_t a = json_integer_or(json_at(first, "spec", "priority"), 0);
    int64_t b = json_integer_or(json_at(second, "spec", "priority"), 0);
    int order = (a < b) - (a > b);
    static const char *const keys[] = {"creationTimestamp", "namespace", "name"};
    for (size_t i = 0; !order && i < COUNT_OF(keys); i++)
        order = strcmp(metadata_text(first, keys[i], "~"), metadata_text(second, keys[i], "~"));
    return order;
}

static int compare_contenders(const void *a, const void *b) {
    return compare_rank(((const Contender *)a)->object, ((const Contender *)b)->object);
}

static bool is_other(const Contest *contest, const json_t *object) {
    return !json_at(object, "metadata", "deletionTimestamp") &&
           !(text_equal(metadata_text(object, "namespace", nullptr), contest->ns) &&
             text_equal(metadata_text(object, "name", nullptr), contest->policy->name));
}

/* One that has never connected, say for want of its Secret, is known by its addresses. */
bool other_policies_include(const Contest *contest, const json_t *object, const char *cluster_id) {
    const char *known = json_text_at(object, "status", "clusterId");
    if (!is_other(contest, object))
        return false;
    if (known && *known)
        return text_equal(known, cluster_id);
    json_foreach (theirs, json_at(object, "spec", "kafka", "bootstrapServers"))
        json_foreach (ours, json_at(contest->policy->kafka, "bootstrapServers"))
            if (json_equal(theirs, ours))
                return true;
    return false;
}

bool other_policies_undeclared(const Contest *contest) {
    json_foreach (object, contest->policies)
        if (!json_at(object, "status", "conditions") && is_other(contest, object) &&
            compare_rank(object, contest->object) < 0)
            return true;
    return false;
}

static Contenders rank(const Contest *contest, const json_t *other_originals,
                       const char *cluster_id) {
    Contenders contenders = {0};
    vec_push(&contenders, {.object = contest->object, .policy = contest->policy, .ours = true});
    json_foreach (object, contest->policies) {
        const char *pause = json_text_at(object, "metadata", "annotations", PAUSE_ANNOTATION);
        if (!other_policies_include(contest, object, cluster_id) ||
            text_equal(pause, PAUSE_RELEASED))
            continue;
        char *name = text_format("%s/%s", metadata_text(object, "namespace", ""),
                                 metadata_text(object, "name", ""));
        Policy *parsed = policy_parse(object, nullptr);
        vec_push(&contenders, {name, object, parsed, parsed, json_at(other_originals, name), false,
                               pauses_of_topics(object)});
    }
    vec_sort(&contenders, compare_contenders);
    return contenders;
}

/* A policy that writes nothing takes nothing over, but keeps what it has set. Otherwise a trial
 * would stop the policy at work, or turning on dryRun would let a shorter limit in. */
static bool is_passive(const Contender *contender, const Rule *rule) {
    return !contender->ours &&
           (!contender->policy || contender->policy->dry_run || (rule && rule->dry_run));
}

static const Rule *rule_of(const Contender *contender, const Topic *topic) {
    bool released = text_equal(json_text_at(contender->topic_pauses, topic->name), PAUSE_RELEASED);
    return contender->policy && !released ? scope_rule(contender->policy, topic) : nullptr;
}

static const Contender *find_timer(const Contenders *contenders, const Topic *topic) {
    vec_foreach (contender, contenders) {
        const Rule *rule = rule_of(contender, topic);
        bool asks = !contender->policy || (rule && rule->retention != RETENTION_UNMANAGED);
        if (asks && (!is_passive(contender, rule) ||
                     originals_held(contender->holding, topic, KEY_RETENTION_MS)))
            return contender;
    }
    return nullptr;
}

static const Contender *find_storage_owner(const Contenders *contenders) {
    vec_foreach (contender, contenders)
        if (!is_passive(contender, nullptr) && contender->policy->storage.managed)
            return contender;
    return nullptr;
}

static const Contender *find_sizer(const Contenders *contenders, const Contender *storage_owner,
                                   const Contender *timer, const Topic *topic) {
    vec_foreach (contender, contenders) {
        const Rule *rule = rule_of(contender, topic);
        bool asks = !contender->policy || (rule && contender->policy->storage.managed);
        if (asks && (is_passive(contender, rule)
                         ? originals_held(contender->holding, topic, topic_size_key(topic))
                         : contender == storage_owner))
            return contender;
    }
    /* `forever` lifts the size limit too, so that goes with the time limit. */
    vec_foreach (contender, contenders) {
        const Rule *rule = rule_of(contender, topic);
        if (rule && rule->retention == RETENTION_FOREVER && (contender == timer || contender->ours))
            return timer;
    }
    return nullptr;
}

static void mark_topic(const Contenders *contenders, const Contender *storage_owner, Topic *topic) {
    const Contender *timer = find_timer(contenders, topic);
    const Contender *sizer = find_sizer(contenders, storage_owner, timer, topic);
    topic->timed_by = timer ? text_copy(timer->name) : nullptr;
    topic->sized_by = sizer ? text_copy(sizer->name) : nullptr;
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        const Contender *winner = key_is_time(key) ? timer : sizer;
        Original *original = &topic->originals[key];
        /* We keep our copy until the winner has stored its own. */
        if (winner)
            original->lent =
                !winner->ours && (original->lent || originals_held(winner->holding, topic, key));
    }
}

static const Contender *find_default_setter(const Contenders *contenders, const char *key) {
    vec_foreach (contender, contenders) {
        bool asks = !contender->policy || json_at(contender->policy->broker_defaults, key);
        if (asks &&
            (!is_passive(contender, nullptr) || originals_default_held(contender->holding, key)))
            return contender;
    }
    return nullptr;
}

static void mark_default(const Contenders *contenders, const json_t *other_originals,
                         const char *key, json_t *found) {
    const Contender *setter = find_default_setter(contenders, key);
    if (setter && setter->ours)
        originals_borrow_default(other_originals, key, found);
    if (!setter || setter->ours)
        return;
    json_object_set_new(found, "setBy", json_text(setter->name));
    if (originals_default_held(setter->holding, key))
        json_object_del(found, "original");
}

void other_policies_mark(const Contest *contest, const json_t *other_originals, Facts *facts) {
    SCOPED(contenders_clear)
    Contenders contenders = rank(contest, other_originals, facts->cluster_id);
    if (contenders.count == 1 && !json_object_size(other_originals))
        return;
    const Contender *storage_owner = find_storage_owner(&contenders);
    facts->storage_owner = storage_owner ? text_copy(storage_owner->name) : nullptr;
    vec_foreach (topic, &facts->topics) {
        /* First, since what a topic was decides whether a wildcard may match it. */
        originals_borrow(other_originals, topic);
        mark_topic(&contenders, storage_owner, topic);
    }
    json_foreach_member (key, found, facts->defaults)
        mark_default(&contenders, other_originals, key, found);
}
