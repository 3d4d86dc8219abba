#include <inttypes.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/signals.h"
#include "controller/cli/options/offsets_store.h"
#include "controller/cli/screens/table.h"
#include "controller/state/ledger/csv.h"
#include "controller/state/ledger/restore.h"
#include "controller/state/ledger/spark.h"

/* One group's part of an import. */
typedef struct {
    const Ledger *wanted;
    GroupView view;
    Restoration restoration;
} Part;

typedef struct {
    const Call *call;
    OpenStore open;
    Kafka *kafka;
    char *cluster_id;
    Ledgers ledgers;
    VEC(Part) parts;
    Deadline deadline;
} Import;

static void import_clear(Import *import) {
    vec_foreach (part, &import->parts) {
        restoration_clear(&part->restoration);
        view_clear(&part->view);
    }
    vec_clear(&import->parts);
    ledgers_clear(&import->ledgers);
    free(import->cluster_id);
    kafka_free(import->kafka);
    open_store_close(&import->open);
}

static bool read_spark(Import *import, const char *text, Error *error) {
    LedgerKey key = {call_text(import->call, "group"), import->cluster_id, nullptr};
    return key.group
               ? spark_read_offsets(text, *vec_push(&import->ledgers, ledger_new(key)), error)
               : error_set(error, ERROR_INVALID, "Spark's offsets name no group: add --group");
}

/* A ledger file has a number at its top, and Spark has only an object for each topic. */
static bool is_sparks(const json_t *json) {
    json_foreach_member (topic, offsets, json)
        if (!json_is_object(offsets))
            return false;
    return json_object_size(json);
}

static bool read_input(Import *import, const Buffer *content, Error *error) {
    if (spark_is_offsets_file(content->data))
        return read_spark(import, content->data, error);
    if (!json_starts_object(content->data))
        return ledgers_read_csv(content->data, content->length, call_text(import->call, "group"),
                                import->cluster_id, &import->ledgers, error);
    AUTO_JSON *json = json_parse(content->data, content->length, error);
    if (is_sparks(json))
        return read_spark(import, content->data, error);
    return json && ledgers_from_json(json, &import->ledgers, error);
}

static bool choose_parts(Import *import, Error *error) {
    const char *only = call_text(import->call, "group"), *elsewhere = nullptr;
    SCOPED(map_clear) Map latest = {0};
    vec_foreach (item, &import->ledgers) {
        const LedgerKey *key = &(*item)->key;
        const Ledger *rival = map_get(&latest, key->group);
        if (only && !text_equal(only, key->group))
            continue;
        if (!text_equal(key->cluster_id, import->cluster_id))
            elsewhere = key->cluster_id;
        else if (!rival || rival->saved_ms < (*item)->saved_ms)
            map_put(&latest, key->group, *item);
    }
    if (elsewhere)
        return error_set(error, ERROR_INVALID,
                         "it has positions from cluster %s, and this is %s: export with "
                         "--cluster-id, or as CSV if the logs have the same offsets",
                         elsewhere, import->cluster_id);
    vec_foreach (item, &import->ledgers)
        if (map_get(&latest, (*item)->key.group) == *item)
            vec_push(&import->parts, {.wanted = *item});
    return import->parts.count ||
           error_set(error, ERROR_INVALID, "it has no positions%s", only ? " of that group" : "");
}

static bool examine(Import *import, Part *part, Error *error) {
    const char *group = part->wanted->key.group;
    RestoreScope scope = call_bool(import->call, "overwrite") ? RESTORE_OVERWRITE : RESTORE_MISSING;
    if (!view_read_members(import->kafka, group, &part->view, import->deadline, error) ||
        !view_read_positions(import->kafka, group, KAFKA_READ_QUICK, &part->view, import->deadline,
                             error) ||
        !restore_examine(import->kafka, part->wanted, &part->view, scope, &part->restoration,
                         import->deadline, error))
        return false;
    if (part->restoration.failure.kind)
        return error_set(error, ERROR_FAILED, "%s", part->restoration.failure.message);
    return !part->view.members || !restoration_commits(&part->restoration) ||
           error_set(error, ERROR_CONFLICT, "it has members: stop its consumers first");
}

static void add_action(Table *table, const Finding *finding) {
    static const char *const refusals[RESTORE_COUNT] = {
        [RESTORE_PAST_END] = "skip: past the log's end",
        [RESTORE_TOPIC_RECREATED] = "skip: the topic was re-created",
        [RESTORE_TOPIC_MISSING] = "skip: no such topic"};
    if (!finding)
        table_cell(table, STYLE_DIM, "keep (see --overwrite)");
    else if (finding->result == RESTORE_LIFTED)
        table_cell(table, STYLE_WARN, "set to the log's start, %" PRId64, finding->bound);
    else if (finding->result == RESTORE_RESTORED)
        table_cell(table, STYLE_GOOD, "set");
    else
        table_cell(table, STYLE_BAD, "%s", refusals[finding->result]);
}

typedef struct {
    size_t set, kept, skipped, same;
} Tally;

