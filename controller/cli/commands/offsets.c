/* offsets show, export and forget. */
#include <inttypes.h>

#include "common/clock.h"
#include "common/signals.h"
#include "controller/cli/options/offsets_store.h"
#include "controller/cli/screens/output.h"
#include "controller/cli/screens/table.h"
#include "controller/model/policy/units.h"
#include "controller/state/ledger/csv.h"

typedef struct {
    OpenStore open;
    Ledgers ledgers;
    Strings faults;
    Deadline deadline;
} Selection;

static void selection_clear(Selection *selection) {
    ledgers_clear(&selection->ledgers);
    strings_clear(&selection->faults);
    open_store_close(&selection->open);
}

static int compare_ledgers(const void *left, const void *right) {
    const LedgerKey *a = &(*(Ledger *const *)left)->key, *b = &(*(Ledger *const *)right)->key;
    return strcmp(a->group, b->group)             ?: strcmp(a->cluster_id, b->cluster_id)
               ?: strcmp(a->policy ?: "", b->policy ?: "");
}

static bool is_chosen(const Call *call, const Ledger *ledger) {
    const char *cluster_id = call_text(call, "cluster-id");
    return (!call->operands.count || strings_contain(&call->operands, ledger->key.group)) &&
           (!cluster_id || text_equal(cluster_id, ledger->key.cluster_id));
}

static bool has_group(const Ledgers *ledgers, const char *group) {
    vec_foreach (ledger, ledgers)
        if (text_equal((*ledger)->key.group, group))
            return true;
    return false;
}

static bool select_ledgers(const Call *call, Selection *selection, Error *error) {
    selection->deadline = deadline_after(OFFSETS_COMMAND_LIMIT_MS, signals_catch());
    SCOPED(ledgers_clear) Ledgers all = {0};
    const char *only = call->operands.count == 1 ? call_operand(call, 0) : nullptr;
    if (!call_open_store(call, &selection->open, error) ||
        !ledger_list(&selection->open.store, only, &all, &selection->faults, selection->deadline,
                     error))
        return false;
    vec_foreach (ledger, &all)
        if (is_chosen(call, *ledger))
            vec_push(&selection->ledgers, TAKE(*ledger));
    vec_sort(&selection->ledgers, compare_ledgers);
    const LedgerStore *store = &selection->open.store;
    vec_foreach (group, &call->operands)
        if (!selection->faults.count && !has_group(&selection->ledgers, *group))
            return error_set(error, ERROR_NOT_FOUND, "%s%s has no ledger of group \"%s\"",
                             store->path ? "" : "namespace ", store->path ?: store->ns, *group);
    return true;
}

static bool check_faults(const Selection *selection, Error *error) {
    AUTO_FREE char *faults = strings_join(&selection->faults, "; ");
    return !*faults || error_set(error, ERROR_FAILED, "cannot read %s", faults);
}

static void show_summary(const Ledgers *ledgers, const Terminal *terminal) {
    AUTO(Table) *table = TABLE("GROUP", ">TOPICS", ">PARTITIONS", "SAVED", "BY", "CLUSTER");
    vec_foreach (item, ledgers) {
        const Ledger *ledger = *item;
        int64_t age_ms = (clock_wall_ms() - ledger->saved_ms) / SECOND_MS * SECOND_MS;
        table_cell(table, STYLE_PLAIN, "%s", ledger->key.group);
        table_cell(table, STYLE_PLAIN, "%zu", ledger->topic_ids.count);
        table_cell(table, STYLE_PLAIN, "%zu", ledger->positions.count);
        table_cell(table, STYLE_PLAIN, "%s ago", DURATION_TEXT(age_ms > 0 ? age_ms : 0));
        table_cell(table, STYLE_PLAIN, "%s%s", ledger->key.policy ? "policy " : "",
                   ledger->key.policy ?: ledger->saved_by ?: "");
        table_cell(table, STYLE_DIM, "%s", ledger->key.cluster_id);
    }
    table_print(table, terminal, 0);
}

