"""A real Kafka Streams application, under a wildcard and on a disk that fills."""

import os
import re
from pathlib import Path

from confluent_kafka import Producer

from harness.policies import Policy, storage, wait_passes
from harness.traffic import CEILING, LASTING_OFFSETS, SMALL_SEGMENTS, passes
from labkit.process import Process
from labkit.wait import eventually

KAFKA = {"disk": "200Mi", "properties": LASTING_OFFSETS}
SOURCE = Path(__file__).parents[1] / "harness/JoinApp.java"
KEYS = 2000


def test_it_rebuilds_the_same_state_from_its_changelogs(
    kube, kafka, controller, disk, traffic, workdir, request
):
    kafka.create_topics(["orders", "payments", "logs"], config=SMALL_SEGMENTS)

    def run_until_each_key_has(pairs, name):
        """Each run starts with no local state."""
        libs = f"{os.environ['KAFKA_HOME']}/libs/*"
        command = ["java", "-cp", libs, str(SOURCE), kafka.bootstrap, str(workdir / name)]
        app = Process(command, workdir / f"{name}.log")
        request.addfinalizer(app.kill)

        def counts():
            return dict(re.findall(r"^pairs (\d+) (\d+)$", app.output(), re.MULTILINE))

        eventually(lambda: len(counts()) == KEYS, 240, interval=1)
        app.stop()
        assert set(counts().values()) == {str(pairs)}

    def write(topic, size):
        producer = Producer(kafka.client_config())
        for key in range(KEYS):
            producer.produce(topic, b"x" * size, str(key))
        assert producer.flush(60) == 0

    write("orders", 10_000)
    write("payments", 10)
    run_until_each_key_has(1, "first")
    rules = [{"match": ["*"], "retention": "1h"}]
    policy = Policy(kube, kafka, storage=storage(capacity="200Mi"), topics=rules)
    policy.wait()
    for _ in passes(controller, 40):
        traffic.write("logs", 2.5)
    wait_passes(controller, 3)
    assert traffic.start("logs") > 0
    assert disk.peak_percent() < CEILING

    # The second payment meets its order only in the join's store, and counts on from the window's.
    write("payments", 10)
    run_until_each_key_has(2, "second")
