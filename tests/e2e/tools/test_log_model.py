"""The simulator's model of a log deletes what a real broker deletes."""

import json
import time

from harness.policies import DAY_MS, HOUR_MS, MIB
from labkit.wait import consistently, eventually

KAFKA = {"properties": {"log.segment.delete.delay.ms": 3000}}
VALUE_BYTES = 100_000
BATCH_BYTES = VALUE_BYTES + 72  # the headers of a batch and of its one record


def test_the_model_agrees_with_the_broker(kafka, product):
    now = int(time.time() * 1000)
    small = {"retention.bytes": 3 * MIB, "segment.bytes": MIB + 100}
    steps = [
        {"set": {"segment.bytes": 4 * MIB}, "append": 70, "stampMs": now - 9 * HOUR_MS},
        {"set": small, "append": 1, "stampMs": now - 9 * HOUR_MS},  # an old segment outstays it
        {"append": 30, "stampMs": now - 8 * HOUR_MS},
        {"append": 25, "stampMs": now - 7 * HOUR_MS},
        {"trim": 97},  # within a segment
        {"trim": 105},
        {"set": {"retention.bytes": -1, "segment.ms": HOUR_MS}, "append": 2, "stampMs": now},
        {"append": 12, "stampMs": now - 2 * DAY_MS},
        {"set": {"retention.ms": 5 * HOUR_MS}},  # one young record shields the old ones after it
    ]
    script = "".join(json.dumps(step | {"bytes": BATCH_BYTES, "sweepMs": now}) for step in steps)
    modelled = product.run(stdin=script, driver="log_model").stdout.splitlines()
    assert len(set(modelled)) == len(steps)

    kafka.create_topic("log")
    folder = kafka.brokers[0].log_dirs[0] / "log-0"

    def real():
        sizes = [path.stat().st_size for path in folder.glob("*.log")]
        return f"{kafka.watermarks('log')[0]} {sum(sizes)} {len(sizes)}"

    lingered = False
    for step, expected in zip(steps, modelled, strict=True):
        if "set" in step:
            kafka.alter("log", step["set"])
        if "append" in step:
            kafka.produce(
                "log",
                step["append"],
                size=VALUE_BYTES,
                timestamp_ms=step["stampMs"],
                batch_num_messages=1,
            )
        if "trim" in step:
            kafka.delete_records("log", step["trim"])
        eventually(lambda line=expected: real() == line, 20, retry_on=(OSError,), what=expected)
        lingered |= any(folder.glob("*.log.deleted"))
    consistently(lambda: real() == modelled[-1])
    assert lingered
    eventually(lambda: not any(folder.glob("*.deleted")))
