#include "k8s/transport.h"

#include <curl/curl.h>

#include "common/background.h"
#include "common/base64.h"
#include "common/clock.h"
#include "common/number.h"
#include "common/tls.h"

constexpr long CONNECT_LIMIT_MS = 10000;
constexpr long KEEPALIVE_SECONDS = 30;
constexpr int REFUSAL_LIMIT_BYTES = 65536;

typedef struct curl_slist CurlList;
DEFINE_AUTO(CurlList, curl_slist_free_all)
DEFINE_AUTO(CURLU, curl_url_cleanup)

struct Transport {
    const K8sConfig *config;
    CURL *easy;
    CURLM *multi; /* holds the connection */
};

/* What libcurl's callbacks and options refer to during one attempt. */
typedef struct {
    CURL *easy;
    const Attempt *attempt;
    Answer *answer;
    CurlList *headers, *connect_to;
    int64_t heard_ms;
    Error stopped; /* why a callback ended the attempt */
    char reason[CURL_ERROR_SIZE];
} Exchange;

static void exchange_clear(Exchange *exchange) {
    curl_easy_reset(exchange->easy);
    curl_slist_free_all(exchange->headers);
    curl_slist_free_all(exchange->connect_to);
    error_clear(&exchange->stopped);
}

void answer_clear(Answer *answer) {
    buffer_clear(&answer->refusal);
}

Transport *transport_new(const K8sConfig *config) {
    Transport *transport = NEW(Transport);
    transport->config = config;
    transport->easy = memory_check(curl_easy_init());
    transport->multi = memory_check(curl_multi_init());
    curl_multi_setopt(transport->multi, CURLMOPT_MAXCONNECTS, 1L);
    return transport;
}

/* This waits for a name lookup that is still under way, which nothing can cancel. */
static void free_multi(void *multi) {
    curl_multi_cleanup(multi);
}

void transport_free(Transport *transport) {
    if (!transport)
        return;
    curl_easy_cleanup(transport->easy);
    background_finish(free_multi, transport->multi);
    free(transport);
}

static size_t on_body(char *bytes, size_t size, size_t count, void *context) {
    Exchange *exchange = context;
    const Attempt *attempt = exchange->attempt;
    size_t length = size * count;
    long status = 0;
    curl_easy_getinfo(exchange->easy, CURLINFO_RESPONSE_CODE, &status);
    if (status / 100 != 2) {
        if (exchange->answer->refusal.length < REFUSAL_LIMIT_BYTES)
            buffer_append(&exchange->answer->refusal, bytes, length);
    } else if (!attempt->receive(attempt->receive_context, bytes, length, &exchange->stopped)) {
        return 0;
    }
    exchange->heard_ms = clock_steady_ms();
    return length;
}

