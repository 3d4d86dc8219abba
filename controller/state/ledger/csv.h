/* The CSV of `kafka-consumer-groups --reset-offsets`: lines of topic, partition and offset, with
 * the group first where there may be several. It has no ids, epochs or metadata. */
#pragma once

#include "controller/state/ledger/ledger.h"

constexpr int CSV_LIMIT_POSITIONS = 1000000;

void ledger_write_csv(const Ledger *ledger, bool with_group, Buffer *csv);
/* Appends a ledger for each group. `group`, which may be null, is that of lines with none. Errors
 * are ERROR_INVALID, and name the line. */
[[nodiscard]] bool ledgers_read_csv(const char *text, size_t length, const char *group,
                                    const char *cluster_id, Ledgers *ledgers, Error *error);
