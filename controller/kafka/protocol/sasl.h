/* Logging in on a new connection. */
#pragma once

#include "controller/kafka/protocol/connection.h"

/* `token` is for OAUTHBEARER. `*lifetime_ms` is how long the broker honours the login, or 0 for as
 * long as the connection lasts. Refused credentials are ERROR_DENIED. */
[[nodiscard]] bool sasl_login(Connection *connection, const KafkaSettings *settings,
                              const char *token, int64_t *lifetime_ms, Deadline deadline,
                              Error *error);
