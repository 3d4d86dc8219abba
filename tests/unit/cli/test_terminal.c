#include "tests/support/unit.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "controller/cli/screens/layout.h"
#include "controller/cli/screens/table.h"
#include "tests/support/random.h"

typedef struct {
    Terminal terminal;
    char *text;
    size_t length;
} Screen;

static const Terminal *screen_open(Screen *screen, size_t columns) {
    screen->terminal = (Terminal){.stream = open_memstream(&screen->text, &screen->length),
                                  .columns = columns,
                                  .fit_tables = true};
    return &screen->terminal;
}

static const char *screen_text(Screen *screen) {
    assert_int_equal(fflush(screen->terminal.stream), 0);
    return screen->text;
}

static void screen_close(Screen *screen) {
    assert_int_equal(fclose(screen->terminal.stream), 0);
    free(screen->text);
}

static void tables_align_by_width_on_the_screen(UNUSED_STATE) {
    AUTO(Table) *table = TABLE("GROUP", ">LAG", "NOTE");
    const char *const cells[] = {"注文処理", "5", "", "cafe\xcc\x81", "1200", "ok", "a\x1b\n"};
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        table_cell(table, STYLE_BAD, "%s", cells[i]);
    SCOPED(screen_close) Screen screen = {0};
    table_print(table, screen_open(&screen, 80), 1);
    assert_string_equal(screen_text(&screen), " GROUP       LAG  NOTE\n"
                                              " 注文処理      5\n"
                                              " cafe\xcc\x81       1200  ok\n"
                                              " a\\u001b\\n\n");
}

static void a_wide_table_wraps_except_in_a_pipe(UNUSED_STATE) {
    AUTO(Table) *table = TABLE("", "");
    table_cell(table, STYLE_PLAIN, "orders");
    table_cell(table, STYLE_PLAIN, "held for unread records");
    SCOPED(screen_close) Screen screen = {0};
    table_print(table, screen_open(&screen, 20), 0);
    screen.terminal.fit_tables = false;
    table_print(table, &screen.terminal, 0);
    assert_string_equal(screen_text(&screen), "orders  held for\n        unread\n        records\n"
                                              "orders  held for unread records\n");
}

static void any_table_fits_and_loses_nothing(UNUSED_STATE) {
    static const char *const parts[] = {"x", "x", "x", " ", "注", "é", "\n", "\xff"};
    Random random = {random_seed()};
    for (int round = 0; round < 200; round++) {
        AUTO(Table) *table = TABLE("A", ">B", "C", "D");
        int64_t letters = 0;
        for (int cell = 0; cell < 8; cell++) {
            SCOPED(buffer_clear) Buffer text = {0};
            for (int64_t left = random_between(&random, 1, 90); left > 0; left--) {
                const char *part = parts[random_next(&random) % COUNT_OF(parts)];
                letters += *part == 'x' || *part == '\xff';
                buffer_printf(&text, "%s", part);
            }
            table_cell(table, STYLE_PLAIN, "%s", text.data);
        }
        SCOPED(screen_close) Screen screen = {0};
        table_print(table, screen_open(&screen, 80), 2);
        AUTO_FREE char *printed = text_copy(screen_text(&screen));
        for (const char *at = printed; *at; at++)
            letters -= *at == 'x';
        assert_int_equal(letters, 0);
        for (char *rest = printed; rest;)
            assert_true(layout_width(strsep(&rest, "\n")) <= 80);
    }
}

static void paragraphs_hang_and_keep_long_words_whole(UNUSED_STATE) {
    SCOPED(screen_close) Screen screen = {0};
    terminal_paragraph(screen_open(&screen, 20), STYLE_BAD, "fix: ", "%s",
                       "edit the file a /a/path/that/is/long now");
    assert_string_equal(screen_text(&screen),
                        "fix: edit the file a\n     /a/path/that/is/long\n     now\n");
}

static void bars_show_their_marks_and_stay_in_bounds(UNUSED_STATE) {
    SCOPED(screen_close) Screen screen = {0};
    const Terminal *terminal = screen_open(&screen, 80);
    terminal_bar(terminal, STYLE_GOOD, 12, 0.5, (const BarMark[]){{'|', 0.8}, {'!', 1.5}, {0}});
    terminal_bar(terminal, STYLE_GOOD, 5, 7, (const BarMark[]){{'|', 0}, {0}});
    terminal_bar(terminal, STYLE_GOOD, 5, NAN, nullptr);
    assert_string_equal(screen_text(&screen), "[#####..|.!][|##][...]");
}

/* What a step's progress writes, followed by a dot, when standard error is `writer`. */
static char *progress_through(int writer, int reader) {
    int errors = dup(STDERR_FILENO);
    if (errors < 0 || writer < 0)
        abort();
    dup2(writer, STDERR_FILENO);
    progress_show("reading 2000 topics from the cluster");
    progress_clear();
    (void)fputs(".", stderr);
    dup2(errors, STDERR_FILENO);
    close(errors);
    Buffer shown = {0};
    for (char byte = 0; byte != '.' && read(reader, &byte, 1) == 1;)
        buffer_append(&shown, &byte, 1);
    close(writer);
    close(reader);
    return buffer_take(&shown);
}

static void progress_shows_on_one_line_of_a_terminal_only(UNUSED_STATE) {
    clearenv();
    setenv("COLUMNS", "20", 1);
    setenv("NO_COLOR", "1", 1);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    AUTO_FREE char *piped = progress_through(ends[1], ends[0]);
    assert_string_equal(piped, ".");
    int screen = posix_openpt(O_RDWR | O_NOCTTY);
    assert_int_equal(unlockpt(screen), 0);
    AUTO_FREE char *shown = progress_through(open(ptsname(screen), O_RDWR | O_NOCTTY), screen);
    assert_string_equal(shown, "\r\x1b[Kreading 2000 topics\r\x1b[K.");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_align_by_width_on_the_screen),
        cmocka_unit_test(a_wide_table_wraps_except_in_a_pipe),
        cmocka_unit_test(any_table_fits_and_loses_nothing),
        cmocka_unit_test(paragraphs_hang_and_keep_long_words_whole),
        cmocka_unit_test(bars_show_their_marks_and_stay_in_bounds),
        cmocka_unit_test(progress_shows_on_one_line_of_a_terminal_only),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
