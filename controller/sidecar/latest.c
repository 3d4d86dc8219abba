#include "controller/sidecar/latest.h"

#include "common/number.h"

Latest latest_new(LedgerKey key) {
    return (Latest){.ledger = ledger_new(key)};
}

void latest_clear(Latest *latest) {
    ledger_free(TAKE(latest->ledger));
    free(TAKE(latest->seen_ms));
}

static bool same_offset(const KafkaPosition *a, const KafkaPosition *b) {
    return a && b && a->offset == b->offset;
}

/* `own` is one of the positions of `latest`. */
static int64_t seen_ms_of(const Latest *latest, const KafkaPosition *own) {
    return latest->seen_ms[own - latest->ledger->positions.items];
}

static bool is_behind_anywhere(const Ledger *ledger, const Ledger *other) {
    vec_foreach (position, &ledger->positions) {
        const KafkaPosition *rival = positions_find(&other->positions, position);
        if (rival && position->offset < rival->offset)
            return true;
    }
    return false;
}

bool latest_replace(Latest *latest, Ledger *next, const GroupView *view, int64_t read_ms) {
    bool moved_back = is_behind_anywhere(next, latest->ledger);
    int64_t *seen_ms = NEW_ARRAY(int64_t, next->positions.count);
    for (size_t i = 0; i < next->positions.count; i++) {
        const KafkaPosition *position = &next->positions.items[i];
        const KafkaPosition *old = positions_find(&latest->ledger->positions, position);
        if (same_offset(position, positions_find(&view->held.positions, position)))
            seen_ms[i] = read_ms;
        else if (same_offset(position, old))
            seen_ms[i] = seen_ms_of(latest, old);
    }
    latest_clear(latest);
    *latest = (Latest){next, seen_ms};
    return moved_back;
}

bool latest_note(Latest *latest, const GroupView *view, int64_t read_ms) {
    return latest_replace(latest, ledger_merge(latest->ledger, view, nullptr), view, read_ms);
}

bool latest_lacks_topic(const Latest *latest, const GroupView *view) {
    vec_foreach (position, &view->held.positions)
        if (!ledger_has_topic(latest->ledger, position->topic))
            return true;
    return false;
}

typedef struct {
    const Latest *ours;
    const Ledger *before, *after;
} Rebase;

static bool ids_differ(const Ledger *a, const Ledger *b, const char *topic) {
    const char *first = ledger_topic_id(a, topic), *second = ledger_topic_id(b, topic);
    return first && second && !text_equal(first, second);
}

/* Whether the store has for that partition what it had before. */
static bool is_untouched(const Rebase *rebase, const KafkaPosition *like) {
    return same_offset(positions_find(&rebase->before->positions, like),
                       positions_find(&rebase->after->positions, like)) &&
           !ids_differ(rebase->before, rebase->after, like->topic);
}

/* As by `offsets forget`, which must also hold against what we remember. */
static bool was_removed(const Rebase *rebase, const KafkaPosition *like) {
    const Ledger *before = rebase->before, *after = rebase->after;
    return positions_find(&before->positions, like) || (before->revision && !after->revision) ||
           (ledger_has_topic(before, like->topic) && !ledger_has_topic(after, like->topic));
}

/* Offsets cannot tell which is newer, since a reset lowers them. So where both sides have changed
 * a position, the clocks decide. */
static bool is_ours_newer(const Rebase *rebase, const KafkaPosition *own) {
    int64_t seen_ms = seen_ms_of(rebase->ours, own);
    if (!seen_ms)
        return false;
    if (!positions_find(&rebase->after->positions, own))
        return !was_removed(rebase, own);
    return is_untouched(rebase, own) || seen_ms >= rebase->after->saved_ms;
}

/* For a topic that was re-created, where the two sides have different ids. */
static bool is_our_topic_newer(const Rebase *rebase, const char *topic) {
    const Ledger *ours = rebase->ours->ledger;
    const char *earlier = ledger_topic_id(rebase->before, topic);
    if (text_equal(earlier, ledger_topic_id(rebase->after, topic)))
        return true;
    if (text_equal(earlier, ledger_topic_id(ours, topic)))
        return false;
    int64_t seen_ms = 0;
    vec_foreach (own, &ours->positions)
        if (text_equal(own->topic, topic))
            seen_ms = max64(seen_ms, seen_ms_of(rebase->ours, own));
    return seen_ms >= rebase->after->saved_ms;
}

/* By topic, the one side whose positions count. Most topics have none. */
static Map settle_recreated_topics(const Rebase *rebase) {
    const Ledger *ours = rebase->ours->ledger;
    Map winners = {0};
    map_foreach (slot, &ours->topic_ids)
        if (ids_differ(ours, rebase->after, slot->key))
            map_put(&winners, slot->key,
                    (void *)(is_our_topic_newer(rebase, slot->key) ? ours : rebase->after));
    return winners;
}

bool latest_rebase(Latest *latest, const Ledger *before, const Ledger *after) {
    const Ledger *ours = latest->ledger;
    static const Ledger none = {};
    Rebase rebase = {latest, before ?: &none, after};
    SCOPED(map_clear) Map winners = settle_recreated_topics(&rebase);
    Ledger *next = ledger_new(after->key);
    vec_foreach (own, &ours->positions) {
        const Ledger *winner = map_get(&winners, own->topic);
        if (winner ? winner != ours : !is_ours_newer(&rebase, own))
            continue;
        KafkaPosition position = *own;
        const KafkaPosition *saved = winner ? nullptr : positions_find(&after->positions, own);
        /* An extension commits the same position, without its epoch. */
        if (same_offset(own, saved) && own->leader_epoch == KAFKA_NO_EPOCH)
            position.leader_epoch = saved->leader_epoch;
        ledger_add(next, &position,
                   ledger_topic_id(ours, own->topic) ?: ledger_topic_id(after, own->topic));
    }
    vec_foreach (saved, &after->positions) {
        const Ledger *winner = map_get(&winners, saved->topic);
        const KafkaPosition *own = positions_find(&ours->positions, saved);
        /* One that we have dropped stays out, unless somebody has saved it anew. */
        bool outdated = own ? is_ours_newer(&rebase, own) : is_untouched(&rebase, saved);
        if (winner ? winner == after : !outdated)
            ledger_add(next, saved,
                       ledger_topic_id(after, saved->topic) ?: ledger_topic_id(ours, saved->topic));
    }
    (void)ledger_sort(next, nullptr);
    latest_replace(latest, next, &(GroupView){0}, 0);
    return is_behind_anywhere(next, after);
}
