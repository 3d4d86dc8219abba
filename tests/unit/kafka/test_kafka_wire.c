#include "common/number.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"
#include "tests/support/wire_answer.h"

/* An answer, from after its throttle time to the last field that we read. Each word is a field: b,
 * h, i and q are integers of 1, 2, 4 and 8 bytes, n a count, s a string, and t the end of a struct.
 */
typedef struct {
    const Request *request;
    int version;
    const char *fields;
} Sample;

#define TOPIC "n1 sx n1 i0 "
#define FETCH(end, bytes) "h0 i0 " TOPIC "h0 q" #end " q0 q0 n1 q1 q2 i-1 n" #bytes
#define BATCH(first, attributes) " q" #first " i15 i0 b2 i0 h" #attributes " i0"

static const Sample samples[] = {
    {&request_metadata, 10,
     "n1 i0 shost i9092 s t sid i0 n1 h0 sx q1 q2 b0 n1 h0 i0 i0 i0 n2 i0 i1 n1 i0 n0 t i0 t i256"},
    {&request_metadata, 7, "n1 i0 shost i9092 s sid i0 n1 h0 sx b0 n1 h0 i0 i0 i0 n1 i0 n1 i0 n0"},
    {&request_log_dirs, 4, "h0 n1 h0 s/data " TOPIC "q5 q0 b1 t t q100 q50 t"},
    {&request_log_dirs, 1, "n1 h0 s/data " TOPIC "q5 q0 b0"},
    {&request_describe_configs, 2, "n1 h0 s b4 sx n1 skey s7 b1 b4 b0 n1 skey s7 b4"},
    {&request_alter_configs, 0, "n1 h0 s b4 sx"},
    {&request_list_offsets, 5, TOPIC "h0 q-1 q9 i0"},
    {&request_highest_stamps, 7, TOPIC "h0 q5 q9 i0 t t"},
    {&request_fetch_tails, 11, FETCH(2, 54) BATCH(0, 48) BATCH(1, 48)},
    {&request_delete_records, 1, TOPIC "q3 h0"},
    {&request_find_coordinator, 4, "n1 sx i1 shost i9092 h0 s t"},
    {&request_find_coordinator, 2, "h0 s i1 shost i9092"},
    {&request_list_groups, 5, "h0 n1 sx sconsumer sEmpty sClassic t"},
    {&request_list_groups, 2, "h0 n1 sx sconsumer"},
    {&request_describe_group[KAFKA_GROUP_CLASSIC], 5, "n1 h0 sx sEmpty sconsumer s n0"},
    {&request_describe_group[KAFKA_GROUP_CONSUMER], 1, "n1 h0 s sx sEmpty i1 i1 suniform n0"},
    {&request_describe_group[KAFKA_GROUP_STREAMS], 0,
     "n1 h0 s sx sEmpty i1 i1 b1 i0 n1 s0 n1 sx n0 n1 slog i0 h1 n1 sk sv t t n0 t t n0"},
    {&request_fetch_positions, 8, "n1 sx " TOPIC "q5 i2 snote h0 t t h0 t"},
    {&request_fetch_positions, 5, TOPIC "q5 i2 snote h0 h0"},
    {&request_share_positions, 0, "n1 sx n1 sx q1 q2 n1 i0 q5 i0 h0 s t t h0 s t"},
    {&request_commit, 8, TOPIC "h0 t t"},
    {&request_commit_retained, 4, TOPIC "h0"},
};

static Writer assemble(Sample sample) {
    Writer writer = {.flexible = sample.version >= sample.request->flexible_since};
    write_i32(&writer, 0);
    AUTO_FREE char *fields = text_copy(sample.fields);
    for (char *rest = fields, *word = nullptr; (word = strsep(&rest, " "));) {
        int64_t number = 0;
        number_parse(word + 1, &number);
        if (*word == 'b')
            write_i8(&writer, (int8_t)number);
        else if (*word == 'h')
            write_i16(&writer, (int16_t)number);
        else if (*word == 'i')
            write_i32(&writer, (int32_t)number);
        else if (*word == 'q')
            write_i64(&writer, number);
        else if (*word == 'n')
            write_count(&writer, (size_t)number);
        else if (*word == 's')
            write_text(&writer, word + 1);
        else
            write_tags(&writer);
    }
    return writer;
}

static WireAnswer parse(Sample sample) {
    SCOPED(writer_clear) Writer writer = assemble(sample);
    return wire_answer_parse(sample.request, sample.version, writer.bytes.data,
                             writer.bytes.length);
}

#define ANSWER(name, ...) SCOPED(wire_answer_clear) WireAnswer name = parse((Sample){__VA_ARGS__})

static void an_answer_is_taken_whole_or_not_at_all(UNUSED_STATE) {
    for (const Sample *sample = samples; sample < samples + COUNT_OF(samples); sample++) {
        SCOPED(writer_clear) Writer writer = assemble(*sample);
        for (size_t length = 0; length <= writer.bytes.length; length++) {
            SCOPED(wire_answer_clear)
            WireAnswer answer =
                wire_answer_parse(sample->request, sample->version, writer.bytes.data, length);
            if ((answer.error.kind == ERROR_NONE) != (length == writer.bytes.length))
                fail_msg("%s cut to %zu bytes", sample->fields, length);
        }
    }
}

