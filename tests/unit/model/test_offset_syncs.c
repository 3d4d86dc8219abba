#include "tests/support/plan_asserts.h"

#include "common/number.h"
#include "controller/model/offset_syncs.h"
#include "tests/support/random.h"

static const uint8_t KEY[] = {0, 1, 'a', 0, 0, 0, 3};

static void add(OffsetSyncs *syncs, int64_t offset, int64_t time_ms) {
    uint8_t value[16] = {};
    for (int i = 0; i < 8; i++)
        value[i] = (uint8_t)((uint64_t)offset >> (56 - 8 * i));
    offset_syncs_add(syncs, KEY, sizeof(KEY), value, sizeof(value), time_ms);
}

/* The mirror stores its offsets each minute, crashes now and then, and goes on from what it stored.
 */
static void a_mirror_never_starts_again_before_its_margin(UNUSED_STATE) {
    Random random = {random_seed()};
    for (int run = 0; run < 200; run++) {
        SCOPED(offset_syncs_clear) OffsetSyncs syncs = {};
        int64_t now_ms = SCENE_NOW_MS, store_ms = now_ms + MINUTE_MS, next = 0, stored = 0;
        for (int step = 0; step < 500; step++) {
            now_ms += random_between(&random, 0, random_chance(&random, 0.05) ? HOUR_MS : 9000);
            if (now_ms >= store_ms) {
                stored = next;
                store_ms = now_ms + random_between(&random, 0, MINUTE_MS);
            }
            add(&syncs, next, now_ms); /* the first record of a batch, and then the last */
            next += random_between(&random, 1, 500);
            add(&syncs, next - 1, now_ms);
            const SyncTrail *trail = offset_syncs_find(&syncs, "a", 3);
            int64_t restart = offset_syncs_restart(&syncs, trail, next + 1, now_ms + DAY_MS);
            assert_between(restart, max64(next - 500 * 200, 0), stored);
            if (random_chance(&random, 0.02))
                next = stored;
        }
    }
}

static void the_margin_ends_once_the_mirror_has_long_had_nothing_to_copy(UNUSED_STATE) {
    SCOPED(offset_syncs_clear) OffsetSyncs syncs = {};
    add(&syncs, 0, SCENE_NOW_MS);
    add(&syncs, 99, SCENE_NOW_MS + SECOND_MS);
    const SyncTrail *trail = offset_syncs_find(&syncs, "a", 3);
    assert_exactly(offset_syncs_restart(&syncs, trail, 100, SCENE_NOW_MS + MINUTE_MS), 0);
    assert_exactly(offset_syncs_restart(&syncs, trail, 100, SCENE_NOW_MS + HOUR_MS), 100);
    assert_exactly(offset_syncs_restart(&syncs, trail, 101, SCENE_NOW_MS + HOUR_MS), 0);
}

static void other_records_are_ignored_and_a_tombstone_forgets(UNUSED_STATE) {
    SCOPED(offset_syncs_clear) OffsetSyncs syncs = {};
    const uint8_t value[17] = {};
    offset_syncs_add(&syncs, nullptr, 0, value, 16, 0);
    offset_syncs_add(&syncs, KEY, sizeof(KEY) - 1, value, 16, 0);
    offset_syncs_add(&syncs, KEY, sizeof(KEY), value, 17, 0);
    add(&syncs, -1, 0);
    add(&syncs, INT64_MAX, INT64_MIN);
    assert_int_equal(syncs.trails.count, 0);
    add(&syncs, 5, INT64_MAX);
    SCOPED(offset_syncs_clear) OffsetSyncs copy = offset_syncs_copy(&syncs);
    offset_syncs_add(&syncs, KEY, sizeof(KEY), nullptr, 0, 0);
    assert_null(offset_syncs_find(&syncs, "a", 3));
    assert_exactly(offset_syncs_find(&copy, "a", 3)->latest.offset, 5);
}

static void an_alias_is_found_between_any_separator(UNUSED_STATE) {
    AUTO_FREE char *alias =
        mirror_topic_alias("mm2-offset-syncs_eu.1_internal", OFFSET_SYNCS_PREFIX);
    assert_string_equal(alias, "eu.1");
    assert_null(mirror_topic_alias("mm2-offset-syncs.internal", OFFSET_SYNCS_PREFIX));
    assert_null(mirror_topic_alias("eu.mm2-offset-syncs.us.internal", OFFSET_SYNCS_PREFIX));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mirror_never_starts_again_before_its_margin),
        cmocka_unit_test(the_margin_ends_once_the_mirror_has_long_had_nothing_to_copy),
        cmocka_unit_test(other_records_are_ignored_and_a_tombstone_forgets),
        cmocka_unit_test(an_alias_is_found_between_any_separator),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
