"""hack/lint's check of the layout can fail. That the tree passes it is lint's own part."""

from pathlib import Path

import pytest

from layers import faults


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("common/log.c", '#include "k8s/client.h"', "point down"),
        ("k8s/client.c", '#include "controller/kafka/kafka.h"', "point down"),
        ("k8s/client.c", "#include <librdkafka/rdkafka.h>", "private"),
        ("k8s/client.c", "#include <controller/kafka/kafka.h>", "in quotes"),
        ("k8s/client.c", '#include "k8s/../controller/kafka/kafka.h"', "from the root"),
        ("k8s/client.c", '#include "client.h"', "from the root"),
        ("controller/sidecar/gate.c", '#include "controller/reconcile/pass.h"', "point down"),
        ("controller/observe/disks.c", '#include "controller/kafka/wire/codec.h"', "private"),
        ("controller/observe/disks.c", '#include "controller/kafka/client.h"', "private"),
        ("controller/plan/fill.c", '#include "k8s/client.h"', "no I/O"),
        ("controller/plan/fill.c", '#include "common/file.h"', "no I/O"),
        ("controller/plan/fill.c", "#include <time.h>", "no clock"),
        ("controller/plan/fill.c", "int64_t now_ms = clock_wall_ms();", "no clock"),
        ("controller/plan/fill.c", 'fprintf(stderr, "here");', "no I/O"),
        ("controller/novel/thing.c", "", "none of the layers"),
    ],
)
def test_a_breach_is_named(source, line, words):
    (fault,) = faults(Path(source), line)
    assert fault.startswith(source) and words in fault