static void damaged_answers_are_survived(UNUSED_STATE) {
    static const uint8_t edges[] = {0, 1, 2, 0x7f, 0x80, 0xff};
    Random random = {random_seed()};
    for (int round = 0; round < 100000; round++) {
        Sample sample = samples[round % COUNT_OF(samples)];
        SCOPED(writer_clear) Writer writer = assemble(sample);
        for (int64_t edits = random_between(&random, 1, 4); edits > 0; edits--)
            writer.bytes.data[random_next(&random) % writer.bytes.length] =
                (char)(random_chance(&random, 0.5) ? edges[random_next(&random) % sizeof(edges)]
                                                   : random_next(&random));
        if (random_chance(&random, 0.2))
            sample.version =
                (int)random_between(&random, sample.request->oldest, sample.request->newest);
        SCOPED(wire_answer_clear)
        WireAnswer answer = wire_answer_parse(sample.request, sample.version, writer.bytes.data,
                                              writer.bytes.length);
        assert_true(answer.well_formed || answer.error.kind == ERROR_FAILED);
    }
}

static void silence_is_never_taken_for_an_answer(UNUSED_STATE) {
    static const Sample gaps[] = {
        {&request_list_offsets, 5, "n0"},
        {&request_list_offsets, 5, "n1 sx n1 i1 h0 q-1 q9 i0"},
        {&request_list_offsets, 5, TOPIC "h0 q-1 q-1 i0"},
        {&request_list_offsets, 5, TOPIC "h-100 q-1 q9 i0"},
        {&request_fetch_tails, 11, "h0 i0 n0"},
        {&request_delete_records, 1, "n0"},
        {&request_commit, 8, "n0"},
        {&request_fetch_positions, 8, "n0"},
        {&request_fetch_positions, 5, TOPIC "q-1 i-1 s h88 h0"},
        {&request_log_dirs, 2, "n0"},
        {&request_log_dirs, 4, "h0 n0"},
        {&request_metadata, 7, "n0 sid i0 n0"},
        {&request_list_groups, 2, "h14 n0"},
    };
    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        SCOPED(wire_answer_clear) WireAnswer answer = parse(gaps[i]);
        if (!answer.well_formed || !answer.error.kind)
            fail_msg("%s", gaps[i].fields);
    }
}

static void what_a_broker_does_not_say_is_unknown(UNUSED_STATE) {
    ANSWER(old, &request_metadata, 7, samples[1].fields);
    assert_null(old.metadata.topics.items->id);
    assert_int_equal(old.metadata.describe_cluster, KAFKA_ACCESS_UNKNOWN);
    ANSWER(offline, &request_log_dirs, 4, "h0 n1 h56 s/data n0 q-1 q-1 t");
    const KafkaLogDir *dir = offline.dirs.items->dirs.items;
    assert_int_equal(dir->error.kind, ERROR_FAILED);
    assert_int_equal(dir->total_bytes, KAFKA_UNKNOWN_BYTES);
    ANSWER(moving, &request_log_dirs, 1, "n1 h0 s/data " TOPIC "q5 q0 b1");
    dir = moving.dirs.items->dirs.items;
    assert_int_equal(dir->usable_bytes, KAFKA_UNKNOWN_BYTES);
    assert_true(dir->topics.items->replicas.items->future);
    ANSWER(novel, &request_list_groups, 5, "h0 n1 sx s sEmpty snovel t");
    assert_int_equal(novel.list.groups.items->type, KAFKA_GROUP_OTHER);
}

static void r8_only_markers_are_skipped(UNUSED_STATE) {
    static const struct {
        const char *fields;
        bool has_records;
        int64_t offset;
    } tails[] = {
        {FETCH(0, 0), false, 0},
        {FETCH(2, 54) BATCH(0, 48) BATCH(1, 48), false, 2},
        {FETCH(2, 54) BATCH(0, 48) BATCH(1, 16), true, 1},
        {FETCH(9, 35) BATCH(0, 48) " q1", false, 1}, /* cut off, so it is asked again */
        {FETCH(9, 0), true, 0},                      /* a batch too large to be sent */
    };
    for (size_t i = 0; i < COUNT_OF(tails); i++) {
        ANSWER(answer, &request_fetch_tails, 11, tails[i].fields);
        assert_int_equal(answer.error.kind, ERROR_NONE);
        assert_int_equal(answer.scan.has_records, tails[i].has_records);
        assert_int_equal(answer.scan.offset, tails[i].offset);
    }
}

static void a_nul_in_a_name_survives_a_round_trip(UNUSED_STATE) {
    static const uint8_t bytes[] = {0, 3, 'a', 0, 'b'};
    AUTO_FREE char *name = read_text(&(WireReader){.at = bytes, .left = sizeof(bytes)});
    SCOPED(writer_clear) Writer writer = {0};
    write_text(&writer, name);
    assert_int_equal(writer.bytes.length, sizeof(bytes));
    assert_memory_equal(writer.bytes.data, bytes, sizeof(bytes));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_answer_is_taken_whole_or_not_at_all),
        cmocka_unit_test(damaged_answers_are_survived),
        cmocka_unit_test(silence_is_never_taken_for_an_answer),
        cmocka_unit_test(what_a_broker_does_not_say_is_unknown),
        cmocka_unit_test(r8_only_markers_are_skipped),
        cmocka_unit_test(a_nul_in_a_name_survives_a_round_trip),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
