#include "common/base64.h"

#include <limits.h>
#include <openssl/evp.h>

DEFINE_AUTO(EVP_ENCODE_CTX, EVP_ENCODE_CTX_free)

char *base64_encode(const void *bytes, size_t length) {
    char *text = NEW_ARRAY(char, (length + 2) / 3 * 4 + 1);
    EVP_EncodeBlock((unsigned char *)text, bytes, (int)length);
    return text;
}

bool base64_decode(const char *text, Buffer *bytes) {
    size_t length = strlen(text);
    /* OpenSSL takes a dash for the end of a PEM block, and would ignore the rest. */
    if (length > INT_MAX || strchr(text, '-'))
        return false;
    AUTO(EVP_ENCODE_CTX) *decoder = memory_check(EVP_ENCODE_CTX_new());
    AUTO_FREE unsigned char *decoded = NEW_ARRAY(unsigned char, length + 4);
    int body = 0;
    int tail = 0;
    EVP_DecodeInit(decoder);
    if (EVP_DecodeUpdate(decoder, decoded, &body, (const unsigned char *)text, (int)length) < 0 ||
        EVP_DecodeFinal(decoder, decoded + body, &tail) < 0)
        return false;
    buffer_append(bytes, decoded, (size_t)body + (size_t)tail);
    return true;
}
