"""hack/lint's check of the layout can fail. That the tree passes it is lint's own part."""

from pathlib import Path

import pytest

from layers import circles, faults


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("common/log.c", '#include "k8s/client.h"', "point down"),
        ("k8s/client.c", '#include "controller/kafka/client/kafka.h"', "point down"),
        ("k8s/client.c", "#include <librdkafka/rdkafka.h>", "private"),
        ("k8s/client.c", "#include <controller/kafka/client/kafka.h>", "in quotes"),
        ("k8s/client.c", '#include "k8s/../controller/kafka/client/kafka.h"', "from the root"),
        ("k8s/client.c", '#include "client.h"', "from the root"),
        ("controller/sidecar/gate.c", '#include "controller/runtime/worker.h"', "point down"),
        ("controller/observe/disks.c", '#include "controller/kafka/protocol/codec.h"', "private"),
        ("controller/observe/disks.c", '#include "controller/kafka/client/client.h"', "private"),
        ("controller/plan/sizing/fill.c", '#include "k8s/client.h"', "no I/O"),
        ("controller/plan/sizing/fill.c", '#include "common/file.h"', "no I/O"),
        ("controller/plan/sizing/fill.c", "#include <time.h>", "no clock"),
        ("controller/plan/sizing/fill.c", "int64_t now_ms = clock_wall_ms();", "no clock"),
        ("controller/plan/sizing/fill.c", 'fprintf(stderr, "here");', "no I/O"),
        ("controller/model/plan.c", '#include "common/file.h"', "no I/O"),
        ("controller/novel/thing.c", "", "none of the layers"),
    ],
)
def test_a_breach_is_named(source, line, words):
    (fault,) = faults(Path(source), line)
    assert fault.startswith(source) and words in fault


def circles_in(files):
    return list(circles({Path("k8s", name): text for name, text in files.items()}))


def test_a_circle_by_way_of_others_is_named_with_each_step():
    files = {
        "a.h": '#include "k8s/b.h"',
        "b.h": "",
        "b.c": "void b_run(void) {\n    c_run();\n}",
        "c.c": '#include "k8s/a.h"\nvoid c_run(void) {\n}',
        "outside.c": '#include "k8s/a.h"',
    }
    (circle,) = circles_in(files)
    assert circle.splitlines() == [
        "a circle between the modules k8s/a, k8s/b, k8s/c:",
        "    k8s/a.h includes k8s/b.h",
        "    k8s/b.c uses c_run of k8s/c.c",
        "    k8s/c.c includes k8s/a.h",
    ]


@pytest.mark.parametrize(
    "definition",
    [
        "const char *upper(int first,\n                  int second) {\n}",
        "[[nodiscard]] bool upper(void (*visit)(int)) {\n}",
        "const Route upper = {find};",
        "const char *const upper[] = {0};",
        "int upper;",
    ],
)
@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("low.c", "void low(void) {\n    upper();\n}"),
        ("low.c", "const Table table = {&upper};"),
        ("low.c", "extern int upper;\nint low(void) {\n    return upper;\n}"),
        ("low.h", "static inline void low(void) {\n    upper();\n}"),
        ("low.h", "DEFINE_AUTO(Low, upper)\nvoid low(void);"),
        ("low.h", "#define LOW() upper()"),
    ],
)
def test_a_use_of_a_function_or_a_global_closes_a_circle(definition, name, use):
    (circle,) = circles_in({"low.h": "", name: use, "up.c": f'#include "k8s/low.h"\n{definition}'})
    assert f"k8s/{name} uses upper of k8s/up.c" in circle


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("low.h", "void upper(int first,\n           int second);"),
        ("low.c", '#include "k8s/low.h"'),
        ("low.c", '/* upper() */\nconst char quote = \'"\', *word = "\\" upper()";'),
        ("low.c", "void low(void) {\n    a.upper(b->upper);\n}"),
        ("low.c", "int low(int upper) {\n    return upper;\n}"),
        ("low.c", "static void upper(void) {\n}\nvoid low(void) {\n    upper();\n}"),
    ],
)
def test_a_mention_that_is_no_use_closes_no_circle(name, text):
    upper = '#include "k8s/low.h"\nvoid upper(void) {\n}'
    assert circles_in({"low.h": "", name: text, "up.c": upper}) == []


def test_a_constant_belongs_to_its_file_alone():
    low = "int low(void) {\n    return LIMIT;\n}"
    up = '#include "k8s/low.h"\nconstexpr int LIMIT = 1;'
    assert circles_in({"low.h": "", "low.c": low, "up.c": up}) == []
