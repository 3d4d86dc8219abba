#include "controller/kafka/auth/scram.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "common/base64.h"
#include "common/number.h"

/* Fewer would make the proof cheap to crack. Kafka allows 16,384 at most; far more would let a
 * server burn our CPU in a call that cannot be cancelled. */
constexpr int FEWEST_ITERATIONS = 4096;
constexpr int MOST_ITERATIONS = 100000;

typedef unsigned char Digest[EVP_MAX_MD_SIZE];

char *scram_start(Scram *scram, bool sha512, const char *username, const char *nonce) {
    Buffer bare = {0};
    buffer_printf(&bare, "n=");
    for (const char *at = username; *at; at++)
        buffer_printf(&bare, *at == '=' || *at == ',' ? "=%02X" : "%c", *at);
    buffer_printf(&bare, ",r=%s", nonce);
    *scram = (Scram){.sha512 = sha512, .nonce = text_copy(nonce), .first_bare = buffer_take(&bare)};
    return text_format("n,,%s", scram->first_bare);
}

/* Takes "<prefix><value>" and its comma off the front. Null if something else is there. */
static char *take_attribute(const char **text, const char *prefix) {
    if (!text_starts_with(*text, prefix))
        return nullptr;
    const char *value = *text + strlen(prefix);
    size_t length = strcspn(value, ",");
    *text = value + length + (value[length] == ',');
    return text_copy_n(value, length);
}

static void sign(const EVP_MD *hash, const Digest key, const char *text, Digest signature) {
    memory_check(HMAC(hash, key, EVP_MD_get_size(hash), (const unsigned char *)text, strlen(text),
                      signature, nullptr));
}

char *scram_prove(Scram *scram, const char *password, const char *server_first, Error *error) {
    const char *rest = server_first;
    AUTO_FREE char *nonce = take_attribute(&rest, "r=");
    AUTO_FREE char *salt_text = take_attribute(&rest, "s=");
    AUTO_FREE char *iterations_text = take_attribute(&rest, "i=");
    SCOPED(buffer_clear) Buffer salt = {0};
    int64_t iterations = 0;
    if (!nonce || !text_starts_with(nonce, scram->nonce) || !salt_text ||
        !base64_decode(salt_text, &salt) || !number_parse(iterations_text, &iterations)) {
        error_store(error, ERROR_DENIED, "its SCRAM challenge is not valid");
        return nullptr;
    }
    if (iterations < FEWEST_ITERATIONS || iterations > MOST_ITERATIONS) {
        error_store(error, ERROR_DENIED, "it asks for %s SCRAM iterations, outside %d to %d",
                    iterations_text, FEWEST_ITERATIONS, MOST_ITERATIONS);
        return nullptr;
    }

    const EVP_MD *hash = scram->sha512 ? EVP_sha512() : EVP_sha256();
    size_t size = (size_t)EVP_MD_get_size(hash);
    Digest salted, client_key, stored_key, proof, server_key, server_signature;
    if (!PKCS5_PBKDF2_HMAC(password, (int)strlen(password), (const unsigned char *)salt.data,
                           (int)salt.length, (int)iterations, hash, (int)size, salted)) {
        error_store(error, ERROR_FAILED, "OpenSSL cannot derive the SCRAM key");
        return nullptr;
    }
    AUTO_FREE char *unproven = text_format("c=biws,r=%s", nonce);
    AUTO_FREE char *dialogue = text_format("%s,%s,%s", scram->first_bare, server_first, unproven);
    sign(hash, salted, "Client Key", client_key);
    EVP_Digest(client_key, size, stored_key, nullptr, hash, nullptr);
    sign(hash, stored_key, dialogue, proof);
    for (size_t i = 0; i < size; i++)
        proof[i] ^= client_key[i];
    sign(hash, salted, "Server Key", server_key);
    sign(hash, server_key, dialogue, server_signature);

    AUTO_FREE char *signature_text = base64_encode(server_signature, size);
    text_replace(&scram->server_final, text_format("v=%s", signature_text));
    AUTO_FREE char *proof_text = base64_encode(proof, size);
    return text_format("%s,p=%s", unproven, proof_text);
}

bool scram_verify(const Scram *scram, const char *server_final, Error *error) {
    size_t length = strcspn(server_final, ",");
    if (!scram->server_final || length != strlen(scram->server_final) ||
        CRYPTO_memcmp(server_final, scram->server_final, length) != 0)
        return error_set(error, ERROR_DENIED, "it did not prove that it knows the password");
    return true;
}

void scram_clear(Scram *scram) {
    free(scram->nonce);
    free(scram->first_bare);
    free(scram->server_final);
    *scram = (Scram){0};
}
