/* Cuts a watch's stream of bytes into its events, one JSON object a line. No I/O. */
#pragma once

#include "common/json.h"
#include "common/text.h"

/* The API server takes no request over 3 MiB, and escapes can double that. */
constexpr size_t WATCH_EVENT_LIMIT_BYTES = (size_t)8 << 20;

/* `type` is ADDED, MODIFIED, DELETED, BOOKMARK or ERROR. `object` is a JSON object, which the
 * handler may change, and keep by taking a reference. */
typedef bool WatchEventHandler(void *context, const char *type, json_t *object, Error *error);

/* Calls `handle` for each event that `bytes` completes, and keeps what is left in `pending`, which
 * starts empty. Stops at the first event that is malformed, too large or refused by the handler. */
[[nodiscard]] bool splitter_feed(Buffer *pending, const char *bytes, size_t length,
                                 WatchEventHandler *handle, void *context, Error *error);
