#include "controller/kafka/auth/token.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/json.h"
#include "common/number.h"
#include "common/tls.h"
#include "controller/kafka/auth/transfer.h"
#include "controller/kafka/settings/properties.h"

/* Where the endpoint does not say. */
constexpr int ASSUMED_LIFETIME_S = 60;
constexpr int LONGEST_LIFETIME_S = 86400;
constexpr int OAUTH_ERROR_LIMIT_BYTES = 64;

void token_clear(Token *token) {
    LOCKED(&token->lock);
    free(TAKE(token->value));
}

/* Takes the text without the space around it. A separator inside would add fields to the login. */
static bool store(Token *token, const char *text, int64_t usable_ms, Error *error) {
    text = text_skip_mark(text);
    text += strspn(text, " \t\r\n");
    size_t length = 0;
    while (text[length] > ' ' && text[length] <= '~')
        length++;
    if (length == 0 || text[length + strspn(text + length, " \t\r\n")])
        return error_set(error, ERROR_INVALID, "the token is empty, or not one word of ASCII");
    text_replace(&token->value, text_copy_n(text, length));
    token->renew_at_ms = clock_steady_ms() + usable_ms;
    return true;
}

static size_t collect(char *bytes, size_t size, size_t count, void *context) {
    Buffer *body = context;
    if (body->length + size * count > TOKEN_LIMIT_BYTES)
        return 0;
    buffer_append(body, bytes, size * count);
    return size * count;
}

static bool post(const KafkaSettings *settings, Buffer *body, long *status, Deadline deadline,
                 Error *error) {
    AUTO(Transfer) *transfer =
        transfer_new(kafka_settings_get(settings, "sasl.oauthbearer.token.endpoint.url"));
    CURL *easy = transfer->easy;
    tls_trust(easy, kafka_settings_get(settings, "https.ca.pem"),
              kafka_settings_get(settings, "https.ca.location"));
    const char *scope = kafka_settings_get(settings, "sasl.oauthbearer.scope");
    char *escaped = memory_check(curl_easy_escape(easy, scope ?: "", 0));
    AUTO_FREE char *form =
        text_format("grant_type=client_credentials%s%s", *escaped ? "&scope=" : "", escaped);
    curl_free(escaped);
    curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, form);
    curl_easy_setopt(easy, CURLOPT_USERNAME,
                     kafka_settings_get(settings, "sasl.oauthbearer.client.id"));
    curl_easy_setopt(easy, CURLOPT_PASSWORD,
                     kafka_settings_get(settings, "sasl.oauthbearer.client.secret"));
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, body);
    if (!transfer_run(transfer, deadline, error))
        return false;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, status);
    return true;
}

static bool request_token(Token *token, const KafkaSettings *settings, Deadline deadline,
                          Error *error) {
    SCOPED(buffer_clear) Buffer body = {0};
    long status = 0;
    if (!post(settings, &body, &status, deadline, error))
        return false;
    AUTO_JSON *answer = body.data ? json_parse(body.data, body.length, nullptr) : nullptr;
    if (status != 200) {
        /* Only the standard's short code is shown: the rest may echo the credentials. */
        const char *code = json_text_at(answer, "error");
        bool plain = code && !code[strspn(code, "abcdefghijklmnopqrstuvwxyz_")] &&
                     strlen(code) < OAUTH_ERROR_LIMIT_BYTES;
        bool refused = status == 400 || status == 401 || status == 403;
        return error_set(error, refused ? ERROR_DENIED : ERROR_FAILED, "HTTP %ld%s%s", status,
                         plain ? " " : "", plain ? code : "");
    }
    const char *value = json_text_at(answer, "access_token");
    if (!value)
        return error_set(error, ERROR_FAILED, "its answer has no access_token");
    int64_t lifetime_s = json_integer_or(json_at(answer, "expires_in"), ASSUMED_LIFETIME_S);
    /* Half, so that a connection made with it still has a useful life. */
    return store(token, value, max64(min64(lifetime_s, LONGEST_LIFETIME_S), 0) * SECOND_MS / 2,
                 error);
}

static bool refresh(Token *token, const KafkaSettings *settings, Deadline deadline, Error *error) {
    if (!property_is(settings, "sasl.mechanism", "OAUTHBEARER"))
        return true;
    const char *given = kafka_settings_get(settings, "sasl.oauthbearer.token");
    if (given)
        return store(token, given, 0, error) || error_prefix(error, "OAuth token");
    const char *path = kafka_settings_get(settings, "sasl.oauthbearer.token.location");
    if (path) {
        AUTO_FREE char *text = file_read_text(path, TOKEN_LIMIT_BYTES, error);
        return (text && store(token, text, 0, error)) || error_prefix(error, "OAuth token file");
    }
    if (token->value && clock_steady_ms() < token->renew_at_ms)
        return true;
    deadline = deadline_within(deadline, properties_answer_timeout_ms(settings));
    return request_token(token, settings, deadline, error) ||
           error_prefix(error, "OAuth token endpoint");
}

bool token_get(Token *token, const KafkaSettings *settings, Deadline deadline, char **copy,
               Error *error) {
    LOCKED(&token->lock);
    if (!refresh(token, settings, deadline, error))
        return false;
    text_replace(copy, text_copy(token->value));
    return true;
}