static void add_rows(Table *table, const Part *part, Tally *tally) {
    vec_foreach (position, &part->wanted->positions) {
        const KafkaPosition *held = positions_find(&part->view.held.positions, position);
        const Finding *finding = restoration_find(&part->restoration, position);
        if (held && held->offset == position->offset) {
            tally->same++;
            continue;
        }
        ++*(!finding                                  ? &tally->kept
            : restore_result_commits(finding->result) ? &tally->set
                                                      : &tally->skipped);
        table_cell(table, STYLE_PLAIN, "%s", part->wanted->key.group);
        table_cell(table, STYLE_PLAIN, "%s", position->topic);
        table_cell(table, STYLE_PLAIN, "%d", position->partition);
        if (held)
            table_cell(table, STYLE_PLAIN, "%" PRId64, held->offset);
        else
            table_cell(table, STYLE_DIM, "-");
        table_cell(table, STYLE_PLAIN, "%" PRId64, position->offset);
        add_action(table, finding);
    }
}

static bool apply(Import *import, Part *part, Error *error) {
    const char *group = part->wanted->key.group;
    Restoration *restoration = &part->restoration;
    size_t due = restoration_commits(restoration);
    bool complete = restore_commit(import->kafka, group, restoration, import->deadline, error);
    size_t set = restoration_commits(restoration);
    if (!complete)
        return error_prefix(error, "%zu of %zu positions were set; import again to set the rest",
                            set, due);
    if (set < due)
        return error_set(
            error, ERROR_CONFLICT,
            "%zu of %zu positions were not set, since the group came to life meanwhile", due - set,
            due);
    return !call_bool(import->call, "save") ||
           ledger_update(import->kafka, &import->open.store,
                         (LedgerKey){group, import->cluster_id, nullptr}, import->deadline,
                         error) ||
           error_prefix(error, "Kafka has the positions, but the ledger does not");
}

static bool prepare(Import *import, Error *error) {
    const Call *call = import->call;
    const char *path = call_operand(call, 0);
    SCOPED(buffer_clear) Buffer content = {0};
    SCOPED(kafka_settings_clear) KafkaSettings settings = {0};
    if (!file_read(path, LEDGER_FILE_LIMIT_BYTES, &content, error) ||
        !call_kafka_settings(call, &settings, error))
        return false;
    if (call_bool(call, "apply") && call_bool(call, "save") &&
        !call_open_store(call, &import->open, error))
        return error_prefix(error, "pass --save=false to write to Kafka alone");
    import->deadline = deadline_after(OFFSETS_COMMAND_LIMIT_MS, signals_catch());
    if (!(import->kafka = kafka_new(&settings, error)) ||
        !(import->cluster_id = cluster_id_read(import->kafka, import->deadline, error)))
        return false;
    if (!read_input(import, &content, error) || !choose_parts(import, error))
        return error_prefix(error, "%s", text_equal(path, "-") ? "standard input" : path);
    vec_foreach (part, &import->parts)
        if (!examine(import, part, error))
            return error_prefix(error, "group \"%s\"", part->wanted->key.group);
    return true;
}

static bool run(Call *call, Error *error) {
    SCOPED(import_clear) Import import = {.call = call};
    if (!prepare(&import, error))
        return false;
    Terminal terminal = terminal_open(stdout);
    AUTO(Table) *table = TABLE("GROUP", "TOPIC", ">PARTITION", ">NOW", ">IMPORTED", "ACTION");
    Tally tally = {0};
    vec_foreach (part, &import.parts)
        add_rows(table, part, &tally);
    if (tally.set + tally.kept + tally.skipped) {
        table_print(table, &terminal, 0);
        terminal_end_line(&terminal);
    }
    bool applying = call_bool(call, "apply");
    vec_foreach (part, &import.parts)
        if (applying && !apply(&import, part, error))
            return error_prefix(error, "group \"%s\"", part->wanted->key.group);
    terminal_line(&terminal, STYLE_BOLD, "%zu %s, %zu kept, %zu skipped, %zu the same already.",
                  tally.set, applying ? "set" : "to set", tally.kept, tally.skipped, tally.same);
    if (!applying)
        terminal_line(&terminal, STYLE_PLAIN, "Nothing was changed. Add --apply to go ahead.");
    call->check_failed = tally.skipped > 0;
    return true;
}

const Command offsets_import_command = {
    .name = "offsets import",
    .summary = "Commit positions from a file, and save them",
    .description = "FILE is JSON from offsets export, the CSV of kafka-consumer-groups, or Spark's "
                   "offsets; - is "
                   "standard input. It shows what would change, and writes only with --apply. "
                   "The exit code is 3 if a position is skipped.",
    .operands = "FILE",
    .fewest_operands = 1,
    .most_operands = 1,
    .examples = EXAMPLES(
        {"See what is missing", "offsets import ledgers.json --bootstrap-servers kafka:9092"},
        {"Move a group", "offsets import old.csv -g billing -F kafka.conf --overwrite --apply"}),
    .options = OPTIONS(
        {"group", 'g', .placeholder = "NAME",
         .help = "Only this group; a file that names none needs it"},
        {"apply", .type = OPTION_BOOL, .help = "Make the changes"},
        {"overwrite", .type = OPTION_BOOL, .help = "Also move positions that the brokers have"},
        {"save", .type = OPTION_BOOL, .fallback = "true", .help = "Also save each group's ledger"}),
    .shared = {&ledger_options, &kafka_options, &kubernetes_options},
    .run = run,
};
