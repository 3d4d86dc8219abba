#include "common/tls.h"

#include <openssl/x509.h>
#include <sys/stat.h>

#include "common/text.h"

void tls_set_pem(CURL *easy, CURLoption option, const char *pem) {
    if (pem)
        curl_easy_setopt(easy, option,
                         (&(struct curl_blob){(void *)pem, strlen(pem), CURL_BLOB_COPY}));
}

static const char *environment_or(const char *name, const char *fallback) {
    const char *value = getenv(name);
    return value ? value : fallback;
}

void tls_trust(CURL *easy, const char *pem, const char *location) {
    const char *file = nullptr, *directory = nullptr;
    struct stat status;
    if (location && !text_equal(location, "probe")) {
        bool is_directory = stat(location, &status) == 0 && S_ISDIR(status.st_mode);
        *(is_directory ? &directory : &file) = location;
    } else if (!pem) {
        file = environment_or(X509_get_default_cert_file_env(), X509_get_default_cert_file());
        directory = environment_or(X509_get_default_cert_dir_env(), X509_get_default_cert_dir());
        if (stat(file, &status) != 0)
            file = nullptr;
    }
    curl_easy_setopt(easy, CURLOPT_CAINFO, file);
    curl_easy_setopt(easy, CURLOPT_CAPATH, directory);
    tls_set_pem(easy, CURLOPT_CAINFO_BLOB, pem);
}
