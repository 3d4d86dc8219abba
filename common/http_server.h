/* A small HTTP server for probes and metrics, on a thread of its own. It answers GET and HEAD. */
#pragma once

#include "common/error.h"
#include "common/text.h"

constexpr int HTTP_HEADERS_LIMIT_BYTES = 16384;
constexpr int HTTP_BODY_LIMIT_BYTES = 1024;
/* One more connection closes the oldest, so that stuck clients cannot keep a probe out. */
constexpr int HTTP_CONNECTIONS_LIMIT = 64;
constexpr int HTTP_IDLE_LIMIT_MS = 10000;
/* Responses that clients have not taken yet. Past this, the oldest of those clients are closed. */
constexpr size_t HTTP_UNSENT_LIMIT_BYTES = (size_t)32 << 20;

typedef struct {
    int status;               /* starts as 200 */
    const char *content_type; /* starts as plain text */
    Buffer body;
} HttpResponse;

/* Runs on the server's thread, so it must not wait for anything slow. */
typedef void HttpHandler(void *context, HttpResponse *response);

typedef struct {
    const char *path;
    HttpHandler *handler;
} HttpRoute;

typedef struct HttpServer HttpServer;

/* `address` is ":8080" for every interface, "127.0.0.1:8080" or "[::1]:8080". Port 0 takes a free
 * one. It logs "listening" with the bound `address`. `routes` ends with a zeroed one; it and
 * `context` are borrowed. */
[[nodiscard]] HttpServer *http_server_start(const char *address, const HttpRoute *routes,
                                            void *context, Error *error);
/* Ends the thread, closes every connection and frees the server. */
void http_server_stop(HttpServer *server);
DEFINE_AUTO(HttpServer, http_server_stop)
