/* A function that can fail returns false or null, and describes the failure in its last argument.
 * It writes its other outputs only on success, and never also logs the error. */
#pragma once

#include <stdint.h>

#include "common/memory.h"

/* Only the differences that a caller acts on. */
typedef enum : uint8_t {
    ERROR_NONE,
    ERROR_FAILED,      /* may pass by itself: try again */
    ERROR_INVALID,     /* bad input: trying again will not help */
    ERROR_NOT_FOUND,   /* the thing asked for does not exist */
    ERROR_CONFLICT,    /* someone else changed it first */
    ERROR_DENIED,      /* credentials, an ACL or an RBAC rule */
    ERROR_UNSUPPORTED, /* the server does not offer this */
    ERROR_TIMEOUT,
    ERROR_CANCELLED,
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char *message;
} Error;

#define AUTO_ERROR(name) SCOPED(error_clear) Error name = {0}

/* These take null for `error`, and their arguments may point into its old message. */
void error_store(Error *error, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3, 4);
void error_add_context(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_clear(Error *error);

static inline bool error_false(void) {
    return false;
}

/* Both give false, for `return error_set(...)`. A prefix is joined to the message by ": ". */
#define error_set(...) (error_store(__VA_ARGS__), error_false())
#define error_prefix(...) (error_add_context(__VA_ARGS__), error_false())
#define error_copy(error, source) error_set((error), (source)->kind, "%s", (source)->message)
