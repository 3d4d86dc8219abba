#include "tests/support/plan_asserts.h"

#include "controller/model/byte_map.h"
#include "controller/plan/questions.h"
#include "tests/sim/log.h"
#include "tests/support/random.h"

typedef struct {
    int64_t bytes, record_bytes;
} Part;

/* Trims a log that nobody has watched, on a volume of 400Mi. Returns the bytes that the trim takes.
 */
static int64_t trim_unwatched(const Part *parts, size_t count, bool may_read) {
    SCOPED(sim_log_clear) Log log = {0};
    SCENE(scene, 1, 400 * MIB);
    Topic *topic = scene_add_topic(&scene, "a", (TopicShape){.bytes = 1});
    topic->settings[KEY_SEGMENT_BYTES].value = 4 * MIB;
    for (const Part *part = parts; part < parts + count; part++)
        sim_log_append(&log, topic->settings, part->bytes / part->record_bytes, part->record_bytes,
                       SCENE_NOW_MS);
    Partition *partition = topic->partitions.items;
    partition->end = LEARNED(&scene, partition)->previous_end = log.end;
    partition->replicas.items[0].bytes = log.bytes;
    LEARNED(&scene, partition)->record_bytes = may_read ? 0 : (double)parts[count - 1].record_bytes;
    scene_add_group(&scene, "g", "a", 1);
    for (int round = 0; round <= MOST_QUESTION_ROUNDS; round++) {
        Questions questions =
            questions_for_sizes(scene_plan(&scene, KEEP RULE("segmentBytes: 4Mi")));
        vec_foreach (question, &questions) {
            Stretch *stretch = &question->stretch;
            *stretch = (Stretch){question->about, question->about, 0};
            stretch->bytes = sim_log_read(&log, &stretch->end, question->bytes);
            question->stamp_ms = SCENE_NOW_MS;
        }
        if (may_read)
            history_take_answers(scene.history, &questions);
        vec_clear(&questions);
    }
    const TopicPlan *plan = scene_topic(&scene, "a");
    assert_int_equal(plan->trims.count, 1);
    return log.bytes - sim_log_bytes_from(&log, plan->trims.items[0].before);
}

/* Each log has 350Mi, and its share is 320Mi and a per cent. */
constexpr double SURPLUS = 350 * MIB - 323.2 * MIB;

static void a_trim_frees_its_bytes_whatever_the_order_of_record_sizes(UNUSED_STATE) {
    const Part logs[][3] = {
        {{10 * MIB, 30}, {170 * MIB, 100000}, {170 * MIB, 100000}},
        {{280 * MIB, 100000}, {35 * MIB, 200}, {35 * MIB, 200}},
        {{10 * MIB, 30}, {310 * MIB, 100000}, {30 * MIB, 30}},
        {{10 * MIB, 100000}, {60 * MIB, 100}, {280 * MIB, 100000}},
    };
    for (size_t i = 0; i < COUNT_OF(logs); i++)
        assert_between(trim_unwatched(logs[i], 3, true), 0.5 * SURPLUS, 1.5 * SURPLUS);
}

/* The samples at the two ends say nothing of the small records between them. */
static void small_records_between_large_ones_do_not_lengthen_a_trim(UNUSED_STATE) {
    const Part logs[][3] = {
        {{280 * MIB, 14000}, {69 * MIB, 100}, {MIB, 100000}},
        {{300 * MIB, 1500}, {49 * MIB, 100}, {MIB, 100000}},
    };
    for (size_t i = 0; i < COUNT_OF(logs); i++)
        assert_between(trim_unwatched(logs[i], 3, true), 0.5 * SURPLUS, 1.1 * SURPLUS);
}

static void a_gap_of_unknown_records_is_taken_for_large_ones_before_a_later_gap(UNUSED_STATE) {
    SCENE(scene, 1, 100 * GIB);
    Topic *topic = scene_add_topic(&scene, "a", (TopicShape){.bytes = 1'300'000'000});
    Partition *log = topic->partitions.items;
    PartitionHistory *history = LEARNED(&scene, log);
    log->end = 3'000'000;
    /* In truth the first 700,000 records have 1,500 bytes, and nearly all others have 100. */
    byte_map_add(history, (Stretch){0, 40, 40 * 1500});
    byte_map_add(history, (Stretch){1'200'000, 1'200'600, 600 * 100});
    byte_map_add(history, (Stretch){2'999'999, 3'000'000, 100'000});
    ByteMap map;
    byte_map_draw(&map, topic, history, MAP_FOR_TRIM);
    assert_near(byte_map_offset_after(&map, 300e6), 200'000);
}

static void without_the_right_to_read_a_trim_falls_short_and_not_long(UNUSED_STATE) {
    const Part log[] = {{280 * MIB, 100000}, {70 * MIB, 200}};
    assert_between(trim_unwatched(log, 2, false), 1, SURPLUS);
}

static void any_measurements_give_a_map_of_the_whole_log(UNUSED_STATE) {
    for (uint64_t base = random_seed(), seed = base; seed < base + 300; seed++) {
        Random random = {seed};
        SCENE(scene, 1, GIB);
        Topic *topic =
            scene_add_topic(&scene, "a", (TopicShape){.bytes = random_between(&random, 1, GIB)});
        Partition *log = topic->partitions.items;
        PartitionHistory *history = LEARNED(&scene, log);
        for (int added = 0; added < 30; added++) {
            int64_t first = random_between(&random, 0, SCENE_RECORDS);
            log->start += random_between(&random, 0, SCENE_RECORDS / 100);
            byte_map_add(history,
                         (Stretch){first, first + random_between(&random, 0, SCENE_RECORDS / 8),
                                   random_between(&random, 0, 100 * MIB)});
            assert_true(history->stretches.count <= MOST_STRETCHES);
            ByteMap map;
            byte_map_draw(&map, topic, history,
                          random_chance(&random, 0.5) ? MAP_LIKELY : MAP_FOR_TRIM);
            int64_t next = log->start;
            for (const MapPiece *piece = map.pieces; piece < map.pieces + map.count; piece++) {
                assert_int_equal(piece->first, next);
                assert_true(piece->record_bytes > 0);
                next = piece->end;
            }
            assert_int_equal(next, log->end);
            int64_t offset = random_between(&random, log->start, log->end);
            assert_between(byte_map_offset_after(&map, byte_map_bytes(&map, log->start, offset)),
                           offset - 1000, offset + 1);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trim_frees_its_bytes_whatever_the_order_of_record_sizes),
        cmocka_unit_test(small_records_between_large_ones_do_not_lengthen_a_trim),
        cmocka_unit_test(a_gap_of_unknown_records_is_taken_for_large_ones_before_a_later_gap),
        cmocka_unit_test(without_the_right_to_read_a_trim_falls_short_and_not_long),
        cmocka_unit_test(any_measurements_give_a_map_of_the_whole_log),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
