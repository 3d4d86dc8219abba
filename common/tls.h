/* Certificates for a libcurl handle. */
#pragma once

#include <curl/curl.h>

/* Copies the text into a blob option. Null sets nothing. */
void tls_set_pem(CURL *easy, CURLoption option, const char *pem);
/* Trusts only the CAs in `pem`, or in the file or directory `location`. With neither, or with
 * librdkafka's location "probe", it trusts the system's store or SSL_CERT_FILE and SSL_CERT_DIR. */
void tls_trust(CURL *easy, const char *pem, const char *location);
