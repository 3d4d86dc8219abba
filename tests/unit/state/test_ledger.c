#include "tests/support/unit.h"

#include "controller/sidecar/latest.h"
#include "controller/sidecar/pace.h"
#include "controller/state/ledger/capture.h"
#include "controller/state/ledger/csv.h"
#include "tests/support/random.h"

static char *random_text(Random *random) {
    Buffer text = {0};
    for (int64_t left = random_between(random, 1, 20); left > 0; left--) {
        char byte = (char)random_between(random, 1, 255);
        buffer_append(&text, random_chance(random, 0.3) ? &"\",\n# \r"[left % 6] : &byte, 1);
    }
    return buffer_take(&text);
}

static Ledger *random_ledger(Random *random, bool bare) {
    AUTO_FREE char *group = random_text(random);
    Ledger *ledger = ledger_new((LedgerKey){group, "cluster", nullptr});
    for (int32_t i = (int32_t)random_between(random, 1, 9); i > 0; i--) {
        AUTO_FREE char *metadata = random_text(random);
        KafkaPosition position = {i % 2 ? "odd" : "even", i,
                                  bare ? KAFKA_NO_EPOCH : (int32_t)random_between(random, -1, 2),
                                  (int64_t)(random_next(random) >> 1),
                                  bare || i % 3 ? "" : metadata};
        ledger_add(ledger, &position, bare || i % 2 ? nullptr : "id");
    }
    assert_true(ledger_sort(ledger, nullptr));
    return ledger;
}

static void any_ledger_survives_json_and_csv(UNUSED_STATE) {
    Random random = {random_seed()};
    for (int round = 0; round < 500; round++) {
        AUTO(Ledger) *ledger = random_ledger(&random, false);
        AUTO_JSON *json = ledger_to_json(ledger);
        AUTO(Ledger) *back = memory_check(ledger_from_json(json, nullptr));
        assert_string_equal(back->key.group, ledger->key.group);
        assert_true(ledger_same_positions(back, ledger));

        AUTO(Ledger) *bare = random_ledger(&random, true);
        SCOPED(buffer_clear) Buffer csv = {0};
        SCOPED(ledgers_clear) Ledgers read = {0};
        ledger_write_csv(bare, true, &csv);
        assert_true(ledgers_read_csv(csv.data, csv.length, nullptr, "cluster", &read, nullptr));
        assert_int_equal(read.count, 1);
        assert_string_equal(read.items[0]->key.group, bare->key.group);
        assert_true(ledger_same_positions(read.items[0], bare));

        /* Whatever is cut off or garbled gives a result or an error, and no sanitizer report. */
        SCOPED(ledgers_clear) Ledgers garbled = {0};
        csv.data[random_between(&random, 0, (int64_t)csv.length - 1)] = "\0\",\n"[round % 4];
        AUTO_ERROR(error);
        bool fine = ledgers_read_csv(csv.data, strlen(csv.data), nullptr, "c", &garbled, &error);
        assert_int_equal(error.kind, fine ? ERROR_NONE : ERROR_INVALID);
    }
}

static void csv_is_read_as_people_save_it(UNUSED_STATE) {
    const char *text = "\xef\xbb\xbf# by hand\r\nTOPIC,PARTITION,OFFSET\r\n\r\n"
                       "\"orders\", 1 ,20\r\n,,\r\norders,0,10\r\n, ,";
    SCOPED(ledgers_clear) Ledgers read = {0};
    SCOPED(buffer_clear) Buffer csv = {0};
    assert_true(ledgers_read_csv(text, strlen(text), "billing", "c", &read, nullptr));
    ledger_write_csv(read.items[0], true, &csv);
    assert_string_equal(csv.data, "billing,orders,0,10\nbilling,orders,1,20\n");
}

