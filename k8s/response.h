/* Reading what the API server sends. No I/O. Private to k8s/. */
#pragma once

#include "common/json.h"
#include "common/text.h"

/* Parses a response, or one event of a watch, and may change `text` on the way. A NUL in a string
 * becomes U+FFFD, so that one odd object cannot make a whole list unreadable. The caller owns the
 * value. The error never quotes the text. */
[[nodiscard]] json_t *response_parse(Buffer *text, Error *error);
/* Stores the error for an HTTP status, and gives false. */
[[nodiscard]] bool response_refusal(int64_t status, const char *words, Error *error);
/* Drops managedFields, which nothing here reads and which can be half of an object. */
void response_trim(json_t *object);
