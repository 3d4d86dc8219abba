#include "controller/state/ledger/entries.h"

#include <ctype.h>
#include <malloc.h>
#include <openssl/sha.h>

#include "common/base64.h"

#define PIECE(literal) {literal, sizeof(literal) - 1}

static_assert(LEDGER_FORMAT_VERSION == 1, "entries_join spells the version");

void entries_clear(LedgerEntries *entries) {
    vec_foreach (entry, &entries->list)
        ledger_free(entry->head);
    vec_clear(&entries->list);
    json_outline_clear(&entries->outline);
    buffer_clear(&entries->text);
}

static bool outline_file(LedgerEntries *entries, Error *error) {
    SCOPED(ledgers_clear) Ledgers missed = {0};
    if (!json_outline_parse(entries->text.data, entries->text.length, "ledgers", &entries->outline,
                            error) ||
        !ledgers_from_json(entries->outline.rest, &missed, error))
        return false;
    if (!missed.count)
        return true;
    /* The list's key was spelled with escapes. */
    AUTO_JSON *json = ledgers_to_json(&missed);
    AUTO_FREE char *plain = json_print_indented(json);
    entries_clear(entries);
    buffer_append(&entries->text, plain, strlen(plain));
    return json_outline_parse(entries->text.data, entries->text.length, "ledgers",
                              &entries->outline, error);
}

static Piece piece_at(const JsonOutline *outline, size_t index) {
    size_t first = outline->bounds.items[index] + 1, end = outline->bounds.items[index + 1];
    while (first < end && isspace((unsigned char)outline->text[first]))
        first++;
    while (first < end && isspace((unsigned char)outline->text[end - 1]))
        end--;
    return (Piece){&outline->text[first], end - first};
}

static Ledger *ledger_at(const json_t *json, size_t index, Error *error) {
    Ledger *ledger = json ? ledger_from_json(json, error) : nullptr;
    if (json && !ledger)
        error_add_context(error, "ledgers[%zu]", index);
    return ledger;
}

bool entries_find(LedgerEntries *entries, Error *error) {
    if (!outline_file(entries, error))
        return false;
    SCOPED(map_clear) Map names = {0};
    for (size_t i = 0; i < json_outline_count(&entries->outline); i++) {
        Piece piece = piece_at(&entries->outline, i);
        SCOPED(json_outline_clear) JsonOutline part = {0};
        /* The whole file's error names the right line. */
        if (!json_outline_parse(piece.text, piece.length, "topics", &part, nullptr))
            part.rest = json_outline_item(&entries->outline, i, error);
        Ledger *head = ledger_at(part.rest, i, error);
        if (!head)
            return false;
        vec_push(&entries->list, {piece, head});
        AUTO_FREE char *name = ledger_name(head->key);
        if (map_put(&names, name, head))
            return error_set(error, ERROR_INVALID, "group \"%s\" is there twice", head->key.group);
    }
    return true;
}

static int append(const char *text, size_t length, void *buffer) {
    buffer_append(buffer, text, length);
    return 0;
}

bool entries_print(LedgerEntries *entries, Ledger *ledger, Error *error) {
    AUTO_JSON *json = ledgers_to_json(&(Ledgers){.items = &ledger, .count = 1});
    json_dump_callback(json, append, &entries->text, JSON_INDENT(2));
    /* A save reads the file next, into a block too large to reuse what the tree leaves free. */
    json_decref(TAKE(json));
    malloc_trim(0);
    return entries_find(entries, error);
}

const LedgerEntry *entries_get(const LedgerEntries *entries, LedgerKey key) {
    vec_foreach (entry, &entries->list) {
        LedgerKey its = entry->head->key;
        if (text_equal(its.group, key.group) && text_equal(its.cluster_id, key.cluster_id) &&
            text_equal(its.policy, key.policy))
            return entry;
    }
    return nullptr;
}

Ledger *entries_read(const LedgerEntries *entries, const LedgerEntry *entry, Error *error) {
    size_t index = (size_t)(entry - entries->list.items);
    AUTO_JSON *json = json_outline_item(&entries->outline, index, error);
    Ledger *ledger = ledger_at(json, index, error);
    if (ledger)
        ledger->revision = entry_revision(entry);
    return ledger;
}

char *entry_revision(const LedgerEntry *entry) {
    unsigned char hash[SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)entry->piece.text, entry->piece.length, hash);
    return base64_encode(hash, sizeof(hash));
}

static void join(Pieces *pieces, const LedgerEntry *entry) {
    if (pieces->count > 1)
        vec_push(pieces, PIECE(","));
    vec_push(pieces, PIECE("\n    "));
    vec_push(pieces, entry->piece);
}

Pieces entries_join(const LedgerEntries *entries, const LedgerEntry *removed,
                    const LedgerEntry *added) {
    Pieces pieces = {0};
    vec_push(&pieces, PIECE("{\n  \"formatVersion\": 1,\n  \"ledgers\": ["));
    vec_foreach (entry, &entries->list)
        if (entry != removed)
            join(&pieces, entry);
    if (added)
        join(&pieces, added);
    if (pieces.count > 1)
        vec_push(&pieces, PIECE("\n  "));
    vec_push(&pieces, PIECE("]\n}\n"));
    return pieces;
}
