#include "controller/cli/screens/explain.h"

#include <inttypes.h>

typedef struct {
    const Terminal *terminal;
    const json_t *policy, *spec, *report, *topic, *rule, *share;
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

#define SIZE_AT(object, key) QUANTITY_TEXT(AMOUNT(object, key))

/* A field of the rule as the user wrote it. The caller frees it. */
static char *rule_field(const Screen *screen, const char *key) {
    const json_t *value = json_at(screen->rule, key);
    if (!value)
        return nullptr;
    return json_is_string(value) ? text_copy(json_string_value(value))
                                 : text_format("%.15g", json_number_value(value));
}

static void print_summary(const Screen *screen) {
    const json_t *topic = screen->topic;
    int64_t partitions = AMOUNT(topic, "partitions");
    SCOPED(buffer_clear) Buffer text = {0};
    buffer_printf(&text, "%" PRId64 " partition%s", partitions, PLURAL(partitions));
    if (json_at(topic, "bytes"))
        buffer_printf(&text, ", %s on disk, %s/s written", SIZE_AT(topic, "bytes"),
                      SIZE_AT(topic, "bytesPerSecond"));
    if (json_at(topic, "historyMs"))
        buffer_printf(&text, ", %s of history", ROUGH_TIME_TEXT(AMOUNT(topic, "historyMs")));
    terminal_line(screen->terminal, STYLE_BOLD, "Topic %s", WORDS(topic, "name"));
    terminal_paragraph(screen->terminal, STYLE_PLAIN, "  ", "%s.", text.data);
    if (json_at(topic, "error"))
        terminal_paragraph(screen->terminal, STYLE_PLAIN, "  ", "Its settings cannot be read: %s.",
                           WORDS(topic, "error"));
    if (json_at(topic, "leftAlone")) {
        terminal_paragraph(screen->terminal, STYLE_PLAIN, "  ", "It is left alone: %s.",
                           WORDS(topic, "leftAlone"));
        return;
    }
    const char *glob = "";
    json_foreach (match, json_at(screen->rule, "match"))
        if (!*glob && glob_matches(json_string_value(match) ?: "", WORDS(topic, "name")))
            glob = json_string_value(match);
    terminal_paragraph(screen->terminal, STYLE_PLAIN, "  ",
                       "Its rule is spec.topics[%" PRId64 "], the first that matches, by \"%s\".",
                       AMOUNT(topic, "rule"), glob);
}

static void print_capacity(const Screen *screen, const json_t *volume) {
    const char *reported = BYTES_OR(FIGURE(volume, "totalBytes"), "no size");
    if (json_at(volume, "statedBytes"))
        step(screen, "capacity", SIZE_AT(volume, "capacityBytes"),
             "spec.storage.capacity is %s; the broker reports %s", SIZE_AT(volume, "statedBytes"),
             reported);
    else if (json_at(volume, "claimBytes"))
        step(screen, "capacity", SIZE_AT(volume, "capacityBytes"),
             "the claim has %s; the broker reports %s", SIZE_AT(volume, "claimBytes"), reported);
    else
        step(screen, "capacity", SIZE_AT(volume, "capacityBytes"), "as the broker reports it");
}

static void print_budget(const Screen *screen) {
    const json_t *volume =
        view_find(json_at(screen->report, "volumes"), "id", WORDS(screen->share, "volume"));
    if (!volume)
        return;
    AUTO_FREE char *name = view_volume_name(volume);
    AUTO_FREE char *heading = text_format("ITS TIGHTEST VOLUME: %s", name);
    view_heading(screen->terminal, heading);
    print_capacity(screen, volume);
    step(screen, "threshold", SIZE_AT(volume, "thresholdBytes"),
         "%" PRId64 "%% of that; overshoot may go up to %s",
         AMOUNT(screen->spec, "storage", "thresholdPercent"), SIZE_AT(volume, "ceilingBytes"));
    step(screen, "- other files", SIZE_AT(volume, "otherBytes"), "what is not a known topic's log");
    step(screen, "- not sized", SIZE_AT(volume, "unsizedBytes"),
         "topics that the policy does not size");
    int64_t replicas = AMOUNT(volume, "sizedReplicas");
    step(screen, "= budget", SIZE_AT(volume, "budgetBytes"), "for %" PRId64 " replica%s", replicas,
         PLURAL(replicas));
}

static void print_readers(const Screen *screen) {
    const json_t *slowest = json_at(screen->topic, "slowest");
    if (json_at(screen->topic, "blind"))
        step(screen, "unread", "?", "all of it counts: %s", WORDS(screen->topic, "blind"));
    else if (slowest)
        step(screen, "unread", json_at(slowest, "bytes") ? SIZE_AT(slowest, "bytes") : "?",
             "%" PRId64 " records of partition %" PRId64 ", by group \"%s\"",
             AMOUNT(slowest, "records"), AMOUNT(slowest, "partition"), WORDS(slowest, "group"));
    else
        step(screen, "unread", "none", "%s",
             IS_SET(screen->topic, "hasReaders") ? "its groups have read everything"
                                                 : "no protected group commits on it");
}

static void print_allotment(const Screen *screen) {
    const json_t *share = screen->share;
    int64_t fair = AMOUNT(share, "fairBytes");
    int64_t limit = AMOUNT(share, "limitBytes");
    if (text_equal(WORDS(screen->spec, "storage", "strategy"), "Adaptive")) {
        step(screen, "wants", SIZE_AT(share, "wantBytes"),
             "its largest partition (%s) and %s of growth",
             SIZE_AT(screen->topic, "largestPartitionBytes"),
             ROUGH_TIME_TEXT(AMOUNT(screen->report, "horizonMs")));
        step(screen, "fair share", QUANTITY_TEXT(fair), "%s",
             fair >= AMOUNT(share, "wantBytes")
                 ? (fair > AMOUNT(share, "wantBytes") + 1
                        ? "a tenth of the even share, or minBytes, at least"
                        : "all that it wants")
                 : "the same hours of history as other topics, by weight and within its bounds");
    }
    const char *why = "its fair share";
    if (limit > fair + fair / 100)
        why = "with spare room";
    else if (limit < fair - fair / 100)
        why = "less, to leave room for unread records or to spare a write";
    if (AMOUNT(share, "historyMs") && AMOUNT(share, "historyMs") < LONGEST_DURATION_MS)
        step(screen, "= share", QUANTITY_TEXT(limit), "%s; %s at today's traffic", why,
             ROUGH_TIME_TEXT(AMOUNT(share, "historyMs")));
    else
        step(screen, "= share", QUANTITY_TEXT(limit), "%s", why);
}

static void print_share(const Screen *screen) {
    const json_t *share = screen->share;
    AUTO_FREE char *heading = text_format("ITS SHARE, FOR EACH PARTITION (%s)",
                                          WORDS(screen->spec, "storage", "strategy"));
    view_heading(screen->terminal, heading);
    AUTO_FREE char *weight = rule_field(screen, "weight");
    step(screen, "even share", SIZE_AT(share, "evenBytes"),
         "budget / replicas, with overshoot paid; weight %s", weight ?: "1");
    static const char *const bounds[] = {"minBytes", "maxBytes"};
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        AUTO_FREE char *bound = rule_field(screen, bounds[i]);
        if (bound)
            step(screen, bounds[i], bound, "from its rule");
    }
    print_allotment(screen);
    print_readers(screen);
    if (AMOUNT(share, "needBytes"))
        step(screen, "needs", SIZE_AT(share, "needBytes"), "unread, with a margin and growth");
    const char *why = "its share";
    if (IS_SET(share, "keepsUnread"))
        why = "the whole volume (KeepUnread); what was read is trimmed to the share";
    else if (IS_SET(share, "dropping"))
        why = "less than it needs: the disk is full, so the oldest unread records go (DropUnread)";
    else if (IS_SET(share, "burstRoom"))
        why = "with room for a burst, since it is quiet; what was read is trimmed to the share";
    else if (AMOUNT(share, "settingBytes") > AMOUNT(share, "limitBytes"))
        why = "above its share, to keep unread records";
    step(screen, "= size limit", SIZE_AT(share, "settingBytes"), "%s", why);
}

