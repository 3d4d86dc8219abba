#include "controller/kafka/protocol/sasl.h"

#include <openssl/rand.h>

#include "common/base64.h"
#include "controller/kafka/auth/scram.h"
#include "controller/kafka/settings/properties.h"

constexpr int HANDSHAKE_KEY = 17;
constexpr int AUTHENTICATE_KEY = 36;
constexpr int VERSION = 1;
constexpr int CODE_UNSUPPORTED_MECHANISM = 33;
constexpr int NONCE_BYTES = 24;

typedef struct {
    Connection *connection;
    const KafkaSettings *settings;
    Deadline deadline;
    char *reply;
    int64_t lifetime_ms;
} Login;

static bool handshake(Login *login, const char *mechanism, Error *error) {
    SCOPED(writer_clear) Writer body = {0};
    write_text(&body, mechanism);
    WireReader reader = {0};
    if (!connection_call(login->connection, HANDSHAKE_KEY, VERSION, &body, &reader, login->deadline,
                         error))
        return false;
    int code = read_i16(&reader);
    if (code == CODE_NONE && !reader.failed)
        return true;
    if (code != CODE_UNSUPPORTED_MECHANISM)
        return error_set(error, ERROR_INVALID,
                         "this listener does not use SASL, so security.protocol must be %s",
                         properties_use_tls(login->settings) ? "SSL" : "PLAINTEXT");
    SCOPED(strings_clear) Strings offered = {0};
    read_each (mechanisms, &reader)
        vec_push(&offered, read_text(&reader));
    AUTO_FREE char *list = strings_join(&offered, ", ");
    return error_set(error, ERROR_DENIED, "this listener offers only %s", list);
}

static bool authenticate(Login *login, const char *message, size_t length, Error *error) {
    SCOPED(writer_clear) Writer body = {0};
    write_bytes(&body, message, length);
    WireReader reader = {0};
    if (!connection_call(login->connection, AUTHENTICATE_KEY, VERSION, &body, &reader,
                         login->deadline, error))
        return false;
    int code = read_i16(&reader);
    AUTO_FREE char *reason = read_text(&reader);
    WireReader reply = read_bytes(&reader);
    login->lifetime_ms = read_i64(&reader);
    if (reader.failed)
        return error_set(error, ERROR_FAILED, "its answer is malformed");
    if (code != CODE_NONE)
        return error_set(error, ERROR_DENIED, "%s", *reason ? reason : "refused");
    text_replace(&login->reply, text_copy_n((const char *)reply.at, reply.left));
    return true;
}

static bool login_plain(Login *login, const char *username, const char *password, Error *error) {
    SCOPED(buffer_clear) Buffer message = {0};
    buffer_append(&message, "", 1);
    buffer_append(&message, username, strlen(username) + 1);
    buffer_append(&message, password, strlen(password));
    return authenticate(login, message.data, message.length, error);
}

static bool login_scram(Login *login, const char *username, const char *password, Error *error) {
    unsigned char random[NONCE_BYTES];
    if (RAND_bytes(random, sizeof(random)) != 1)
        return error_set(error, ERROR_FAILED, "OpenSSL has no random numbers");
    AUTO_FREE char *nonce = base64_encode(random, sizeof(random));
    SCOPED(scram_clear) Scram scram = {0};
    bool sha512 = property_is(login->settings, "sasl.mechanism", "SCRAM-SHA-512");
    AUTO_FREE char *first = scram_start(&scram, sha512, username, nonce);
    if (!authenticate(login, first, strlen(first), error))
        return false;
    AUTO_FREE char *proof = scram_prove(&scram, password, login->reply, error);
    return proof && authenticate(login, proof, strlen(proof), error) &&
           scram_verify(&scram, login->reply, error);
}

/* RFC 7628. */
static bool login_bearer(Login *login, const char *token, Error *error) {
    SCOPED(buffer_clear) Buffer message = {0};
    buffer_printf(&message, "n,,\1auth=Bearer %s\1", token);
    SCOPED(strings_clear)
    Strings extensions = property_list(login->settings, "sasl.oauthbearer.extensions");
    vec_foreach (extension, &extensions)
        buffer_printf(&message, "%s\1", *extension);
    buffer_printf(&message, "\1");
    if (!authenticate(login, message.data, message.length, error))
        return false;
    /* A refusal comes as a challenge. */
    return !*login->reply ||
           error_set(error, ERROR_DENIED, "the token was refused: %s", login->reply);
}

bool sasl_login(Connection *connection, const KafkaSettings *settings, const char *token,
                int64_t *lifetime_ms, Deadline deadline, Error *error) {
    const char *mechanism = kafka_settings_get(settings, "sasl.mechanism");
    const char *username = kafka_settings_get(settings, "sasl.username");
    const char *password = kafka_settings_get(settings, "sasl.password");
    Login login = {.connection = connection, .settings = settings, .deadline = deadline};
    bool ok = handshake(&login, mechanism, error);
    if (ok && token)
        ok = login_bearer(&login, token, error);
    else if (ok && text_equal(mechanism, "PLAIN"))
        ok = login_plain(&login, username, password, error);
    else if (ok)
        ok = login_scram(&login, username, password, error);
    free(login.reply);
    if (!ok)
        return error_prefix(error, "SASL %s", mechanism);
    *lifetime_ms = login.lifetime_ms;
    return true;
}
