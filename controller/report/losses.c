#include "controller/report/losses.h"

#include <inttypes.h>

#include "common/log.h"
#include "common/number.h"
#include "controller/plan/plan_write.h"

/* Kept once the group has moved on. One that it is still stuck at is kept up to the second. */
constexpr int MOST_PAST_LOSSES = 200;
constexpr int MOST_LOSSES = 20000;
constexpr int LOSSES_IN_STATUS = 20;
/* Kafka allows 32,767, and a few such names would make the status too large to store. */
constexpr int LONGEST_GROUP_BYTES = 512;

typedef struct {
    const char *key;
    const json_t *record;
} Entry;
typedef VEC(Entry) Entries;

static int compare_latest_first(const void *a, const void *b) {
    const Entry *first = a;
    const Entry *second = b;
    return strcmp(json_text_at(second->record, "time") ?: "",
                  json_text_at(first->record, "time") ?: "")
               ?: strcmp(first->key, second->key);
}

static Entries sorted_entries(const State *state) {
    Entries entries = {0};
    json_foreach_member (key, record, state_section(state, LOSSES_SECTION))
        vec_push(&entries, {key, record});
    vec_sort(&entries, compare_latest_first);
    return entries;
}

static char *name_of(const Loss *loss) {
    return text_distinct_utf8(loss->reader, LONGEST_GROUP_BYTES);
}

/* Only the group's name can hold a slash, so no two keys collide. */
static char *key_of(const Loss *loss) {
    AUTO_FREE char *group = name_of(loss);
    return text_format("%s/%s/%d/%" PRId64 "/%s", loss->topic->name, loss->topic->id ?: "",
                       loss->partition, loss->first, group);
}

static void forget_oldest(State *state, const Plan *plan) {
    AUTO_JSON *current = json_object();
    vec_foreach (loss, &plan->losses) {
        AUTO_FREE char *key = key_of(loss);
        json_object_set_new(current, key, json_true());
    }
    Entries entries = sorted_entries(state);
    SCOPED(strings_clear) Strings doomed = {0};
    size_t past = 0;
    vec_foreach (entry, &entries)
        if (!json_at(current, entry->key) && ++past > MOST_PAST_LOSSES)
            strings_add(&doomed, entry->key);
    vec_clear(&entries);
    vec_foreach (key, &doomed)
        state_put(state, LOSSES_SECTION, *key, nullptr);
}

/* Returns how many records are newly lost. */
static int64_t record(Reporter *reporter, const Plan *plan, const Loss *loss) {
    State *state = reporter->state;
    AUTO_FREE char *group = name_of(loss);
    AUTO_FREE char *key = key_of(loss);
    const json_t *known = state_get(state, LOSSES_SECTION, key);
    int64_t known_end = json_integer_or(json_at(known, "lastOffset"), loss->first - 1) + 1;
    if (loss->end <= known_end ||
        (!known &&
         json_object_size(state_section(state, LOSSES_SECTION)) >= MOST_LOSSES + MOST_PAST_LOSSES))
        return 0;
    AUTO_FREE char *time = clock_format(plan->facts->now_ms, 0);
    AUTO_FREE char *first = text_format("%" PRId64, loss->first);
    AUTO_FREE char *last = text_format("%" PRId64, loss->end - 1);
    StatusLoss entry = {group, loss->topic->name, first,         last,
                        time,  loss->partition,   loss->possible};
    state_put(state, LOSSES_SECTION, key, fields_write(STATUS_LOSS_FIELDS, &entry, json_object()));
    log_warn(loss->possible ? "records were deleted that may have been unread"
                            : "unread records were deleted",
             LOG_TEXT("group", group), LOG_TEXT("topic", loss->topic->name),
             LOG_NUMBER("partition", loss->partition), LOG_NUMBER("first_offset", known_end),
             LOG_NUMBER("last_offset", loss->end - 1));
    return loss->end - known_end;
}

void losses_record(Reporter *reporter, const Plan *plan) {
    State *state = reporter->state;
    if (json_object_size(state_section(state, LOSSES_SECTION)) + plan->losses.count > MOST_LOSSES)
        forget_oldest(state, plan);
    if (plan->losses.count > MOST_LOSSES)
        log_warn("there are more losses than can be recorded",
                 LOG_NUMBER("losses", plan->losses.count), LOG_NUMBER("limit", MOST_LOSSES));
    const Loss *first = nullptr;
    size_t grown = 0;
    vec_foreach (loss, &plan->losses) {
        int64_t records = record(reporter, plan, loss);
        Counters *counters = &reporter->counters;
        counters->records_lost =
            add_saturating(counters->records_lost, loss->possible ? 0 : records);
        first = records && !first ? loss : first;
        grown += records > 0;
    }
    if (!first)
        return;
    forget_oldest(state, plan);
    AUTO_FREE char *text = describe_loss(first);
    reporter_event(reporter, true, first->possible ? "RecordsPossiblyLost" : "RecordsLost", "%s%s",
                   text, grown > 1 ? "; the log lists more" : "");
}

void losses_add_latest(const State *state, Status *status) {
    Entries entries = sorted_entries(state);
    AUTO_ERROR(damage);
    for (size_t i = 0; i < entries.count && i < LOSSES_IN_STATUS; i++)
        fields_read(STATUS_LOSS_FIELDS, entries.items[i].record, vec_push(&status->losses, {}),
                    &damage);
    vec_clear(&entries);
}
