#include "common/clock.h"
#include "k8s/election.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"

#define CANDIDATE(variable, name) \
    SCOPED(election_clear) Election variable = {.identity = (name), .timing = LEASE_TIMING_DEFAULT}

static void a_standby_times_the_lease_by_its_own_clock(UNUSED_STATE) {
    CANDIDATE(leader, "a");
    CANDIDATE(standby, "b");
    leader.timing.duration_ms = 29500;
    AUTO_JSON *stamped_long_ago = election_claim(&leader, 1);
    assert_string_equal(json_text_at(stamped_long_ago, "renewTime"), "1970-01-01T00:00:00.001000Z");
    election_observe(&standby, stamped_long_ago, 1000);
    election_observe(&standby, stamped_long_ago, 20000);
    assert_false(election_may_claim(&standby, 30999));
    assert_true(election_may_claim(&standby, 31000));

    AUTO_JSON *taken = election_claim(&standby, 2);
    assert_string_equal(json_text_at(taken, "holderIdentity"), "b");
    assert_int_equal(json_integer_value(json_at(taken, "leaseTransitions")), 1);
    election_observe(&standby, taken, 31000);
    AUTO_JSON *renewed = election_claim(&standby, 3);
    assert_true(json_equal(json_at(renewed, "acquireTime"), json_at(taken, "acquireTime")));
    assert_int_equal(json_integer_value(json_at(renewed, "leaseTransitions")), 1);
}

static void a_released_lease_is_free_but_a_deleted_one_is_not(UNUSED_STATE) {
    CANDIDATE(standby, "b");
    election_observe(&standby, nullptr, 0);
    assert_true(election_may_claim(&standby, 0));
    AUTO_JSON *spec = json_pack("{s:s}", "holderIdentity", "a");
    election_observe(&standby, spec, 0);
    election_observe(&standby, nullptr, 10000);
    election_observe(&standby, nullptr, 20000);
    assert_false(election_may_claim(&standby, 24999));
    assert_true(election_may_claim(&standby, 25000));
    json_object_set_new(spec, "holderIdentity", json_string(""));
    election_observe(&standby, spec, 25000);
    assert_true(election_may_claim(&standby, 25000));
}

static void unsafe_timings_are_refused(UNUSED_STATE) {
    assert_true(lease_timing_check(LEASE_TIMING_DEFAULT, nullptr));
    assert_false(lease_timing_check((LeaseTiming){10000, 10000, 2000}, nullptr));
    assert_false(lease_timing_check((LeaseTiming){15000, 10000, 6000}, nullptr));
    assert_false(lease_timing_check((LeaseTiming){15000, 10000, 0}, nullptr));
    assert_false(lease_timing_check((LeaseTiming){DAY_MS, 10000, 2000}, nullptr));
}

/* Candidates with skewed clocks stall at random, also between their read and their write. */
static void two_candidates_never_hold_the_lease_at_once(UNUSED_STATE) {
    enum { COUNT = 3 };
    static const char *const names[COUNT] = {"a", "b", "c"};
    struct {
        Election election;
        int64_t next_ms, held_until_ms, sent_ms, version;
        json_t *in_flight;
    } candidates[COUNT] = {0};
    for (int i = 0; i < COUNT; i++)
        candidates[i].election = (Election){.identity = names[i], .timing = LEASE_TIMING_DEFAULT};
    Random random = {random_seed()};
    AUTO_JSON *stored = nullptr;
    int64_t version = 0;
    for (int64_t now_ms = 0; now_ms < 3 * HOUR_MS; now_ms += 100) {
        int holders = 0;
        for (int i = 0; i < COUNT; i++) {
            auto own = &candidates[i];
            if (now_ms >= own->next_ms) {
                own->next_ms =
                    now_ms + random_between(&random, 0, 2000) +
                    (random_chance(&random, 0.05) ? random_between(&random, 0, 30000) : 0);
                if (own->in_flight && own->version == version) {
                    json_decref(stored);
                    stored = json_incref(own->in_flight);
                    version++;
                    own->held_until_ms = own->sent_ms + own->election.timing.renew_ms;
                }
                json_decref(own->in_flight);
                election_observe(&own->election, stored, now_ms);
                own->in_flight = election_may_claim(&own->election, now_ms)
                                     ? election_claim(&own->election, now_ms + i * HOUR_MS)
                                     : nullptr;
                own->version = version;
                own->sent_ms = now_ms;
            }
            holders += now_ms < own->held_until_ms;
        }
        assert_true(holders <= 1);
    }
    assert_true(json_integer_value(json_at(stored, "leaseTransitions")) > 20);
    for (int i = 0; i < COUNT; i++) {
        election_clear(&candidates[i].election);
        json_decref(candidates[i].in_flight);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_standby_times_the_lease_by_its_own_clock),
        cmocka_unit_test(a_released_lease_is_free_but_a_deleted_one_is_not),
        cmocka_unit_test(unsafe_timings_are_refused),
        cmocka_unit_test(two_candidates_never_hold_the_lease_at_once),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
