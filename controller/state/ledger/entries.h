/* The text of a ledger file, and where each ledger is in it. Only the ledger in hand is parsed or
 * printed, so that a group's turn costs little time and memory however many others the file has.
 * Private to this folder. */
#pragma once

#include "common/json_outline.h"
#include "controller/state/ledger/ledger.h"

/* Borrowed text. */
typedef struct {
    const char *text;
    size_t length;
} Piece;
typedef VEC(Piece) Pieces;

typedef struct {
    Piece piece;
    Ledger *head; /* all but the positions */
} LedgerEntry;

/* A zeroed one is empty. */
typedef struct {
    Buffer text;
    JsonOutline outline;
    VEC(LedgerEntry) list;
} LedgerEntries;

void entries_clear(LedgerEntries *entries);
/* Fills the list from `text`, and checks all but the positions. */
[[nodiscard]] bool entries_find(LedgerEntries *entries, Error *error);
/* Makes an empty one into a file with just that ledger. */
[[nodiscard]] bool entries_print(LedgerEntries *entries, Ledger *ledger, Error *error);

/* Null if there is none. */
const LedgerEntry *entries_get(const LedgerEntries *entries, LedgerKey key);
/* The whole ledger, with its revision. The caller frees it. */
[[nodiscard]] Ledger *entries_read(const LedgerEntries *entries, const LedgerEntry *entry,
                                   Error *error);
/* The caller frees it. */
char *entry_revision(const LedgerEntry *entry);

/* The text of a file that lacks `removed` and ends with `added`. Either may be null. The caller
 * clears the list. */
Pieces entries_join(const LedgerEntries *entries, const LedgerEntry *removed,
                    const LedgerEntry *added);
