/* The offsets in a Spark checkpoint. */
#pragma once

#include "controller/state/ledger/ledger.h"

/* Whether the text is a file of a checkpoint's `offsets`, and not only one source's JSON. */
bool spark_is_offsets_file(const char *text);
/* Takes either into an empty ledger. Sources other than Kafka are left out, and where two read one
 * partition, the slower counts. Errors are ERROR_INVALID. */
[[nodiscard]] bool spark_read_offsets(const char *text, Ledger *ledger, Error *error);
