#include "controller/runtime/policy_list.h"
#include "tests/support/unit.h"

static void borrowers_share_a_policy_which_outlives_its_deletion(UNUSED_STATE) {
    AUTO(PolicyList) *policy_list = policy_list_new();
    AUTO_JSON *policy = json_pack("{s:s}", "name", "one");
    policy_list_set(policy_list, "1", policy);
    json_t *first = policy_list_borrow(policy_list);
    json_t *second = policy_list_borrow(policy_list);
    assert_ptr_equal(json_array_get(first, 0), json_array_get(second, 0));
    policy_list_give_back(policy_list, first);

    policy_list_set(policy_list, "1", nullptr);
    json_t *later = policy_list_borrow(policy_list);
    assert_int_equal(json_array_size(later), 0);
    assert_true(json_equal(json_array_get(second, 0), policy));
    policy_list_give_back(policy_list, second);
    policy_list_give_back(policy_list, later);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(borrowers_share_a_policy_which_outlives_its_deletion),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
