#include "controller/kafka/protocol/socket.h"

#include <sys/socket.h>

#include "common/tls.h"
#include "controller/kafka/auth/transfer.h"
#include "controller/kafka/settings/check.h"
#include "controller/kafka/settings/properties.h"

struct Socket {
    Transfer *transfer;
    curl_socket_t fd;
};

static void set_tls(CURL *easy, const KafkaSettings *settings) {
    static const struct {
        const char *property;
        CURLoption option;
    } texts[] = {
        {"ssl.certificate.location", CURLOPT_SSLCERT},  {"ssl.key.location", CURLOPT_SSLKEY},
        {"ssl.key.password", CURLOPT_KEYPASSWD},        {"ssl.keystore.location", CURLOPT_SSLCERT},
        {"ssl.keystore.password", CURLOPT_KEYPASSWD},   {"ssl.crl.location", CURLOPT_CRLFILE},
        {"ssl.cipher.suites", CURLOPT_SSL_CIPHER_LIST}, {"ssl.curves.list", CURLOPT_SSL_EC_CURVES},
    };
    /* With no password at all, OpenSSL would ask on the terminal. */
    curl_easy_setopt(easy, CURLOPT_KEYPASSWD, "");
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *value = kafka_settings_get(settings, texts[i].property);
        if (value)
            curl_easy_setopt(easy, texts[i].option, value);
    }
    if (kafka_settings_get(settings, "ssl.keystore.location"))
        curl_easy_setopt(easy, CURLOPT_SSLCERTTYPE, "P12");
    tls_set_pem(easy, CURLOPT_SSLCERT_BLOB, kafka_settings_get(settings, "ssl.certificate.pem"));
    tls_set_pem(easy, CURLOPT_SSLKEY_BLOB, kafka_settings_get(settings, "ssl.key.pem"));
    tls_trust(easy, kafka_settings_get(settings, "ssl.ca.pem"),
              kafka_settings_get(settings, "ssl.ca.location"));

    bool verify = !property_is(settings, "enable.ssl.certificate.verification", "false");
    bool check_name = !property_is(settings, "ssl.endpoint.identification.algorithm", "none");
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, verify ? 1L : 0L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, verify && check_name ? 2L : 0L);
    /* Otherwise libcurl may agree on HTTP/2 and send its preface. */
    curl_easy_setopt(easy, CURLOPT_SSL_ENABLE_ALPN, 0L);
}

Socket *socket_open(const KafkaSettings *settings, const char *address, Deadline deadline,
                    Error *error) {
    /* A broker's advertised address goes into a URL, so it must be nothing more than an address. */
    if (!address_check(address, error))
        return nullptr;
    bool tls = properties_use_tls(settings);
    AUTO_FREE char *url = text_format("%s://%s", tls ? "https" : "http", address);
    AUTO(Transfer) *transfer = transfer_new(url);
    curl_easy_setopt(transfer->easy, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(transfer->easy, CURLOPT_PROXY, "");
    curl_easy_setopt(transfer->easy, CURLOPT_TCP_KEEPALIVE, 1L);
    if (property_is(settings, "broker.address.family", "v4"))
        curl_easy_setopt(transfer->easy, CURLOPT_IPRESOLVE, (long)CURL_IPRESOLVE_V4);
    if (property_is(settings, "broker.address.family", "v6"))
        curl_easy_setopt(transfer->easy, CURLOPT_IPRESOLVE, (long)CURL_IPRESOLVE_V6);
    if (tls)
        set_tls(transfer->easy, settings);
    if (!transfer_run(transfer, deadline, error))
        return nullptr;

    Socket *stream = NEW(Socket);
    curl_easy_getinfo(transfer->easy, CURLINFO_ACTIVESOCKET, &stream->fd);
    stream->transfer = TAKE(transfer);
    return stream;
}

void socket_close(Socket *stream) {
    if (!stream)
        return;
    transfer_free(stream->transfer);
    free(stream);
}

void socket_abort(Socket *stream) {
    setsockopt(stream->fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
               sizeof(struct linger));
}

int socket_fd(const Socket *stream) {
    return stream->fd;
}

bool socket_send(Socket *stream, const void *bytes, size_t length, size_t *sent, Error *error) {
    *sent = 0;
    CURLcode code = curl_easy_send(stream->transfer->easy, bytes, length, sent);
    return code == CURLE_OK || code == CURLE_AGAIN || transfer_fail(stream->transfer, code, error);
}

bool socket_receive(Socket *stream, void *bytes, size_t length, size_t *received, Error *error) {
    *received = 0;
    CURLcode code = curl_easy_recv(stream->transfer->easy, bytes, length, received);
    if (code == CURLE_OK && *received == 0)
        return error_set(error, ERROR_FAILED, "it closed the connection");
    return code == CURLE_OK || code == CURLE_AGAIN || transfer_fail(stream->transfer, code, error);
}