static void show_positions(const Ledger *ledger, const Terminal *terminal) {
    AUTO(Table) *table = TABLE("TOPIC", ">PARTITION", ">OFFSET", ">EPOCH", "METADATA");
    vec_foreach (position, &ledger->positions) {
        table_cell(table, STYLE_PLAIN, "%s", position->topic);
        table_cell(table, STYLE_PLAIN, "%d", position->partition);
        table_cell(table, STYLE_PLAIN, "%" PRId64, position->offset);
        if (position->leader_epoch == KAFKA_NO_EPOCH)
            table_cell(table, STYLE_DIM, "-");
        else
            table_cell(table, STYLE_PLAIN, "%d", position->leader_epoch);
        table_cell(table, STYLE_DIM, "%s", position->metadata);
    }
    terminal_end_line(terminal);
    terminal_line(terminal, STYLE_BOLD, "%s, on cluster %s", ledger->key.group,
                  ledger->key.cluster_id);
    table_print(table, terminal, 2);
}

static bool run_show(Call *call, Error *error) {
    SCOPED(selection_clear) Selection selection = {0};
    if (!select_ledgers(call, &selection, error))
        return false;
    Terminal terminal = terminal_open(stdout);
    if (output_is_structured(call)) {
        AUTO_JSON *json = ledgers_to_json(&selection.ledgers);
        output_print(call, json);
    } else if (selection.ledgers.count) {
        show_summary(&selection.ledgers, &terminal);
        for (size_t i = 0; call->operands.count && i < selection.ledgers.count; i++)
            show_positions(selection.ledgers.items[i], &terminal);
    } else if (!selection.faults.count) {
        terminal_line(&terminal, STYLE_PLAIN, "No positions are saved.");
    }
    return check_faults(&selection, error);
}

/* A backup that cannot be imported must not pass for one. */
static bool print_backup(const Buffer *backup, Error *error) {
    if (backup->length > LEDGER_FILE_LIMIT_BYTES)
        return error_set(error, ERROR_INVALID,
                         "it takes %zu bytes, and offsets import reads %zu: name fewer groups",
                         backup->length, LEDGER_FILE_LIMIT_BYTES);
    fputs(backup->data ?: "", stdout);
    return true;
}

static bool run_export(Call *call, Error *error) {
    SCOPED(selection_clear) Selection selection = {0};
    /* A backup that silently lacks a group is worse than none. */
    if (!select_ledgers(call, &selection, error) || !check_faults(&selection, error))
        return false;
    const Ledgers *ledgers = &selection.ledgers;
    SCOPED(buffer_clear) Buffer backup = {0};
    if (text_equal(call_text(call, "output"), "json")) {
        AUTO_JSON *json = ledgers_to_json(ledgers);
        AUTO_FREE char *text = json_print_indented(json);
        buffer_printf(&backup, "%s\n", text);
        return print_backup(&backup, error);
    }
    /* Of a sidecar's ledger and the controller's, the later counts. */
    size_t lines = 0;
    const Ledger *latest = nullptr;
    for (size_t i = 0; i < ledgers->count; i++) {
        const Ledger *ledger = ledgers->items[i];
        if (!text_equal(ledger->key.cluster_id, ledgers->items[0]->key.cluster_id))
            return error_set(error, ERROR_INVALID,
                             "CSV cannot tell clusters apart: choose one with --cluster-id");
        latest = latest && latest->saved_ms > ledger->saved_ms ? latest : ledger;
        if (i + 1 < ledgers->count &&
            text_equal(ledgers->items[i + 1]->key.group, ledger->key.group))
            continue;
        lines += latest->positions.count;
        ledger_write_csv(TAKE(latest), call->operands.count != 1, &backup);
    }
    if (lines > CSV_LIMIT_POSITIONS)
        return error_set(error, ERROR_INVALID,
                         "it takes %zu lines, and offsets import reads %d: name fewer groups",
                         lines, CSV_LIMIT_POSITIONS);
    return print_backup(&backup, error);
}

