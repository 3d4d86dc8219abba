#include "controller/reconcile/roster.h"
#include "tests/support/unit.h"

static void borrowers_share_a_policy_which_outlives_its_deletion(UNUSED_STATE) {
    AUTO(Roster) *roster = roster_new();
    AUTO_JSON *policy = json_pack("{s:s}", "name", "one");
    roster_set(roster, "1", policy);
    json_t *first = roster_borrow(roster);
    json_t *second = roster_borrow(roster);
    assert_ptr_equal(json_array_get(first, 0), json_array_get(second, 0));
    roster_give_back(roster, first);

    roster_set(roster, "1", NULL);
    json_t *later = roster_borrow(roster);
    assert_int_equal(json_array_size(later), 0);
    assert_true(json_equal(json_array_get(second, 0), policy));
    roster_give_back(roster, second);
    roster_give_back(roster, later);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(borrowers_share_a_policy_which_outlives_its_deletion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