static void bad_csv_is_refused_with_its_line(UNUSED_STATE) {
    static const char *const cases[][2] = {
        {"g,t,0,1\n\ng,t,1", "line 3: it names no group"},
        {"\"a\nb\",t,0,1\ng,t,0,-1", "line 3: the partition and the offset"},
        {"g,t,0,99999999999999999999", "whole numbers"},
        {"g,t,4294967296,1", "whole numbers"},
        {"g;t;0;1", "write [GROUP,]TOPIC"},
        {"g,t,0,1,2,3", "write [GROUP,]TOPIC"},
        {"\"g,t,0,1", "not closed"},
        {"g,a b,0,1", "cannot be a topic's name"},
        {"g,t,0,1\ng,t,0,2", "t/0 is there twice"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED(ledgers_clear) Ledgers read = {0};
        AUTO_ERROR(error);
        assert_false(
            ledgers_read_csv(cases[i][0], strlen(cases[i][0]), nullptr, "c", &read, &error));
        assert_contains(error.message, cases[i][1]);
    }
}

static void a_corrupt_position_fails_the_ledger(UNUSED_STATE) {
    static const char *const bad[] = {"",      "0",          "0 -1",      "-1 0",
                                      "0 1 x", "0 1 0 AA==", "0 1 0 !!!", "2147483648 0"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        AUTO_JSON *json = json_pack(
            "{s:i,s:s,s:s,s:s,s:[{s:s,s:[s]}]}", "formatVersion", 1, "group", "g", "clusterId", "c",
            "savedAt", "2027-01-01T00:00:00Z", "topics", "name", "t", "positions", bad[i]);
        AUTO_ERROR(error);
        assert_null(ledger_from_json(json, &error));
        assert_contains(error.message, "position 0 of topic t");
    }
}

static void an_extension_does_not_cost_the_ledger_its_epoch(UNUSED_STATE) {
    AUTO(Ledger) *saved = ledger_new((LedgerKey){"g", "c", nullptr});
    ledger_add(saved, &(KafkaPosition){"t", 0, 4, 500, ""}, "id");
    SCOPED(view_clear) GroupView view = {0};
    KafkaPosition *held = vec_push(&view.held.positions, {"t", 0, KAFKA_NO_EPOCH, 500, ""});
    AUTO(Ledger) *same = ledger_merge(saved, &view, nullptr);
    assert_true(ledger_same_positions(same, saved));
    held->offset = 400;
    AUTO(Ledger) *moved = ledger_merge(saved, &view, nullptr);
    assert_int_equal(moved->positions.items[0].leader_epoch, KAFKA_NO_EPOCH);
}

static void a_topic_that_is_not_described_keeps_no_older_position(UNUSED_STATE) {
    AUTO(Ledger) *saved = ledger_new((LedgerKey){"g", "c", nullptr});
    ledger_add(saved, &(KafkaPosition){"t", 0, 4, 100, ""}, "id");
    SCOPED(view_clear) GroupView view = {0};
    vec_push(&view.held.positions, {"t", 0, 4, 800, ""});
    vec_push(&view.held.positions, {"unknown", 0, 4, 1, ""});
    AUTO(Ledger) *next = ledger_merge(saved, &view, &(KafkaMetadata){0});
    assert_int_equal(next->positions.count, 1);
    assert_int_equal(next->positions.items[0].offset, 800);
    assert_string_equal(ledger_topic_id(next, "t"), "id");
}

enum { NONE = -1, SEEN_MS = 1000, EARLIER = SEEN_MS - 1, LATER = SEEN_MS + 1 };

/* Added to an offset, it puts the position on a later topic of the same name. */
enum { RECREATED = 1'000'000 };

static Ledger *ledger_of(int64_t offset, int64_t saved_ms) {
    Ledger *ledger = ledger_new((LedgerKey){"g", "c", nullptr});
    ledger->saved_ms = saved_ms;
    if (offset == NONE)
        return ledger;
    ledger_add(ledger, &(KafkaPosition){"t", 0, 4, offset % RECREATED, ""},
               offset < RECREATED ? "old" : "new");
    ledger->revision = text_copy("any");
    return ledger;
}

static void the_newer_of_a_sighting_and_another_pods_save_counts(UNUSED_STATE) {
    static const struct {
        int64_t before, seen, after, saved_ms, expected;
        bool must_save;
    } cases[] = {
        /* Its save was about other partitions. */
        {100, 800, 100, LATER, 800, false},
        {500, 0, 500, LATER, 0, true},
        /* Both have moved it. */
        {100, 800, 700, EARLIER, 800, false},
        {100, 800, 900, LATER, 900, false},
        {100, 800, 0, LATER, 0, false},
        {0, 0, 500, EARLIER, 0, true},
        {NONE, 800, 100, EARLIER, 800, false},
        /* It was forgotten, or never saved. */
        {100, 800, NONE, 0, NONE, false},
        {NONE, 800, NONE, 0, 800, false},
        /* We have dropped it. */
        {100, NONE, 100, LATER, NONE, false},
        {100, NONE, 200, LATER, 200, false},
        /* The topic was re-created. */
        {100, 800, RECREATED + 5, EARLIER, 5, false},
        {100, RECREATED + 5, 200, LATER, 5, true},
        {NONE, RECREATED + 5, 200, EARLIER, 5, true},
        {NONE, 800, RECREATED + 5, LATER, 5, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(Ledger) *before = ledger_of(cases[i].before, 1);
        AUTO(Ledger) *after = ledger_of(cases[i].after, cases[i].saved_ms);
        SCOPED(latest_clear) Latest latest = latest_new(before->key);
        Ledger *seen = ledger_of(cases[i].seen, 0);
        latest_replace(&latest, seen, &(GroupView){.held.positions = seen->positions}, SEEN_MS);
        bool must_save = latest_rebase(&latest, before, after);
        const KafkaPositions *result = &latest.ledger->positions;
        if (result->count != (cases[i].expected != NONE) || must_save != cases[i].must_save ||
            (result->count && result->items->offset != cases[i].expected))
            fail_msg("case %zu", i);
    }
}

enum { INTERVAL = 10, WARM_UP = 3000 * INTERVAL, MEASURED = 1000 * INTERVAL };

/* Positions that always move. Returns the requests per interval, once the pods have settled. */
static double simulate_pods(int32_t count) {
    Random random = {random_seed()};
    AUTO_FREE Pace *pods = NEW_ARRAY(Pace, (size_t)count);
    AUTO_FREE int64_t *known = NEW_ARRAY(int64_t, (size_t)count);
    int64_t saved_ms = 1, requests = 0;
    for (int64_t now = INTERVAL; now < WARM_UP + MEASURED; now++) {
        for (int32_t i = (int32_t)(now % INTERVAL); i < count; i += INTERVAL) {
            if (!pace_may_look(&pods[i], count, INTERVAL, now))
                continue;
            if (!pods[i].is_writer || known[i] != saved_ms) {
                requests += (now >= WARM_UP) * (pods[i].is_writer ? 2 : 1);
                pace_note_look(&pods[i], known[i] != saved_ms, now - saved_ms,
                               0.5 + random_unit(&random), now);
            }
            if (pace_may_save(&pods[i], INTERVAL, now)) {
                assert_true(now - saved_ms >= INTERVAL);
                requests += now >= WARM_UP;
                pace_note_save(&pods[i], saved_ms = now);
            }
            known[i] = saved_ms;
        }
        assert_true(now - saved_ms <= 2 * INTERVAL);
    }
    return (double)requests * INTERVAL / MEASURED;
}

static void the_load_does_not_grow_with_the_pods(UNUSED_STATE) {
    assert_true(simulate_pods(1) == 1);
    for (int32_t count = 3; count < 1000; count *= 3)
        assert_true(simulate_pods(count) < 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_ledger_survives_json_and_csv),
        cmocka_unit_test(csv_is_read_as_people_save_it),
        cmocka_unit_test(bad_csv_is_refused_with_its_line),
        cmocka_unit_test(a_corrupt_position_fails_the_ledger),
        cmocka_unit_test(an_extension_does_not_cost_the_ledger_its_epoch),
        cmocka_unit_test(a_topic_that_is_not_described_keeps_no_older_position),
        cmocka_unit_test(the_newer_of_a_sighting_and_another_pods_save_counts),
        cmocka_unit_test(the_load_does_not_grow_with_the_pods),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
