#include "controller/cli/screens/explain.h"

#include <inttypes.h>

typedef struct {
    const Terminal *terminal;
    const json_t *policy, *spec, *rule; /* as the user wrote them */
    const Figures *report;
    const TopicFigures *topic;
    const ShareFigures *share; /* null if it is not sized */
} Screen;

/* A line of the sum: a name, a figure, and where that comes from. */
static void PRINTF_LIKE(4, 5)
    step(const Screen *screen, const char *name, const char *figure, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    AUTO_FREE char *lead = text_format("  %-14s%8s  ", name, figure);
    terminal_paragraph(screen->terminal, *name == '=' ? STYLE_BOLD : STYLE_PLAIN, lead, "%s", text);
}

/* A field of the rule as the user wrote it. The caller frees it. */
static char *rule_field(const Screen *screen, const char *key) {
    const json_t *value = json_at(screen->rule, key);
    if (!value)
        return nullptr;
    return json_is_string(value) ? text_copy(json_string_value(value))
                                 : text_format("%.15g", json_number_value(value));
}

static void print_summary(const Screen *screen) {
    const TopicFigures *topic = screen->topic;
    int64_t partitions = topic->partitions;
    SCOPED(buffer_clear) Buffer text = {0};
    buffer_printf(&text, "%" PRId64 " partition%s", partitions, PLURAL(partitions));
    if (topic->bytes != UNKNOWN)
        buffer_printf(&text, ", %s on disk, %s/s written", QUANTITY_TEXT(topic->bytes),
                      QUANTITY_TEXT(topic->bytes_per_second));
    if (topic->history_ms != UNKNOWN)
        buffer_printf(&text, ", %s of history", ROUGH_TIME_TEXT(topic->history_ms));
    terminal_line(screen->terminal, STYLE_BOLD, "Topic %s", topic->name);
    terminal_paragraph(screen->terminal, STYLE_PLAIN, "  ", "%s.", text.data);
    if (topic->error)
        terminal_paragraph(screen->terminal, STYLE_PLAIN, "  ", "Its settings cannot be read: %s.",
                           topic->error);
    if (topic->left_alone) {
        terminal_paragraph(screen->terminal, STYLE_PLAIN, "  ", "It is left alone: %s.",
                           topic->left_alone);
        return;
    }
    const char *glob = "";
    json_foreach (match, json_at(screen->rule, "match"))
        if (!*glob && glob_matches(json_string_value(match) ?: "", topic->name))
            glob = json_string_value(match);
    terminal_paragraph(screen->terminal, STYLE_PLAIN, "  ",
                       "Its rule is spec.topics[%" PRId64 "], the first that matches, by \"%s\".",
                       topic->rule, glob);
}

static void print_capacity(const Screen *screen, const VolumeFigures *volume) {
    const char *reported = BYTES_OR(volume->total_bytes, "no size");
    if (volume->stated_bytes)
        step(screen, "capacity", QUANTITY_TEXT(volume->capacity_bytes),
             "spec.storage.capacity is %s; the broker reports %s",
             QUANTITY_TEXT(volume->stated_bytes), reported);
    else if (volume->claim_bytes != UNKNOWN)
        step(screen, "capacity", QUANTITY_TEXT(volume->capacity_bytes),
             "the claim has %s; the broker reports %s", QUANTITY_TEXT(volume->claim_bytes),
             reported);
    else
        step(screen, "capacity", QUANTITY_TEXT(volume->capacity_bytes), "as the broker reports it");
}

static void print_budget(const Screen *screen) {
    const VolumeFigures *volume = figures_volume(screen->report, screen->share->volume);
    if (!volume)
        return;
    AUTO_FREE char *name = view_volume_name(volume);
    AUTO_FREE char *heading = text_format("ITS TIGHTEST VOLUME: %s", name);
    view_heading(screen->terminal, heading);
    print_capacity(screen, volume);
    step(screen, "threshold", QUANTITY_TEXT(volume->threshold_bytes),
         "%" PRId64 "%% of that; overshoot may go up to %s",
         json_integer_or(json_at(screen->spec, "storage", "thresholdPercent"), 0),
         QUANTITY_TEXT(volume->ceiling_bytes));
    step(screen, "- other files", QUANTITY_TEXT(volume->other_bytes),
         "what is not a known topic's log");
    step(screen, "- not sized", QUANTITY_TEXT(volume->unsized_bytes),
         "topics that the policy does not size");
    int64_t replicas = volume->sized_replicas;
    step(screen, "= budget", QUANTITY_TEXT(volume->budget_bytes), "for %" PRId64 " replica%s",
         replicas, PLURAL(replicas));
}

static void print_readers(const Screen *screen) {
    const SlowestFigures *slowest = &screen->topic->slowest;
    if (screen->topic->blind)
        step(screen, "unread", "?", "all of it counts: %s", screen->topic->blind);
    else if (slowest->group)
        step(screen, "unread", slowest->bytes ? QUANTITY_TEXT(slowest->bytes) : "?",
             "%" PRId64 " records of partition %" PRId64 ", by group \"%s\"", slowest->records,
             slowest->partition, slowest->group);
    else
        step(screen, "unread", "none", "%s",
             screen->topic->has_readers ? "its groups have read everything"
                                        : "no protected group commits on it");
}

