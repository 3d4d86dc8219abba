"""Judges by what consumers got and by the brokers' files, and never asks the product."""

import collections
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from labkit.kafka_node import Node

CEILING = 0.95


class Violation(NamedTuple):
    kind: str  # gap, replay, moved, disk, crash, original or stuck
    text: str


@dataclass
class Verdict:
    violations: list[Violation] = field(default_factory=list)
    reads: int = 0
    reached: dict[int, int] = field(default_factory=lambda: collections.defaultdict(int))
    committed: dict[int, int] = field(default_factory=dict)

    def has_read(self, counts: Mapping[int, int]) -> bool:
        return all(self.reached[partition] >= count for partition, count in counts.items())


class Journal:
    """What happened to one group, in order. Each partition's records are numbered from 0.

    read       the consumer got this number
    commit     the broker confirmed that the consumer goes on at this number
    reset      an administrator moved the group back to this number
    recreate   the topic was replaced, and numbers start again
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        path.touch()

    def note(self, event: str, partition: int = 0, number: int = 0) -> None:
        with self.path.open("a") as file:
            file.write(f"{event} {partition} {number}\n")

    def judge(self) -> Verdict:
        verdict = Verdict()
        committed = verdict.committed
        for line in self.path.read_text().split("\n")[:-1]:
            event, *numbers = line.split()
            partition, number = map(int, numbers)
            if event == "recreate":
                committed.clear()
                verdict.reached.clear()
            elif event != "read":
                committed[partition] = number
            else:
                where = f"{self.path.stem}, partition {partition}"
                reached, commit = verdict.reached[partition], committed.get(partition, 0)
                if number > reached:
                    text = f"{where}: never got {reached} to {number - 1}"
                    verdict.violations.append(Violation("gap", text))
                if number < commit:
                    text = f"{where}: got {number} after committing {commit}"
                    verdict.violations.append(Violation("replay", text))
                    committed[partition] = number  # one report for the whole replay
                verdict.reached[partition] = max(reached, number + 1)
                verdict.reads += 1
        return verdict


class Disks:
    """The fullest that each broker's log directory has been, as a share of its claim."""

    def __init__(self, brokers: list[Node], capacity_bytes: int) -> None:
        self._brokers = brokers
        self.capacity_bytes = {broker.id: capacity_bytes for broker in brokers}
        self.peaks = {broker.id: 0.0 for broker in brokers}

    def sample(self) -> None:
        for broker in self._brokers:
            share = broker.disk_bytes() / self.capacity_bytes[broker.id]
            self.peaks[broker.id] = max(self.peaks[broker.id], share)

    def judge(self) -> list[Violation]:
        return [
            Violation("disk", f"broker {broker} reached {peak:.1%} of its claim")
            for broker, peak in self.peaks.items()
            if peak > CEILING
        ]
