#include "controller/kafka/auth/scram.h"
#include "tests/support/unit.h"

static void the_most_iterations_get_a_proof_and_one_more_does_not(UNUSED_STATE) {
    SCOPED(scram_clear) Scram scram = {0};
    AUTO_ERROR(error);
    free(scram_start(&scram, false, "user", "a"));
    assert_null(scram_prove(&scram, "pencil", "r=ab,s=c2FsdA==,i=100001", &error));
    assert_contains(error.message, "100000");
    AUTO_FREE char *proof = scram_prove(&scram, "pencil", "r=ab,s=c2FsdA==,i=100000", nullptr);
    assert_non_null(proof);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_most_iterations_get_a_proof_and_one_more_does_not),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
