#include "controller/kafka/auth/scram.h"
#include "tests/support/unit.h"

/* The exchange in section 3 of RFC 7677. */
#define NONCE "rOprNGfwEbeRWgbNEkqO"
#define FULL_NONCE NONCE "%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0"
#define SALT ",s=W22ZaJ0SNY7soEsUEjb6gQ=="

static void the_rfc_exchange(UNUSED_STATE) {
    SCOPED(scram_clear) Scram scram = {0};
    AUTO_FREE char *first = scram_start(&scram, false, "user", NONCE);
    assert_string_equal(first, "n,,n=user,r=" NONCE);
    assert_false(scram_verify(&scram, "", nullptr));
    AUTO_FREE char *proof = scram_prove(&scram, "pencil", "r=" FULL_NONCE SALT ",i=4096", nullptr);
    assert_string_equal(proof,
                        "c=biws,r=" FULL_NONCE ",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=");
    assert_true(scram_verify(&scram, "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=", nullptr));
    assert_false(scram_verify(&scram, "v=7rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=", nullptr));
    assert_false(scram_verify(&scram, "v=", nullptr));
    assert_false(scram_verify(&scram, "e=other-error", nullptr));
}

static void separators_in_a_name_are_escaped(UNUSED_STATE) {
    SCOPED(scram_clear) Scram scram = {0};
    AUTO_FREE char *first = scram_start(&scram, true, "CN=a,O=b", "x");
    assert_string_equal(first, "n,,n=CN=3Da=2CO=3Db,r=x");
}

static void a_bad_challenge_gets_no_proof(UNUSED_STATE) {
    static const char *const challenges[] = {
        "",
        "r=another" SALT ",i=4096",
        "m=required,r=" FULL_NONCE SALT ",i=4096",
        "r=" FULL_NONCE ",s=!,i=4096",
        "r=" FULL_NONCE SALT,
        "r=" FULL_NONCE SALT ",i=1",
        "r=" FULL_NONCE SALT ",i=2000000000",
    };
    for (size_t i = 0; i < COUNT_OF(challenges); i++) {
        SCOPED(scram_clear) Scram scram = {0};
        AUTO_ERROR(error);
        free(scram_start(&scram, false, "user", NONCE));
        assert_null(scram_prove(&scram, "pencil", challenges[i], &error));
        assert_int_equal(error.kind, ERROR_DENIED);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rfc_exchange),
        cmocka_unit_test(separators_in_a_name_are_escaped),
        cmocka_unit_test(a_bad_challenge_gets_no_proof),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
