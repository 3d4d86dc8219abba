#include "controller/kafka/protocol/connection.h"

#include "common/number.h"
#include "controller/kafka/settings/properties.h"

constexpr int API_VERSIONS_KEY = 18;
/* Above every key that we use. */
constexpr int KEY_LIMIT = 96;
constexpr int SIZE_BYTES = 4;
constexpr int CHUNK_BYTES = 16384;
/* The first byte of a TLS alert, which is what a TLS listener answers to plain text. */
constexpr int TLS_ALERT = 0x15;

struct Connection {
    Socket *socket;
    const char *client_id;
    struct {
        bool offered;
        int16_t oldest, newest;
    } versions[KEY_LIMIT];
    uint32_t requests, answers; /* also the correlation ids */
    Writer out;
    size_t sent;
    Buffer in;
    bool answered; /* `in` is whole and was handed out */
};

void connection_close(Connection *connection) {
    if (!connection)
        return;
    if (connection->requests != connection->answers)
        socket_abort(connection->socket);
    socket_close(connection->socket);
    writer_clear(&connection->out);
    buffer_clear(&connection->in);
    free(connection);
}

bool connection_alive(Connection *connection) {
    char byte = 0;
    size_t received = 0;
    return socket_receive(connection->socket, &byte, 1, &received, nullptr) && received == 0;
}

bool connection_is_new(const Connection *connection) {
    return connection->answers == 1;
}

bool connection_version(const Connection *connection, const Request *request, int *version,
                        Error *error) {
    auto broker = &connection->versions[request->key];
    int newest = (int)min64(broker->newest, request->newest);
    if (!broker->offered || newest < max64(broker->oldest, request->oldest))
        return error_set(error, ERROR_UNSUPPORTED,
                         "the broker does not offer %s (version %d to %d)", request->name,
                         request->oldest, request->newest);
    *version = newest;
    return true;
}

bool connection_sending(const Connection *connection) {
    return connection->out.bytes.length > 0;
}

void connection_queue(Connection *connection, int key, int version, const Writer *body) {
    SCOPED(writer_clear) Writer header = {0};
    write_i16(&header, (int16_t)key);
    write_i16(&header, (int16_t)version);
    write_i32(&header, (int32_t)connection->requests++);
    write_text(&header, connection->client_id);
    header.flexible = body->flexible;
    write_tags(&header);
    write_i32(&connection->out, (int32_t)(header.bytes.length + body->bytes.length));
    buffer_append(&connection->out.bytes, header.bytes.data, header.bytes.length);
    if (body->bytes.data)
        buffer_append(&connection->out.bytes, body->bytes.data, body->bytes.length);
}

static bool send_some(Connection *connection, bool *moved, Error *error) {
    const Buffer *out = &connection->out.bytes;
    for (size_t sent = 1; sent > 0 && connection_sending(connection);) {
        if (!socket_send(connection->socket, out->data + connection->sent,
                         out->length - connection->sent, &sent, error))
            return false;
        *moved |= sent > 0;
        connection->sent += sent;
        if (connection->sent == out->length) {
            writer_clear(&connection->out);
            connection->sent = 0;
        }
    }
    return true;
}

static WireReader received_bytes(const Connection *connection) {
    return (WireReader){.at = (const uint8_t *)connection->in.data, .left = connection->in.length};
}

/* How long the answer is, as far as is known yet. */
static bool expected_bytes(const Connection *connection, size_t *expected, Error *error) {
    WireReader reader = received_bytes(connection);
    int32_t size = read_i32(&reader);
    if (size >> 24 == TLS_ALERT)
        return error_set(error, ERROR_INVALID,
                         "it speaks TLS, so security.protocol must be SSL or SASL_SSL");
    if (size < 0 || size > RESPONSE_LIMIT_BYTES)
        return error_set(error, ERROR_FAILED,
                         "its answer is over the limit of %d bytes; is this a Kafka listener?",
                         RESPONSE_LIMIT_BYTES);
    *expected = SIZE_BYTES + (size_t)size;
    return true;
}

