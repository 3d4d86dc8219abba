"""One controller through many passes and many policies, while the cluster changes under it."""

import argparse
import itertools
import logging
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import psutil

from labkit.controller import POLICY_KIND, Controller, policy_manifest, wait_until_ready
from labkit.kafka import Kafka
from labkit.kube import Kube
from labkit.lab import Lab
from labkit.wait import eventually

VISITORS_AT_ONCE = 20
# Topics come back under old names, since the state keeps a deleted name for a week.
PASSING_NAMES = 8
CLAIM = "data-kafka-0"
LABELS = {"app": "kafka"}
# The allocator keeps some of what is freed. In a full run, this is 175 bytes a pass.
MEMORY_SLACK_KIB = 680


class Use(NamedTuple):
    memory_kib: float  # resident, without mapped files
    threads: float
    descriptors: float


class Soak:
    def __init__(self, lab: Lab, kube: Kube, kafka: Kafka, residents: int = 20) -> None:
        self.kube, self.kafka = kube, kafka
        self.residents = [f"resident-{number}" for number in range(residents)]
        self.controller = Controller(lab, kube)
        self.process = psutil.Process(self.controller.pid)
        self.serial = itertools.count()
        kube.create_claim(CLAIM, "10Gi", LABELS)
        kafka.create_topics([*self.residents, "visited"], partitions=3)
        storage = {"claims": [{"selector": {"matchLabels": LABELS}}], "whenFull": "DropUnread"}
        for name in self.residents:
            self.create_policy(
                name, [name] if name != self.residents[0] else [name, "passing-*"], storage=storage
            )
        for name in self.residents:
            wait_until_ready(kube, name)

    def create_policy(self, name: str, match: list[str], **spec: Any) -> None:
        rules = [{"match": match, "retention": "30d"}]
        self.kube.create(policy_manifest(self.kafka, name, interval="1s", topics=rules, **spec))

    def total(self, counter: str) -> int:
        prefix = f"kafka_retention_{counter}_total{{"
        lines = self.controller.get("/metrics").splitlines()
        return sum(int(line.rpartition(" ")[2]) for line in lines if line.startswith(prefix))

    def use(self) -> Use:
        memory = self.process.memory_info()
        kib = (memory.rss - memory.shared) / 1024
        return Use(kib, self.process.num_threads(), self.process.num_fds())

    def churn(self) -> int:
        """Changes one of everything, waits for a pass of each policy, and counts all passes."""
        step = next(self.serial)
        kube, kafka, name = self.kube, self.kafka, self.residents[step % len(self.residents)]
        topic = kafka.create_topic(f"passing-{step % PASSING_NAMES}")
        kafka.produce(topic, 10)
        kafka.commit(f"group-{step}", topic, 5)
        if step % 10 == 0:
            kafka.delete_records(topic, 8)  # a loss
        if step >= 3:
            kafka.delete_group(f"group-{step - 3}")
            kafka.delete_topics([f"passing-{(step - 3) % PASSING_NAMES}"])
        kafka.alter(name, {"retention.ms": 86_400_000 + step}, wait=False)
        kube.resize_claim(CLAIM, f"{10 + step}Gi")
        # A new client id makes the policy connect afresh.
        kube.patch(POLICY_KIND, name, {"spec": {"kafka": {"config": {"client.id": f"c{step}"}}}})
        return self.await_passes(1)

    def await_passes(self, each: int) -> int:
        wanted = self.total("passes") + each * len(self.residents)
        eventually(lambda: self.total("passes") >= wanted)
        return self.total("passes")

    def visit(self, count: int) -> int:
        """Creates policies, deletes them once they are at work, and returns how many."""
        names = [f"visitor-{next(self.serial)}" for _ in range(count)]
        for name in names:
            self.create_policy(name, ["visited"])
        for name in names:
            wait_until_ready(self.kube, name)
            self.kube.delete(POLICY_KIND, name)
        eventually(lambda: "visitor-" not in self.controller.get("/metrics"))
        self.await_passes(2)  # the next has each resident read the visitors' state again
        return count


def measure(soak: Soak, unit: str, goal: int, advance: Callable[[int], int]) -> tuple[Use, Use]:
    """The least use over the third fifth of a run, when it has warmed up, and over the last. A
    sample may catch passes at work, and only what is kept raises the least."""
    samples: list[Use] = []
    done = 0
    while done < goal or len(samples) < 5:
        done = advance(done)
        samples.append(soak.use())
    fifth = len(samples) // 5
    parts = [samples[start : start + fifth] for start in range(0, 4 * fifth, fifth)]
    least = [Use(*map(min, zip(*part, strict=True))) for part in [*parts, samples[-fifth:]]]
    print(f"{done} {unit}; the least in each fifth:")
    for field, *values in zip(Use._fields, *least, strict=True):
        print(f"  {field:12}" + "".join(f"{value:8.0f}" for value in values), flush=True)
    return least[2], least[-1]


def run(soak: Soak, passes: int, policies: int) -> list[tuple[Use, Use]]:
    at_once = max(1, min(VISITORS_AT_ONCE, policies // 5))
    results = [measure(soak, "passes", passes, lambda _: soak.churn())]
    print(f"  {soak.total('topic_writes')} writes, {soak.total('records_lost')} records lost")
    results.append(measure(soak, "policies", policies, lambda done: done + soak.visit(at_once)))
    return results


def handles_grew(early: Use, late: Use) -> bool:
    """A sample may catch a policy between two connections."""
    return late.threads > early.threads + 4 or late.descriptors > early.descriptors + 8


def main() -> int:
    parser = argparse.ArgumentParser(prog="hack/soak", description=__doc__)
    parser.add_argument("--passes", type=int, default=10_000)
    parser.add_argument("--policies", type=int, default=1_000)
    arguments = parser.parse_args()
    logging.getLogger("librdkafka").setLevel(logging.ERROR)
    with Lab() as lab:
        soak = Soak(lab, lab.kube().new_namespace(), lab.kafka())
        results = run(soak, arguments.passes, arguments.policies)
        code = soak.controller.stop()
    grew = any(
        handles_grew(early, late) or late.memory_kib > early.memory_kib + MEMORY_SLACK_KIB
        for early, late in results
    )
    print(f"{'It grew' if grew else 'Flat'}, and the controller exited with {code}")
    return int(grew or code != 0)


if __name__ == "__main__":
    sys.exit(main())
