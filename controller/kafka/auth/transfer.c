#include "controller/kafka/auth/transfer.h"

#include "common/background.h"
#include "common/text.h"

Transfer *transfer_new(const char *url) {
    Transfer *transfer = NEW(Transfer);
    transfer->easy = memory_check(curl_easy_init());
    transfer->multi = memory_check(curl_multi_init());
    curl_easy_setopt(transfer->easy, CURLOPT_URL, url);
    curl_easy_setopt(transfer->easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(transfer->easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(transfer->easy, CURLOPT_ERRORBUFFER, transfer->detail);
    curl_easy_setopt(transfer->easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    return transfer;
}

/* This waits for a name lookup that is still under way, which nothing can cancel. */
static void free_multi(void *multi) {
    curl_multi_cleanup(multi);
}

void transfer_free(Transfer *transfer) {
    if (!transfer)
        return;
    curl_multi_remove_handle(transfer->multi, transfer->easy);
    curl_easy_cleanup(transfer->easy);
    background_finish(free_multi, transfer->multi);
    free(transfer);
}

bool transfer_fail(const Transfer *transfer, CURLcode code, Error *error) {
    const char *detail = *transfer->detail ? transfer->detail : curl_easy_strerror(code);
    long system_error = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_OS_ERRNO, &system_error);
    switch (code) {
    case CURLE_COULDNT_CONNECT:
        return error_set(error, ERROR_FAILED, "cannot connect: %s",
                         system_error ? strerror((int)system_error) : detail);
    case CURLE_PEER_FAILED_VERIFICATION:
        return error_set(error, ERROR_DENIED, "its certificate is not trusted: %s", detail);
    case CURLE_SSL_CONNECT_ERROR:
        return error_set(error, ERROR_FAILED, "the TLS handshake failed: %s", detail);
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_BAD_FUNCTION_ARGUMENT:
        return error_set(error, ERROR_INVALID, "cannot use the client certificate or key: %s",
                         detail);
    case CURLE_SSL_CACERT_BADFILE:
        return error_set(error, ERROR_INVALID, "cannot use the CA certificate: %s", detail);
    default:
        return error_set(error, ERROR_FAILED, "%s", detail);
    }
}

bool transfer_run(Transfer *transfer, Deadline deadline, Error *error) {
    CURLMcode status = curl_multi_add_handle(transfer->multi, transfer->easy);
    for (int running = 0; status == CURLM_OK;) {
        if (!deadline_check(deadline, error))
            return false;
        status = curl_multi_perform(transfer->multi, &running);
        const CURLMsg *done = curl_multi_info_read(transfer->multi, &running);
        if (done)
            return done->data.result == CURLE_OK ||
                   transfer_fail(transfer, done->data.result, error);
        struct curl_waitfd cancel = {.fd = flag_fd(deadline.cancel), .events = CURL_WAIT_POLLIN};
        if (status == CURLM_OK)
            status = curl_multi_poll(transfer->multi, &cancel, deadline.cancel ? 1 : 0,
                                     deadline_left_ms(deadline), nullptr);
    }
    return error_set(error, ERROR_FAILED, "%s", curl_multi_strerror(status));
}