static bool open_answer(Connection *connection, bool flexible, WireReader *answer, Error *error) {
    WireReader reader = received_bytes(connection);
    reader.flexible = flexible;
    read_i32(&reader);
    uint32_t correlation = (uint32_t)read_i32(&reader);
    skip_tags(&reader);
    if (reader.failed || correlation != connection->answers)
        return error_set(error, ERROR_FAILED, "its answer does not match the request");
    connection->answers++;
    connection->answered = true;
    *answer = reader;
    return true;
}

void connection_release(Connection *connection) {
    if (connection->answered)
        buffer_clear(&connection->in);
    connection->answered = false;
}

bool connection_pump(Connection *connection, bool flexible, WireReader *answer, bool *moved,
                     Error *error) {
    *answer = (WireReader){0};
    connection_release(connection);
    if (!send_some(connection, moved, error))
        return false;
    /* The buffer grows with what arrives, not with what the broker announces. */
    for (size_t received = 1, expected = 0; received > 0;) {
        if (!expected_bytes(connection, &expected, error))
            return false;
        size_t missing = expected - connection->in.length;
        if (missing == 0)
            return open_answer(connection, flexible, answer, error);
        char chunk[CHUNK_BYTES];
        if (!socket_receive(connection->socket, chunk,
                            missing < sizeof(chunk) ? missing : sizeof(chunk), &received, error))
            return false;
        if (received > 0)
            buffer_append(&connection->in, chunk, received);
        *moved |= received > 0;
    }
    return true;
}

struct pollfd connection_poll(const Connection *connection) {
    return (struct pollfd){.fd = socket_fd(connection->socket),
                           .events = connection_sending(connection) ? POLLIN | POLLOUT : POLLIN};
}

bool connection_call(Connection *connection, int key, int version, const Writer *body,
                     WireReader *answer, Deadline deadline, Error *error) {
    connection_queue(connection, key, version, body);
    for (bool moved = false; deadline_check(deadline, error);) {
        if (!connection_pump(connection, body->flexible, answer, &moved, error))
            return false;
        if (answer->at)
            return true;
        struct pollfd events[] = {connection_poll(connection),
                                  {.fd = flag_fd(deadline.cancel), .events = POLLIN}};
        poll(events, COUNT_OF(events), deadline_left_ms(deadline));
    }
    return false;
}

static bool learn_versions(Connection *connection, Deadline deadline, Error *error) {
    WireReader reader = {0};
    if (!connection_call(connection, API_VERSIONS_KEY, 0, &(Writer){0}, &reader, deadline, error))
        return false;
    int code = read_i16(&reader);
    read_each (apis, &reader) {
        uint16_t key = (uint16_t)read_i16(&reader);
        int16_t oldest = read_i16(&reader);
        int16_t newest = read_i16(&reader);
        if (key < KEY_LIMIT)
            connection->versions[key] = (typeof(*connection->versions)){true, oldest, newest};
    }
    if (code != CODE_NONE || reader.failed)
        return error_set(error, ERROR_FAILED, "it did not say which requests it offers");
    return true;
}

Connection *connection_open(const KafkaSettings *settings, const char *address, Deadline deadline,
                            Error *error) {
    Socket *stream = socket_open(settings, address, deadline, error);
    if (!stream)
        return nullptr;
    AUTO(Connection) *connection = NEW(Connection);
    connection->socket = stream;
    connection->client_id = properties_client_id(settings);
    if (learn_versions(connection, deadline, error))
        return TAKE(connection);
    /* Under TLS 1.3, a broker refuses the client's certificate only after the handshake. */
    if (error && error->kind == ERROR_FAILED && properties_use_tls(settings))
        error_store(error, strstr(error->message, "alert") ? ERROR_DENIED : ERROR_FAILED,
                    "%s; does it need a client certificate, or another one?", error->message);
    return nullptr;
}
