#include "common/http_server.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/deadline.h"
#include "common/log.h"
#include "common/number.h"
#include "common/thread.h"

typedef struct addrinfo AddressList;
DEFINE_AUTO(AddressList, freeaddrinfo)

struct HttpServer {
    const HttpRoute *routes;
    void *context;
    struct event_base *base;
    struct evhttp *http;
    struct event *stop_event, *arrival_event;
    Flag *stop;
    pthread_t thread;
    VEC(struct bufferevent *) arrivals;
    VEC(struct evhttp_connection *) connections; /* oldest first */
};

static void on_close(struct evhttp_connection *connection, void *context) {
    HttpServer *server = context;
    size_t kept = 0;
    vec_foreach (open, &server->connections)
        if (*open != connection)
            server->connections.items[kept++] = *open;
    server->connections.count = kept;
}

static void drop(HttpServer *server, struct evhttp_connection *connection) {
    on_close(connection, server);
    evhttp_connection_free(connection);
}

/* libevent 2.1 neither limits connections nor announces them. It does ask for each one's buffer,
 * and then makes the connection the argument of that buffer's callbacks. */
static struct bufferevent *on_accept(struct event_base *base, void *context) {
    HttpServer *server = context;
    struct bufferevent *socket = memory_check(bufferevent_socket_new(base, -1, 0));
    /* Stops reading from a client that sends requests and takes no responses. */
    bufferevent_setwatermark(socket, EV_READ, 0, (size_t)2 * HTTP_HEADERS_LIMIT_BYTES);
    bufferevent_incref(socket);
    vec_push(&server->arrivals, socket);
    event_active(server->arrival_event, 0, 0);
    return socket;
}

static void on_arrivals(int, short, void *context) {
    HttpServer *server = context;
    vec_foreach (socket, &server->arrivals) {
        void *connection = nullptr;
        bufferevent_getcb(*socket, nullptr, nullptr, nullptr, &connection);
        bufferevent_decref(*socket);
        if (!connection)
            continue;
        evhttp_connection_set_closecb(connection, on_close, server);
        vec_push(&server->connections, connection);
        if (server->connections.count > HTTP_CONNECTIONS_LIMIT)
            drop(server, server->connections.items[0]);
    }
    server->arrivals.count = 0;
}

static void limit_unsent(HttpServer *server, const struct evhttp_connection *asking) {
    size_t total = 0;
    for (size_t i = server->connections.count; i-- > 0;) {
        struct evhttp_connection *connection = server->connections.items[i];
        size_t unsent = evbuffer_get_length(
            bufferevent_get_output(evhttp_connection_get_bufferevent(connection)));
        total += unsent;
        if (unsent && total > HTTP_UNSENT_LIMIT_BYTES && connection != asking)
            drop(server, connection);
    }
}

static void route(const HttpServer *server, const struct evhttp_uri *uri, HttpResponse *response) {
    const HttpRoute *found = server->routes;
    while (found->path && !text_equal(found->path, evhttp_uri_get_path(uri)))
        found++;
    if (found->path) {
        found->handler(server->context, response);
    } else {
        response->status = HTTP_NOTFOUND;
        buffer_printf(&response->body, "not found\n");
    }
}

static void free_sent(const void *, size_t, void *body) {
    free(body);
}

static void on_request(struct evhttp_request *request, void *context) {
    HttpServer *server = context;
    HttpResponse response = {.status = HTTP_OK, .content_type = "text/plain; charset=utf-8"};
    route(server, evhttp_request_get_evhttp_uri(request), &response);
    limit_unsent(server, evhttp_request_get_connection(request));
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", response.content_type);
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    if (response.body.length && evhttp_request_get_command(request) == EVHTTP_REQ_GET)
        evbuffer_add_reference(evhttp_request_get_output_buffer(request), response.body.data,
                               response.body.length, free_sent, response.body.data);
    else
        buffer_clear(&response.body);
    evhttp_send_reply(request, response.status, nullptr, nullptr);
}