static void print_allotment(const Screen *screen) {
    const ShareFigures *share = screen->share;
    int64_t fair = share->fair_bytes;
    int64_t limit = share->limit_bytes;
    if (text_equal(WORDS(screen->spec, "storage", "strategy"), "Adaptive")) {
        step(screen, "wants", QUANTITY_TEXT(share->want_bytes),
             "its largest partition (%s) and %s of growth",
             QUANTITY_TEXT(screen->topic->largest_partition_bytes),
             ROUGH_TIME_TEXT(screen->report->horizon_ms));
        step(screen, "fair share", QUANTITY_TEXT(fair), "%s",
             fair >= share->want_bytes
                 ? (fair > share->want_bytes + 1
                        ? "a tenth of the even share, or minBytes, at least"
                        : "all that it wants")
                 : "the same hours of history as other topics, by weight and within its bounds");
    }
    const char *why = "its fair share";
    if (limit > fair + fair / 100)
        why = "with spare room";
    else if (limit < fair - fair / 100)
        why = "less, to leave room for unread records or to spare a write";
    if (share->history_ms && share->history_ms < LONGEST_DURATION_MS)
        step(screen, "= share", QUANTITY_TEXT(limit), "%s; %s at today's traffic", why,
             ROUGH_TIME_TEXT(share->history_ms));
    else
        step(screen, "= share", QUANTITY_TEXT(limit), "%s", why);
}

static void print_share(const Screen *screen) {
    const ShareFigures *share = screen->share;
    AUTO_FREE char *heading = text_format("ITS SHARE, FOR EACH PARTITION (%s)",
                                          WORDS(screen->spec, "storage", "strategy"));
    view_heading(screen->terminal, heading);
    AUTO_FREE char *weight = rule_field(screen, "weight");
    step(screen, "even share", QUANTITY_TEXT(share->even_bytes),
         "budget / replicas, with overshoot paid; weight %s", weight ?: "1");
    static const char *const bounds[] = {"minBytes", "maxBytes"};
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        AUTO_FREE char *bound = rule_field(screen, bounds[i]);
        if (bound)
            step(screen, bounds[i], bound, "from its rule");
    }
    print_allotment(screen);
    print_readers(screen);
    if (share->need_bytes)
        step(screen, "needs", QUANTITY_TEXT(share->need_bytes), "unread, with a margin and growth");
    const char *why = "its share";
    if (share->keeps_unread)
        why = "the whole volume (KeepUnread); what was read is trimmed to the share";
    else if (share->dropping)
        why = "less than it needs: the disk is full, so the oldest unread records go (DropUnread)";
    else if (share->burst_room)
        why = "with room for a burst, since it is quiet; what was read is trimmed to the share";
    else if (share->setting_bytes > share->limit_bytes)
        why = "above its share, to keep unread records";
    step(screen, "= size limit", QUANTITY_TEXT(share->setting_bytes), "%s", why);
}

static void print_time(const Screen *screen) {
    AUTO_FREE char *retention = rule_field(screen, "retention");
    AUTO_FREE char *most = rule_field(screen, "maxRetention");
    AUTO_FREE char *least = rule_field(screen, "minRetention");
    view_heading(screen->terminal, "ITS TIME LIMIT");
    if (screen->topic->timed_by)
        step(screen, "retention", "-", "policy %s sets it", screen->topic->timed_by);
    else
        step(screen, "retention", retention ?: "-", "%s",
             retention ? "from its rule" : "its rule has none, so the topic keeps its own");
    if (most)
        step(screen, "maxRetention", most, "how far it rises ahead of unread records");
    if (least)
        step(screen, "minRetention", least, "history this young counts as unread");
    if (!screen->share)
        print_readers(screen);
}

static void print_outcome(const Screen *screen, const char *program) {
    const Terminal *terminal = screen->terminal;
    const TopicFigures *topic = screen->topic;
    if (topic->error)
        return;
    view_heading(terminal, "IN KAFKA NOW");
    terminal_paragraph(terminal, STYLE_PLAIN, "  ", "retention.ms %s, %s %s, segment.bytes %s",
                       TIME_OR(topic->time_limit_ms, "unlimited"),
                       topic->size_key ?: key_name(KEY_RETENTION_BYTES),
                       BYTES_OR(topic->size_limit_bytes, "unlimited"),
                       QUANTITY_TEXT(topic->segment_bytes));
    if (topic->made)
        terminal_paragraph(terminal, STYLE_GOOD, "  Changed: ", "%s", topic->made);
    if (topic->planned)
        terminal_paragraph(terminal, STYLE_WARN,
                           topic->dry_run ? "  Dry run: " : "  Planned: ", "%s", topic->planned);
    if (topic->deletes_bytes)
        terminal_paragraph(terminal, STYLE_WARN, "  Deletes: ", "about %s",
                           QUANTITY_TEXT(topic->deletes_bytes));
    if (topic->deletes_unknown)
        terminal_paragraph(terminal, STYLE_WARN, "  Deletes: ", "an unknown amount");
    if (topic->held.code) {
        AUTO_FREE char *hint = view_hold_fix(program, screen->policy, topic);
        terminal_paragraph(terminal, STYLE_WARN, "  Held:    ", "%s", topic->held.text);
        if (hint)
            terminal_paragraph(terminal, STYLE_GOOD, "  Fix:     ", "%s", hint);
    }
}

void explain_screen_print(const Terminal *terminal, const char *program, const json_t *policy,
                          const Figures *report, const TopicFigures *topic) {
    const json_t *spec = json_at(policy, "spec");
    int64_t rule = topic->rule;
    const Screen screen = {.terminal = terminal,
                           .policy = policy,
                           .spec = spec,
                           .report = report,
                           .topic = topic,
                           .rule = json_array_get(json_at(spec, "topics"), (size_t)rule),
                           .share = topic->share.volume ? &topic->share : nullptr};
    print_summary(&screen);
    if (screen.share) {
        print_budget(&screen);
        print_share(&screen);
    }
    if (rule != UNKNOWN)
        print_time(&screen);
    print_outcome(&screen, program);
}