static bool forget_topics(const Selection *selection, Ledger *ledger, const Strings *topics,
                          Error *error) {
    size_t count = ledger->positions.count;
    vec_keep(position, &ledger->positions, !strings_contain(topics, position->topic));
    return ledger->positions.count == count ||
           ledger_save(&selection->open.store, ledger, selection->deadline, error);
}

static bool run_forget(Call *call, Error *error) {
    SCOPED(selection_clear) Selection selection = {0};
    if (!select_ledgers(call, &selection, error) || !check_faults(&selection, error))
        return false;
    const Strings *topics = call_list(call, "topic");
    vec_foreach (topic, topics) {
        bool known = false;
        vec_foreach (ledger, &selection.ledgers)
            known |= ledger_has_topic(*ledger, *topic);
        if (!known)
            return error_set(error, ERROR_NOT_FOUND, "no position on topic %s is saved", *topic);
    }
    Terminal terminal = terminal_open(stdout);
    vec_foreach (item, &selection.ledgers) {
        Ledger *ledger = *item;
        size_t count = ledger->positions.count;
        if (topics->count
                ? !forget_topics(&selection, ledger, topics, error)
                : !ledger_remove(&selection.open.store, ledger->key, selection.deadline, error))
            return false;
        terminal_line(&terminal, STYLE_PLAIN, "%s: forgot %zu of %zu saved positions.",
                      ledger->key.group, count - (topics->count ? ledger->positions.count : 0),
                      count);
    }
    terminal_paragraph(
        &terminal, STYLE_PLAIN, "",
        "Kafka is unchanged. A sidecar saves again whatever the brokers still have.");
    return true;
}

#define CLUSTER_OPTION {"cluster-id", .placeholder = "ID", .help = "Only ledgers of this cluster"}

const Command offsets_show_command = {
    .name = "offsets show",
    .summary = "List the saved groups, or show a group's positions",
    .operands = "[GROUP...]",
    .most_operands = SIZE_MAX,
    .examples = EXAMPLES({"Every ledger of a namespace", "offsets show -n shop"},
                         {"One group's positions", "offsets show billing"}),
    .options = OPTIONS(CLUSTER_OPTION),
    .shared = {&output_options, &ledger_options, &kubernetes_options},
    .run = run_show,
};

const Command offsets_export_command = {
    .name = "offsets export",
    .summary = "Print saved positions, as JSON or as Kafka's CSV",
    .description = "JSON has all that is saved, and is a ledger file. CSV is what "
                   "kafka-consumer-groups --reset-offsets --from-file reads: with one GROUP, lines "
                   "of topic, partition and offset, and otherwise with the group first.",
    .operands = "[GROUP...]",
    .most_operands = SIZE_MAX,
    .examples = EXAMPLES({"Back up a namespace's ledgers", "offsets export > ledgers.json"},
                         {"For Kafka's own tool", "offsets export billing -o csv > billing.csv"}),
    .options = OPTIONS({"output", 'o', OPTION_CHOICE, .choices = CHOICES("json", "csv"),
                        .fallback = "json", .help = "The format"},
                       CLUSTER_OPTION),
    .shared = {&ledger_options, &kubernetes_options},
    .run = run_export,
};

const Command offsets_forget_command = {
    .name = "offsets forget",
    .summary = "Drop saved positions, so that they are not restored",
    .description = "To replay on purpose: stop the consumers, forget the group, and then delete it "
                   "in Kafka.",
    .operands = "GROUP...",
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .examples = EXAMPLES({"A whole group", "offsets forget billing"},
                         {"A topic that it no longer reads", "offsets forget billing --topic old"}),
    .options = OPTIONS({"topic", .type = OPTION_LIST, .placeholder = "NAME",
                        .help = "Only the positions on this topic"},
                       CLUSTER_OPTION),
    .shared = {&ledger_options, &kubernetes_options},
    .run = run_forget,
};
