/* A TCP or TLS stream, on libcurl. Only opening it blocks. */
#pragma once

#include "common/deadline.h"
#include "controller/kafka/settings/settings.h"

typedef struct Socket Socket;

/* `address` is host:port. A certificate that does not verify is ERROR_DENIED. */
[[nodiscard]] Socket *socket_open(const KafkaSettings *settings, const char *address,
                                  Deadline deadline, Error *error);
void socket_close(Socket *stream);
/* Makes closing discard whatever has not left this machine yet. */
void socket_abort(Socket *stream);
int socket_fd(const Socket *stream);

/* Both give a count of 0 where they would block. The stream's end is an error. */
[[nodiscard]] bool socket_send(Socket *stream, const void *bytes, size_t length, size_t *sent,
                               Error *error);
[[nodiscard]] bool socket_receive(Socket *stream, void *bytes, size_t length, size_t *received,
                                  Error *error);
