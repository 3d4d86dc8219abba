#include "controller/apply/writes.h"

#include "common/number.h"
#include "controller/observe/owners/pauses.h"

/* Brokers learn of a write one by one, so one may show the old value after another showed ours. */
constexpr int64_t CONFIRMED_LAG_MS = 3 * SECOND_MS;
constexpr int64_t UNCONFIRMED_LAG_MS = 15 * SECOND_MS;
/* A tool that reverts us does so within minutes. Fighting it would only make the limit flap. */
constexpr int MOST_REVERTS = 3;
constexpr int64_t REVERT_WINDOW_MS = HOUR_MS;
constexpr int64_t REVERT_PAUSE_MS = 6 * HOUR_MS;
constexpr int64_t TRIM_RETRY_MS = 10 * MINUTE_MS;
/* Each costs a write to etcd and a round of Strimzi's, which takes them in batches of 100. */
constexpr int KAFKA_TOPIC_BURST = 100;
constexpr int64_t KAFKA_TOPIC_GAP_MS = 250;

typedef struct {
    Setting expected;
    Setting before; /* our last write */
    int64_t sent;   /* by that write, which may have been applied even if it failed */
    bool sent_override, in_last_write, ours, drifted;
} KeyTrack;

typedef struct {
    int count;
    int64_t last_ms;
    const char *key;
} Reverts;

typedef struct {
    char *id;
    KeyTrack keys[WRITTEN_KEY_COUNT];
    WriteResult result;
    int64_t written_ms, seen_ms, trim_denied_ms;
    Reverts reverts;
    bool size_refused;
    int32_t least_segment_bytes;
    bool segment_fixed; /* the broker took no size below the one that the topic had */
} Track;

typedef struct {
    char *value; /* that we set, until it is seen to have changed */
    Reverts reverts;
} DefaultTrack;

static void count_revert(Reverts *reverts, const char *key, int64_t now_ms) {
    int before = now_ms - reverts->last_ms < REVERT_WINDOW_MS ? reverts->count : 0;
    *reverts = (Reverts){before + 1, now_ms, key};
}

static void block_if_reverted(const Reverts *reverts, Reason *block, int64_t now_ms) {
    if (reverts->count < MOST_REVERTS || now_ms - reverts->last_ms >= REVERT_PAUSE_MS)
        return;
    AUTO_FREE char *until = clock_format(reverts->last_ms + REVERT_PAUSE_MS, 0);
    reason_give(block, REASON_REVERTED,
                "something else has changed %s back %d times, so it is not written before %s; stop "
                "that tool or leave the setting to it, then set the annotation %s",
                reverts->key, reverts->count, until, REQUESTED_AT_ANNOTATION);
}

static void forgive(Reverts *reverts) {
    reverts->count = reverts->count >= MOST_REVERTS ? 0 : reverts->count;
}

static void track_free(Track *track) {
    if (track)
        free(track->id);
    free(track);
}

void writes_clear(Writes *writes) {
    map_foreach (slot, &writes->topics)
        track_free(slot->value);
    map_clear(&writes->topics);
    map_foreach (slot, &writes->defaults) {
        free(((DefaultTrack *)slot->value)->value);
        free(slot->value);
    }
    map_clear(&writes->defaults);
}

static Track *track_of(Writes *writes, const Topic *topic) {
    Track *track = map_get(&writes->topics, topic->name);
    if (track && text_equal(track->id, topic->id))
        return track;
    track = NEW(Track);
    track->id = text_copy(topic->id);
    track->result = WRITE_CONFIRMED;
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
        track->keys[key].expected = topic->settings[key];
    track_free(map_put(&writes->topics, topic->name, track));
    return track;
}

static bool same_setting(Setting a, Setting b) {
    return a.value == b.value && a.overridden == b.overridden;
}

/* A write's keys are applied together, so a broker that lags shows all of them as they were. */
static bool shows_the_past(const Track *track, const Topic *topic, int64_t now_ms) {
    int64_t lag_ms = track->result == WRITE_CONFIRMED ? CONFIRMED_LAG_MS : UNCONFIRMED_LAG_MS;
    if (track->result == WRITE_FAILED || now_ms - track->written_ms > lag_ms)
        return false;
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
        if (track->keys[key].in_last_write &&
            !same_setting(topic->settings[key], track->keys[key].before))
            return false;
    return true;
}

static void compare(Track *track, Topic *topic, int64_t now_ms) {
    const char *reverted = nullptr;
    bool landed = false;
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        KeyTrack *known = &track->keys[key];
        int64_t value = topic->settings[key].value;
        bool our_own = known->in_last_write && track->result == WRITE_FAILED &&
                       value == known->sent &&
                       topic->settings[key].overridden == known->sent_override;
        /* What a topic inherits changes with the brokers' default, and nobody touched the topic. */
        bool inherited = !known->expected.overridden && !topic->settings[key].overridden;
        if (value != known->expected.value && !our_own && !inherited) {
            known->drifted = true;
            topic->size_edited |= key == (int)topic_size_key(topic);
            reverted = known->ours ? key_name(key) : reverted;
            known->ours = false;
        }
        known->ours |= our_own;
        landed |= our_own;
        known->expected = topic->settings[key];
    }
    if (landed || track->result == WRITE_TAKEN)
        track->result = WRITE_CONFIRMED;
    /* A change during a pause is what the pause is for. */
    if (reverted && !topic->block.code)
        count_revert(&track->reverts, reverted, now_ms);
}

