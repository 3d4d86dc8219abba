/* The files in which a consumer keeps its own positions: librdkafka's file store, or a Spark
 * checkpoint. */
#pragma once

#include "controller/state/ledger/ledger.h"

typedef enum : uint8_t { FILES_NONE, FILES_LIBRDKAFKA, FILES_SPARK } FilesKind;

/* It borrows its strings. */
typedef struct {
    FilesKind kind;
    const char *folder, *group;
} PositionFiles;

/* Takes "librdkafka:DIR" or "spark:DIR". */
[[nodiscard]] bool position_files_parse(const char *text, PositionFiles *files, Error *error);
/* Fills an empty ledger. A file that is empty or half written gives no position. */
[[nodiscard]] bool position_files_read(const PositionFiles *files, Ledger *ledger, Error *error);
/* Writes one of librdkafka's, unless the partition has a file. Sets `*written` if it did. */
[[nodiscard]] bool position_files_restore(const PositionFiles *files, const KafkaPosition *position,
                                          bool *written, Error *error);
