#include "controller/state/ledger/csv.h"

#include <inttypes.h>
#include <strings.h>

#include "common/number.h"

constexpr int MOST_FIELDS = 4;

static void write_field(const char *text, Buffer *csv) {
    bool quoted = !*text || text[strspn(text, TOPIC_NAME_LETTERS)];
    buffer_append(csv, "\"", quoted);
    for (const char *at = text; *at; at++)
        buffer_append(csv, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    buffer_printf(csv, "%s,", quoted ? "\"" : "");
}

void ledger_write_csv(const Ledger *ledger, bool with_group, Buffer *csv) {
    vec_foreach (position, &ledger->positions) {
        if (with_group)
            write_field(ledger->key.group, csv);
        write_field(position->topic, csv);
        buffer_printf(csv, "%d,%" PRId64 "\n", position->partition, position->offset);
    }
}

typedef struct {
    const char *at;
    size_t line;
} Cursor;

static bool read_field(Cursor *cursor, Strings *fields, Error *error) {
    SCOPED(buffer_clear) Buffer field = {0};
    const char *at = cursor->at + strspn(cursor->at, " \t");
    if (*at == '"') {
        for (at++; *at != '"' || at[1] == '"'; at++) {
            at += *at == '"';
            if (!*at)
                return error_set(error, ERROR_INVALID, "a quote is not closed");
            cursor->line += *at == '\n';
            buffer_append(&field, at, 1);
        }
        at += 1 + strspn(at + 1, " \t");
    } else {
        size_t length = strcspn(at, ",\r\n"), kept = length;
        while (kept && strchr(" \t", at[kept - 1]))
            kept--;
        buffer_append(&field, at, kept);
        at += length;
    }
    cursor->at = at;
    vec_push(fields, buffer_take(&field));
    return strchr(",\r\n", *at) || error_set(error, ERROR_INVALID, "text follows a closing quote");
}

static bool read_fields(Cursor *cursor, Strings *fields, Error *error) {
    for (;; cursor->at++) {
        if (!read_field(cursor, fields, error))
            return false;
        if (*cursor->at != ',' || fields->count > MOST_FIELDS)
            break;
    }
    return fields->count == MOST_FIELDS || fields->count == MOST_FIELDS - 1 ||
           error_set(error, ERROR_INVALID, "write [GROUP,]TOPIC,PARTITION,OFFSET");
}

/* Leaves the cursor at a line with content, or at the end. */
static bool skip_to_content(Cursor *cursor) {
    for (;;) {
        cursor->at += strspn(cursor->at, " \t\r");
        /* A spreadsheet saves an empty row as commas. */
        const char *past_commas = cursor->at + strspn(cursor->at, ", \t\r");
        if (!*past_commas || *past_commas == '\n')
            cursor->at = past_commas;
        /* Kafka's tool quotes a name that starts with #. */
        if (*cursor->at == '#')
            cursor->at += strcspn(cursor->at, "\n");
        if (*cursor->at != '\n')
            return *cursor->at;
        cursor->at++;
        cursor->line++;
    }
}

static bool add_row(const Strings *fields, LedgerKey key, Map *by_group, Ledgers *ledgers,
                    Error *error) {
    char *const *rest = fields->items + fields->count - 3;
    int64_t partition = 0, offset = 0;
    if (!by_group->count && !strcasecmp(rest[1], "partition"))
        return true; /* a heading */
    if (fields->count == MOST_FIELDS)
        key.group = fields->items[0];
    if (!key.group || !*key.group)
        return error_set(error, ERROR_INVALID, "it names no group: add --group");
    if (!topic_name_is_valid(rest[0]))
        return error_set(error, ERROR_INVALID, "\"%.60s\" cannot be a topic's name", rest[0]);
    if (!number_parse(rest[1], &partition) || !number_parse(rest[2], &offset) || partition < 0 ||
        partition > INT32_MAX || offset < 0)
        return error_set(error, ERROR_INVALID,
                         "the partition and the offset must be whole numbers from 0 up");
    Ledger *ledger = map_get(by_group, key.group);
    if (!ledger) {
        ledger = *vec_push(ledgers, ledger_new(key));
        map_put(by_group, key.group, ledger);
    }
    ledger_add(ledger, &(KafkaPosition){rest[0], (int32_t)partition, KAFKA_NO_EPOCH, offset, ""},
               nullptr);
    return true;
}

bool ledgers_read_csv(const char *text, size_t length, const char *group, const char *cluster_id,
                      Ledgers *ledgers, Error *error) {
    if (strlen(text) != length)
        return error_set(error, ERROR_INVALID, "it is not text in UTF-8");
    Cursor cursor = {text_skip_mark(text), 1};
    SCOPED(map_clear) Map by_group = {0};
    for (size_t rows = 1; skip_to_content(&cursor); rows++) {
        SCOPED(strings_clear) Strings fields = {0};
        size_t line = cursor.line;
        if (rows > CSV_LIMIT_POSITIONS)
            return error_set(error, ERROR_INVALID, "it has more than %d positions",
                             CSV_LIMIT_POSITIONS);
        if (!read_fields(&cursor, &fields, error) ||
            !add_row(&fields, (LedgerKey){group, cluster_id, nullptr}, &by_group, ledgers, error))
            return error_prefix(error, "line %zu", line);
    }
    vec_foreach (ledger, ledgers) {
        if ((*ledger)->positions.count > LEDGER_LIMIT_POSITIONS)
            return error_set(error, ERROR_INVALID, "group \"%s\" has more than %d positions",
                             (*ledger)->key.group, LEDGER_LIMIT_POSITIONS);
        if (!ledger_sort(*ledger, error))
            return error_prefix(error, "group \"%s\"", (*ledger)->key.group);
    }
    return true;
}