static void mark(const Track *track, Topic *topic, int64_t now_ms) {
    topic->write_failed = track->result == WRITE_FAILED || track->size_refused;
    topic->traits.least_segment_bytes = track->least_segment_bytes;
    topic->trim_denied = now_ms - track->trim_denied_ms < TRIM_RETRY_MS;
    block_if_reverted(&track->reverts, &topic->block, now_ms);
}

static void review_defaults(Writes *writes, Snapshot *snapshot) {
    map_foreach (slot, &writes->defaults) {
        DefaultTrack *track = slot->value;
        const json_t *found = json_at(snapshot->defaults, slot->key);
        if (found && track->value && !text_equal(json_text_at(found, "cluster"), track->value)) {
            text_replace(&track->value, nullptr);
            if (!snapshot->defaults_block.code)
                count_revert(&track->reverts, track->reverts.key, snapshot->now_ms);
        }
        block_if_reverted(&track->reverts, &snapshot->defaults_block, snapshot->now_ms);
    }
}

static void forget_absent(Writes *writes, int64_t now_ms) {
    SCOPED(strings_clear) Strings absent = {0};
    map_foreach (slot, &writes->topics)
        if (((const Track *)slot->value)->seen_ms != now_ms)
            strings_add(&absent, slot->key);
    vec_foreach (name, &absent)
        track_free(map_remove(&writes->topics, *name));
}

bool writes_review(Writes *writes, Snapshot *snapshot) {
    int64_t now_ms = snapshot->now_ms;
    bool lagging = false;
    vec_foreach (topic, &snapshot->topics) {
        Track *track =
            topic->error ? map_get(&writes->topics, topic->name) : track_of(writes, topic);
        if (!track)
            continue;
        track->seen_ms = now_ms;
        if (topic->error)
            continue;
        if (shows_the_past(track, topic, now_ms)) {
            lagging = true;
            for (int key = 0; key < WRITTEN_KEY_COUNT; key++)
                if (track->keys[key].in_last_write)
                    topic->settings[key] = track->keys[key].expected;
        } else {
            compare(track, topic, now_ms);
        }
        mark(track, topic, now_ms);
    }
    forget_absent(writes, now_ms);
    review_defaults(writes, snapshot);
    return lagging;
}

void writes_forgive(Writes *writes) {
    map_foreach (slot, &writes->topics) {
        Track *track = slot->value;
        forgive(&track->reverts);
        track->trim_denied_ms = 0;
        if (track->segment_fixed)
            track->least_segment_bytes = 0;
    }
    map_foreach (slot, &writes->defaults)
        forgive(&((DefaultTrack *)slot->value)->reverts);
}

bool writes_is_correction(const Writes *writes, const TopicPlan *plan) {
    const Track *track = map_get(&writes->topics, plan->topic->name);
    for (int key = 0; track && key < WRITTEN_KEY_COUNT; key++)
        if (plan->changes[key].kind && track->keys[key].drifted)
            return true;
    return false;
}

bool writes_is_unconfirmed(const Writes *writes, const Topic *topic) {
    const Track *track = map_get(&writes->topics, topic->name);
    return track && track->result == WRITE_TAKEN;
}

void writes_note(Writes *writes, const TopicPlan *plan, WriteResult result, int64_t now_ms) {
    Track *track = track_of(writes, plan->topic);
    track->result = result;
    track->size_refused = false;
    if (!topic_plan_sets(plan))
        return;
    track->written_ms = now_ms;
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        KeyTrack *known = &track->keys[key];
        const Change *change = &plan->changes[key];
        known->in_last_write = change->kind != CHANGE_NONE;
        known->before = plan->topic->settings[key];
        known->sent = change->value;
        known->sent_override = change->kind == CHANGE_SET;
        if (change->kind && result != WRITE_FAILED) {
            known->expected = (Setting){change->value, change->kind == CHANGE_SET};
            known->ours = true;
            known->drifted = false;
        }
    }
}

void writes_note_size_refused(Writes *writes, const Topic *topic) {
    track_of(writes, topic)->size_refused = true;
}

void writes_note_least_segment(Writes *writes, const Topic *topic, int32_t least_bytes) {
    Track *track = track_of(writes, topic);
    track->least_segment_bytes = least_bytes;
    track->segment_fixed = least_bytes >= topic->settings[KEY_SEGMENT_BYTES].value;
}

void writes_note_trim_denied(Writes *writes, const Topic *topic, int64_t now_ms) {
    track_of(writes, topic)->trim_denied_ms = now_ms;
}

bool writes_admit_kafka_topic(Writes *writes, int64_t steady_ms) {
    int64_t paid_ms = max64(writes->kafka_topics_paid_ms, steady_ms) + KAFKA_TOPIC_GAP_MS;
    if (paid_ms > steady_ms + KAFKA_TOPIC_BURST * KAFKA_TOPIC_GAP_MS)
        return false;
    writes->kafka_topics_paid_ms = paid_ms;
    return true;
}

void writes_note_default(Writes *writes, const DefaultPlan *item) {
    DefaultTrack *track = map_get(&writes->defaults, item->key) ?: NEW(DefaultTrack);
    map_put(&writes->defaults, item->key, track);
    track->reverts.key = item->key;
    text_replace(&track->value, item->restoring ? nullptr : text_copy(item->value));
}