/* libcurl calls this after any slow connect, and again before it repeats a request by itself. */
static int on_connected(void *context, char *, char *, int, int) {
    Exchange *exchange = context;
    const Attempt *attempt = exchange->attempt;
    bool allowed = !attempt->check || attempt->check(attempt->check_context, &exchange->stopped);
    return allowed ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

static bool add_header(Exchange *exchange, const char *name, const char *value, Error *error) {
    if (!value || !*value)
        return true;
    AUTO_FREE char *line = text_format("%s: %s", name, value);
    if (strpbrk(line, "\r\n"))
        return error_set(error, ERROR_INVALID, "the value for the %s header has a line break",
                         name);
    exchange->headers = memory_check(curl_slist_append(exchange->headers, line));
    return true;
}

static char *authorization(const json_t *user, const char *token) {
    if (token)
        return text_format("Bearer %s", token);
    const char *name = json_text_at(user, "username");
    const char *password = json_text_at(user, "password");
    if (!name || !password)
        return nullptr;
    AUTO_FREE char *pair = text_format("%s:%s", name, password);
    AUTO_FREE char *encoded = base64_encode(pair, strlen(pair));
    return text_format("Basic %s", encoded);
}

static bool add_impersonation(Exchange *exchange, const json_t *user, Error *error) {
    json_foreach (group, json_at(user, "as-groups"))
        if (!add_header(exchange, "Impersonate-Group", json_string_value(group), error))
            return false;
    json_foreach_member (key, values, json_at(user, "as-user-extra")) {
        char *escaped = memory_check(curl_easy_escape(nullptr, key, 0));
        AUTO_FREE char *name = text_format("Impersonate-Extra-%s", escaped);
        curl_free(escaped);
        json_foreach (value, values)
            if (!add_header(exchange, name, json_string_value(value), error))
                return false;
    }
    return add_header(exchange, "Impersonate-User", json_text_at(user, "as"), error) &&
           add_header(exchange, "Impersonate-Uid", json_text_at(user, "as-uid"), error);
}

static bool add_headers(Exchange *exchange, const K8sConfig *config, Error *error) {
    const json_t *user = k8s_config_user(config);
    /* Like kubectl, never send credentials in the clear. */
    AUTO_FREE char *login = text_starts_with(k8s_config_server(config), "https://")
                                ? authorization(user, exchange->attempt->credentials->token)
                                : nullptr;
    exchange->headers = memory_check(curl_slist_append(exchange->headers, "Expect:"));
    const char *accepted =
        exchange->attempt->metadata_only
            ? "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1, application/json"
            : "application/json, */*";
    return add_header(exchange, "Accept", accepted, error) &&
           add_header(exchange, "Content-Type", exchange->attempt->content_type, error) &&
           add_header(exchange, "Authorization", login, error) &&
           add_impersonation(exchange, user, error);
}

static char *url_part(CURLU *url, CURLUPart part) {
    char *text = nullptr;
    curl_url_get(url, part, &text, part == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0);
    char *copy = text_copy(text ? text : "");
    curl_free(text);
    return copy;
}

static bool is_loopback(const char *host) {
    return text_equal(host, "localhost") || text_equal(host, "[::1]") ||
           (text_starts_with(host, "127.") && !host[strspn(host, "0123456789.")]);
}

static bool set_destination(Exchange *exchange, const K8sConfig *config, Error *error) {
    const json_t *cluster = k8s_config_cluster(config);
    AUTO(CURLU) *url = memory_check(curl_url());
    AUTO_FREE char *whole = text_format("%s%s", k8s_config_server(config), exchange->attempt->path);
    CURLUcode code = curl_url_set(url, CURLUPART_URL, whole, 0);
    if (code || exchange->attempt->path[0] != '/')
        return error_set(error, ERROR_INVALID, "not a valid URL: %s",
                         code ? curl_url_strerror(code) : "the path must start with /");
    AUTO_FREE char *host = url_part(url, CURLUPART_HOST);
    AUTO_FREE char *port = url_part(url, CURLUPART_PORT);

    const char *proxy = json_text_at(cluster, "proxy-url");
    if (proxy && *proxy) {
        curl_easy_setopt(exchange->easy, CURLOPT_PROXY, proxy);
        curl_easy_setopt(exchange->easy, CURLOPT_NOPROXY, "");
    } else if (is_loopback(host)) {
        curl_easy_setopt(exchange->easy, CURLOPT_PROXY, "");
    }

    /* libcurl checks the certificate against the URL's host, so the real one is given apart. */
    const char *tls_name = json_text_at(cluster, "tls-server-name");
    if (tls_name && *tls_name) {
        AUTO_FREE char *route = text_format("::%s:%s", host, port);
        exchange->connect_to = memory_check(curl_slist_append(nullptr, route));
        curl_easy_setopt(exchange->easy, CURLOPT_CONNECT_TO, exchange->connect_to);
        if (curl_url_set(url, CURLUPART_HOST, tls_name, 0))
            return error_set(error, ERROR_INVALID, "tls-server-name is not a host name");
        if (!add_header(exchange, "Host", route + strlen("::"), error))
            return false;
    }
    AUTO_FREE char *final = url_part(url, CURLUPART_URL);
    curl_easy_setopt(exchange->easy, CURLOPT_URL, final);
    return true;
}

/* libcurl reuses a connection only for the same certificates, and caches no CA given as a blob. */
static void set_tls(CURL *easy, const json_t *cluster, const K8sCredentials *credentials) {
    curl_easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    tls_trust(easy, credentials->authority, nullptr);
    tls_set_pem(easy, CURLOPT_SSLCERT_BLOB, credentials->certificate);
    tls_set_pem(easy, CURLOPT_SSLKEY_BLOB, credentials->key);
    if (!credentials->authority && json_is_true(json_at(cluster, "insecure-skip-tls-verify"))) {
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    }
}

static void set_request(Exchange *exchange) {
    CURL *easy = exchange->easy;
    /* Giving up on an HTTP/1.1 request closes its connection. HTTP/2 would reuse a dead one. */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_LIMIT_MS);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPIDLE, KEEPALIVE_SECONDS);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPINTVL, KEEPALIVE_SECONDS);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "kafka-retention/" KAFKA_RETENTION_VERSION);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, exchange->reason);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, exchange->headers);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, exchange);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, exchange->attempt->method);
    if (exchange->attempt->body)
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, exchange->attempt->body);
}

