/* The client's side of SCRAM (RFC 5802), without channel binding. No I/O. */
#pragma once

#include "common/error.h"

typedef struct {
    bool sha512;
    char *nonce, *first_bare;
    char *server_final; /* what a server that knows the password will say */
} Scram;

/* Each returns the next message to send, which the caller frees. */
char *scram_start(Scram *scram, bool sha512, const char *username, const char *nonce);
[[nodiscard]] char *scram_prove(Scram *scram, const char *password, const char *server_first,
                                Error *error);
[[nodiscard]] bool scram_verify(const Scram *scram, const char *server_final, Error *error);
void scram_clear(Scram *scram);
