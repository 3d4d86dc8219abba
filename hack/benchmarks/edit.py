"""From a stored policy edit until an independent client has read the new retention.ms on every
topic. The floor is that same warm Java AdminClient describing, altering and verifying. Strimzi's
Topic Operator is timed from when the edits of all its KafkaTopics are stored."""

import subprocess
import time
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.cluster import DAY_MS, STORAGE, USUAL_PROPERTIES, namespace_with_claim
from benchmarks.figures import heading, ratio, row, spread
from benchmarks.topic_operator import TopicOperator
from benchmarks.usage import peak_rss_mb
from labkit.controller import POLICY_KIND, Controller, policy_manifest, wait_until_ready
from labkit.kafka import Kafka
from labkit.kube import Kube
from labkit.lab import Lab
from labkit.process import Process

WARM_UP_ROUNDS, ROUNDS = 15, 25
OPERATOR_ROUNDS = 3  # after one to warm up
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


def time_operator(operator: TopicOperator, floor: Floor) -> tuple[list[float], list[float]]:
    """Its times, and those of storing the edits, during which it is frozen."""
    applying, storing = [], []
    for days in range(100, 100 + 1 + OPERATOR_ROUNDS):
        operator.freeze()
        started = time.perf_counter()
        operator.store("retention.ms", days * DAY_MS)
        storing.append(time.perf_counter() - started)
        operator.thaw()
        applying.append(floor.time("await", "retention.ms", days))
        operator.wait_until_settled()
    return applying[1:], storing[1:]


def measure(lab: Lab, kube: Kube, count: int, operator_jars: str | None) -> None:
    kafka = lab.kafka(properties=USUAL_PROPERTIES)
    topics = [f"topic-{index:04}" for index in range(count)]
    kafka.create_topics(topics)
    controller = Controller(lab, kube)
    kube.create(policy_manifest(kafka, storage=STORAGE, interval="1h"))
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
    name = f"{count:,}"
    row(name, "floor", spread(theirs), "", "")
    row(name, "controller", spread(ours), f"{ratio(ours, theirs)} the floor", peak_rss(controller))
    controller.stop()
    if operator_jars:
        operator = TopicOperator(lab, kube, kafka, topics, operator_jars)
        applying, storing = time_operator(operator, floor)
        slower = f"{ratio(applying, ours)} the controller"
        row(name, "Topic Operator", spread(applying), slower, peak_rss(operator))
        row(name, "storing its KafkaTopics first", spread(storing), "", "")
        operator.kill()
    floor.process.communicate()
    kafka.close()


def peak_rss(process: Process) -> str:
    return f"{peak_rss_mb(process.pid):.1f} MB"


def run(bench: Bench) -> None:
    if not (jars := bench.options.topic_operator):
        print("\nSkipped Strimzi's Topic Operator: there is no --topic-operator.")
    heading("topics", "who", "time", "ratio", "peak RSS")
    with Lab() as lab:  # its own, since a controller would find Strimzi's CRD ever after
        control_plane = lab.kube()
        measure(lab, namespace_with_claim(control_plane), 20, None)
        measure(lab, namespace_with_claim(control_plane), bench.options.topics, jars)