static void print_time(const Screen *screen) {
    AUTO_FREE char *retention = rule_field(screen, "retention");
    AUTO_FREE char *most = rule_field(screen, "maxRetention");
    AUTO_FREE char *least = rule_field(screen, "minRetention");
    view_heading(screen->terminal, "ITS TIME LIMIT");
    if (json_at(screen->topic, "timedBy"))
        step(screen, "retention", "-", "policy %s sets it", WORDS(screen->topic, "timedBy"));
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
    const json_t *topic = screen->topic;
    if (json_at(topic, "error"))
        return;
    view_heading(terminal, "IN KAFKA NOW");
    terminal_paragraph(terminal, STYLE_PLAIN, "  ", "retention.ms %s, %s %s, segment.bytes %s",
                       TIME_OR(FIGURE(topic, "timeLimitMs"), "unlimited"),
                       json_text_at(topic, "sizeKey") ?: key_name(KEY_RETENTION_BYTES),
                       BYTES_OR(FIGURE(topic, "sizeLimitBytes"), "unlimited"),
                       SIZE_AT(topic, "segmentBytes"));
    if (json_at(topic, "made"))
        terminal_paragraph(terminal, STYLE_GOOD, "  Changed: ", "%s", WORDS(topic, "made"));
    if (json_at(topic, "planned"))
        terminal_paragraph(terminal, STYLE_WARN,
                           IS_SET(topic, "dryRun") ? "  Dry run: " : "  Planned: ", "%s",
                           WORDS(topic, "planned"));
    if (AMOUNT(topic, "deletesBytes"))
        terminal_paragraph(terminal, STYLE_WARN, "  Deletes: ", "about %s",
                           SIZE_AT(topic, "deletesBytes"));
    if (IS_SET(topic, "deletesUnknown"))
        terminal_paragraph(terminal, STYLE_WARN, "  Deletes: ", "an unknown amount");
    if (json_at(topic, "held")) {
        AUTO_FREE char *hint = view_hold_fix(program, screen->policy, topic);
        terminal_paragraph(terminal, STYLE_WARN, "  Held:    ", "%s", WORDS(topic, "heldBecause"));
        if (hint)
            terminal_paragraph(terminal, STYLE_GOOD, "  Fix:     ", "%s", hint);
    }
}

void explain_screen_print(const Terminal *terminal, const char *program, const json_t *policy,
                          const json_t *report, const json_t *topic) {
    const json_t *spec = json_at(policy, "spec");
    int64_t rule = FIGURE(topic, "rule");
    const Screen screen = {.terminal = terminal,
                           .policy = policy,
                           .spec = spec,
                           .report = report,
                           .topic = topic,
                           .rule = json_array_get(json_at(spec, "topics"), (size_t)rule),
                           .share = json_at(topic, "share")};
    print_summary(&screen);
    if (screen.share) {
        print_budget(&screen);
        print_share(&screen);
    }
    if (rule != UNKNOWN)
        print_time(&screen);
    print_outcome(&screen, program);
}