static bool judge(Exchange *exchange, CURLcode result, Error *error) {
    if (exchange->stopped.kind)
        return error_copy(error, &exchange->stopped);
    exchange->answer->tls_failed =
        result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CONNECT_ERROR;
    exchange->answer->cut_off = result == CURLE_GOT_NOTHING || result == CURLE_PARTIAL_FILE ||
                                result == CURLE_RECV_ERROR || result == CURLE_SEND_ERROR;
    return !result ||
           error_set(error, result == CURLE_OPERATION_TIMEDOUT ? ERROR_TIMEOUT : ERROR_FAILED, "%s",
                     exchange->reason[0] ? exchange->reason : curl_easy_strerror(result));
}

static bool perform(CURLM *multi, Exchange *exchange, Deadline deadline, Error *error) {
    while (deadline_check(deadline, error)) {
        int count = 0;
        CURLMcode code = curl_multi_perform(multi, &count);
        const CURLMsg *done = curl_multi_info_read(multi, &count);
        if (done)
            return judge(exchange, done->data.result, error);
        int64_t patience_ms =
            exchange->heard_ms + exchange->attempt->silence_ms - clock_steady_ms();
        if (patience_ms <= 0)
            return error_set(error, ERROR_TIMEOUT, "the connection went silent");
        struct curl_waitfd cancel = {.fd = flag_fd(deadline.cancel), .events = CURL_WAIT_POLLIN};
        if (!code)
            code =
                curl_multi_poll(multi, &cancel, deadline.cancel ? 1 : 0,
                                deadline_left_ms(deadline_within(deadline, patience_ms)), nullptr);
        if (code)
            return error_set(error, ERROR_FAILED, "%s", curl_multi_strerror(code));
    }
    return false;
}

bool transport_send(Transport *transport, const Attempt *attempt, Deadline deadline, Answer *answer,
                    Error *error) {
    SCOPED(exchange_clear)
    Exchange exchange = {.easy = transport->easy,
                         .attempt = attempt,
                         .answer = answer,
                         .heard_ms = clock_steady_ms()};
    if (!set_destination(&exchange, transport->config, error) ||
        !add_headers(&exchange, transport->config, error))
        return false;
    set_tls(transport->easy, k8s_config_cluster(transport->config), attempt->credentials);
    set_request(&exchange);
    curl_multi_add_handle(transport->multi, transport->easy);
    bool answered = perform(transport->multi, &exchange, deadline, error);
    curl_off_t retry_after_seconds = 0;
    curl_easy_getinfo(transport->easy, CURLINFO_RETRY_AFTER, &retry_after_seconds);
    curl_easy_getinfo(transport->easy, CURLINFO_RESPONSE_CODE, &answer->status);
    answer->retry_after_ms = min64(max64(retry_after_seconds, 0), INT32_MAX) * SECOND_MS;
    curl_multi_remove_handle(transport->multi, transport->easy);
    return answered;
}