static void on_stop(int, short, void *base) {
    event_base_loopbreak(base);
}

static int listen_on(const char *host, const char *port, Error *error) {
    AUTO(AddressList) *found = nullptr;
    AddressList hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int code = getaddrinfo(host, port, &hints, &found);
    if (code) {
        error_store(error, ERROR_INVALID, "%s", gai_strerror(code));
        return -1;
    }
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0) {
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
        if (!bind(fd, found->ai_addr, found->ai_addrlen) && !listen(fd, SOMAXCONN))
            return fd;
    }
    error_store(error, ERROR_FAILED, "%m");
    if (fd >= 0)
        close(fd);
    return -1;
}

static int open_listener(const char *address, Error *error) {
    const char *colon = strrchr(address, ':');
    int64_t port = 0;
    bool bracketed = colon && address[0] == '[' && colon[-1] == ']';
    if (!colon || !number_parse(colon + 1, &port) || port < 0 || port > UINT16_MAX ||
        (!bracketed && colon != strchr(address, ':'))) {
        error_store(error, ERROR_INVALID, "write it as :8080, 127.0.0.1:8080 or [::1]:8080");
        return -1;
    }
    size_t bracket = bracketed ? 1 : 0;
    AUTO_FREE char *host = text_copy_n(address + bracket, (size_t)(colon - address) - 2 * bracket);
    if (*host)
        return listen_on(host, colon + 1, error);
    /* One socket serves both families, unless the kernel has no IPv6. */
    int fd = listen_on("::", colon + 1, nullptr);
    return fd >= 0 ? fd : listen_on("0.0.0.0", colon + 1, error);
}

static void announce(int fd) {
    struct sockaddr_storage bound = {0};
    socklen_t length = sizeof(bound);
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    getsockname(fd, (struct sockaddr *)&bound, &length);
    getnameinfo((struct sockaddr *)&bound, length, host, sizeof(host), port, sizeof(port),
                NI_NUMERICHOST | NI_NUMERICSERV);
    AUTO_FREE char *address = text_format(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
    log_info("listening", LOG_TEXT("address", address));
}

static void *serve(void *base) {
    event_base_dispatch(base);
    return nullptr;
}

HttpServer *http_server_start(const char *address, const HttpRoute *routes, void *context,
                              Error *error) {
    int fd = open_listener(address, error);
    if (fd < 0) {
        error_add_context(error, "cannot listen on \"%s\"", address);
        return nullptr;
    }
    HttpServer *server = NEW(HttpServer);
    server->routes = routes;
    server->context = context;
    server->stop = flag_new();
    server->base = memory_check(event_base_new());
    server->arrival_event = memory_check(event_new(server->base, -1, 0, on_arrivals, server));
    server->stop_event = memory_check(
        event_new(server->base, flag_fd(server->stop), EV_READ, on_stop, server->base));
    event_add(server->stop_event, nullptr);
    server->http = memory_check(evhttp_new(server->base));
    evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_max_headers_size(server->http, HTTP_HEADERS_LIMIT_BYTES);
    evhttp_set_max_body_size(server->http, HTTP_BODY_LIMIT_BYTES);
    evhttp_set_timeout(server->http, HTTP_IDLE_LIMIT_MS / SECOND_MS);
    evhttp_set_bevcb(server->http, on_accept, server);
    evhttp_set_gencb(server->http, on_request, server);
    memory_check(evhttp_accept_socket_with_handle(server->http, fd));
    announce(fd);
    server->thread = thread_start("http", serve, server->base);
    return server;
}

void http_server_stop(HttpServer *server) {
    if (!server)
        return;
    flag_raise(server->stop);
    pthread_join(server->thread, nullptr);
    on_arrivals(-1, 0, server);
    evhttp_free(server->http);
    event_free(server->stop_event);
    event_free(server->arrival_event);
    event_base_free(server->base);
    flag_free(server->stop);
    vec_clear(&server->arrivals);
    vec_clear(&server->connections);
    free(server);
}
