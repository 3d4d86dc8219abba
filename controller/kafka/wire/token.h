/* The OAUTHBEARER token that every connection of a client uses. */
#pragma once

#include "common/deadline.h"
#include "controller/kafka/settings.h"

/* Tokens that list many roles reach tens of kilobytes. */
#define TOKEN_LIMIT_BYTES ((size_t)256 * 1024)

typedef struct {
    char *value; /* NULL under any other mechanism */
    int64_t renew_at_ms;
} Token;

/* Rereads a token file, or asks the endpoint if the last token is near its end. */
bool token_refresh(Token *token, const KafkaSettings *settings, Deadline deadline, Error *error);
void token_clear(Token *token);
