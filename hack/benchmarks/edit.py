"""From a stored policy edit until an independent client has read the new retention.ms on every
topic. The floor is that same warm Java AdminClient describing, altering and verifying."""

import subprocess
import time
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.figures import heading, ratio, row, spread
from benchmarks.usage import peak_rss_mb
from labkit.controller import POLICY_KIND, Controller, policy_manifest, wait_until_ready
from labkit.kafka import Kafka
from labkit.kube import Kube
from labkit.lab import Lab

WARM_UP_ROUNDS, ROUNDS = 15, 25
DAY_MS = 86_400_000
REST_SECONDS = 0.5  # for the broker to finish with the last round


class Floor:
    def __init__(self, kafka: Kafka, topics: list[str]) -> None:
        source = Path(__file__).with_name("Floor.java")
        self.process = subprocess.Popen(
            ["kafka-run-class", source, kafka.bootstrap, *topics],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def time(self, verb: str, key: str, days: int) -> float:
        assert self.process.stdin and self.process.stdout
        started = time.perf_counter()
        print(verb, key, days * DAY_MS, file=self.process.stdin, flush=True)
        if self.process.stdout.readline() != "done\n":
            raise RuntimeError("the Java client has failed")
        return time.perf_counter() - started


def measure(lab: Lab, kube: Kube, count: int) -> None:
    kafka = lab.kafka(properties={"log.retention.check.interval.ms": 300_000})
    topics = [f"topic-{index:04}" for index in range(count)]
    kafka.create_topics(topics)
    kube.create_claim("data-kafka-0", "40Gi", {"app": "kafka"})
    storage = {
        "claims": [{"selector": {"matchLabels": {"app": "kafka"}}}],
        "whenFull": "DropUnread",
    }
    controller = Controller(lab, kube)
    kube.create(policy_manifest(kafka, storage=storage, interval="1h"))
    wait_until_ready(kube)
    floor = Floor(kafka, topics)
    ours, theirs = [], []
    for days in range(10, 10 + WARM_UP_ROUNDS + ROUNDS):
        time.sleep(REST_SECONDS)
        # A key of its own, or the controller would take the change for drift.
        theirs.append(floor.time("set", "delete.retention.ms", days))
        time.sleep(REST_SECONDS)
        rules = [{"match": ["*"], "retention": f"{days}d"}]
        kube.patch(POLICY_KIND, "main", {"spec": {"topics": rules}})
        ours.append(floor.time("await", "retention.ms", days))
        wait_until_ready(kube)
    ours, theirs = ours[WARM_UP_ROUNDS:], theirs[WARM_UP_ROUNDS:]
    memory = f"{peak_rss_mb(controller.pid):.1f} MB"
    row(f"{count:,}", spread(ours), spread(theirs), ratio(ours, theirs), memory)
    floor.process.communicate()
    controller.stop()
    kafka.close()


def run(bench: Bench) -> None:
    lab, control_plane = bench.lab, bench.kube
    heading("topics", "controller", "floor", "controller / floor", "controller's peak RSS")
    for count in (20, 2000):
        measure(lab, control_plane.new_namespace(), count)
