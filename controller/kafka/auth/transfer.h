/* A libcurl handle that runs under a Deadline. For brokers, and for the OAuth token endpoint. */
#pragma once

#include <curl/curl.h>

#include "common/deadline.h"

typedef struct {
    CURL *easy;
    CURLM *multi;
    char detail[CURL_ERROR_SIZE];
} Transfer;

Transfer *transfer_new(const char *url);
void transfer_free(Transfer *transfer);
DEFINE_AUTO(Transfer, transfer_free)

[[nodiscard]] bool transfer_run(Transfer *transfer, Deadline deadline, Error *error);
/* Describes a result other than CURLE_OK, and returns false. */
[[nodiscard]] bool transfer_fail(const Transfer *transfer, CURLcode code, Error *error);
