/* One connection to a broker: it frames requests, and knows which versions the broker offers.
 * Answers come in the order of their requests. After any error, close it. */
#pragma once

#include <poll.h>

#include "controller/kafka/protocol/request.h"
#include "controller/kafka/protocol/socket.h"

/* Twenty times the metadata of 200,000 partitions. */
constexpr int RESPONSE_LIMIT_BYTES = 200 * 1024 * 1024;

typedef struct Connection Connection;

/* Connects and asks for the versions. The settings must outlive the connection. */
[[nodiscard]] Connection *connection_open(const KafkaSettings *settings, const char *address,
                                          Deadline deadline, Error *error);
/* Requests that have not left this machine yet never will. */
void connection_close(Connection *connection);
DEFINE_AUTO(Connection, connection_close)

/* For a connection with nothing outstanding: whether the broker has left it open. */
bool connection_alive(Connection *connection);
/* Whether it has had no answer but the list of versions. */
bool connection_is_new(const Connection *connection);
/* The newest version that both sides know, or ERROR_UNSUPPORTED. */
[[nodiscard]] bool connection_version(const Connection *connection, const Request *request,
                                      int *version, Error *error);

/* Whether the last request is still on its way out. Queue no other until it is gone. */
bool connection_sending(const Connection *connection);
void connection_queue(Connection *connection, int key, int version, const Writer *body);
/* Sends and receives what it can without blocking. Sets `*moved` if any bytes did. Once an answer
 * is whole, `answer->at` is its body, which is borrowed until the next call. */
[[nodiscard]] bool connection_pump(Connection *connection, bool flexible, WireReader *answer,
                                   bool *moved, Error *error);
/* What to wait for after a pump that moved nothing. */
struct pollfd connection_poll(const Connection *connection);
/* Frees the last answer. */
void connection_release(Connection *connection);

/* One request, and the wait for its answer. */
[[nodiscard]] bool connection_call(Connection *connection, int key, int version, const Writer *body,
                                   WireReader *answer, Deadline deadline, Error *error);
