/* The OAUTHBEARER token that every connection of a client uses. */
#pragma once

#include "common/deadline.h"
#include "common/thread.h"
#include "controller/kafka/settings/settings.h"

/* Tokens that list many roles reach tens of kilobytes. */
constexpr size_t TOKEN_LIMIT_BYTES = (size_t)256 * 1024;

/* A zeroed one is empty. Threads may share it. */
typedef struct {
    pthread_mutex_t lock;
    char *value;
    int64_t renew_at_ms;
} Token;

/* Rereads a token file, or asks the endpoint if the last token is near its end. Puts a copy in
 * place of `*copy`, which stays null under any other mechanism. */
[[nodiscard]] bool token_get(Token *token, const KafkaSettings *settings, Deadline deadline,
                             char **copy, Error *error);
void token_clear(Token *token);
