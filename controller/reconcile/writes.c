#include "controller/reconcile/writes.h"

/* Brokers learn of a write one by one, so one may show the old value after another showed ours. */
#define CONFIRMED_LAG_MS (3 * SECOND_MS)
#define UNCONFIRMED_LAG_MS (15 * SECOND_MS)
/* A tool that reverts us does so within minutes. Fighting it would only make the limit flap. */
#define MOST_REVERTS 3
#define REVERT_WINDOW_MS HOUR_MS
#define REVERT_PAUSE_MS (6 * HOUR_MS)
#define TRIM_RETRY_MS (10 * MINUTE_MS)

typedef struct {
    Setting expected;
    Setting before; /* our last write */
    int64_t sent;   /* by that write, which may have been applied even if it failed */
    bool in_last_write, ours, drifted;
} KeyTrack;

typedef struct {
    char *id;
    KeyTrack keys[WRITTEN_KEY_COUNT];
    WriteResult result;
    int64_t written_ms, seen_ms, trim_denied_ms, reverted_ms;
    int reverts;
    Key reverted_key;
} Track;

static void track_free(Track *track) {
    if (track)
        free(track->id);
    free(track);
}

void writes_clear(Writes *writes) {
    map_foreach (slot, &writes->topics)
        track_free(slot->value);
    map_clear(&writes->topics);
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
    bool reverted = false;
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        KeyTrack *known = &track->keys[key];
        int64_t value = topic->settings[key].value;
        bool our_own =
            known->in_last_write && track->result == WRITE_FAILED && value == known->sent;
        if (value != known->expected.value && !our_own) {
            known->drifted = true;
            topic->size_edited |= key == (int)topic_size_key(topic);
            if (known->ours)
                track->reverted_key = key;
            reverted |= known->ours;
            known->ours = false;
        }
        if (our_own)
            track->result = WRITE_CONFIRMED;
        known->expected = topic->settings[key];
    }
    if (track->result == WRITE_TAKEN)
        track->result = WRITE_CONFIRMED;
    if (reverted) {
        track->reverts = now_ms - track->reverted_ms < REVERT_WINDOW_MS ? track->reverts + 1 : 1;
        track->reverted_ms = now_ms;
    }
}

static void mark(const Track *track, Topic *topic, int64_t now_ms) {
    topic->write_failed = track->result == WRITE_FAILED;
    topic->trim_denied = now_ms - track->trim_denied_ms < TRIM_RETRY_MS;
    if (track->reverts < MOST_REVERTS || now_ms - track->reverted_ms >= REVERT_PAUSE_MS ||
        topic->block.reason)
        return;
    AUTO_FREE char *until = clock_format(track->reverted_ms + REVERT_PAUSE_MS, 0);
    topic->block.reason = text_copy("Reverted");
    topic->block.message = text_format(
        "something else has changed %s back %d times, so the topic is not written before %s; stop "
        "that tool or exclude the topic, then set the annotation "
        "kafkaretention.io/reconcile-requested-at",
        key_name(track->reverted_key), track->reverts, until);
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
    return lagging;
}

void writes_forgive(Writes *writes) {
    map_foreach (slot, &writes->topics) {
        Track *track = slot->value;
        track->reverts = track->reverts >= MOST_REVERTS ? 0 : track->reverts;
        track->trim_denied_ms = 0;
    }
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
    if (!topic_plan_sets(plan))
        return;
    track->written_ms = now_ms;
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        KeyTrack *known = &track->keys[key];
        const Change *change = &plan->changes[key];
        known->in_last_write = change->kind != CHANGE_NONE;
        known->before = plan->topic->settings[key];
        known->sent = change->value;
        if (change->kind && result != WRITE_FAILED) {
            known->expected = (Setting){change->value, change->kind == CHANGE_SET};
            known->ours = true;
            known->drifted = false;
        }
    }
}

void writes_note_trim_denied(Writes *writes, const Topic *topic, int64_t now_ms) {
    track_of(writes, topic)->trim_denied_ms = now_ms;
}
