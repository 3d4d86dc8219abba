"""The real planner on simulated brokers, with Zipf traffic and then a stalled reader. History is
the shortest of any partition at any time in steady state, as a part of budget / total write rate.
"""

import json
import subprocess
from typing import Any

from benchmarks.bench import Bench
from benchmarks.figures import heading, row
from labkit.controller import BINARY


def simulate(strategy: str, topics: int) -> Any:
    command = [str(BINARY.parent / "tests/simulate"), strategy, str(topics), "1"]
    return json.loads(subprocess.check_output(command))


def run(_: Bench) -> None:
    columns = ["shortest history", "against Even", "peak disk", "unread records lost"]
    heading("topics", "strategy", *columns, "writes per topic and hour")
    for topics in (20, 200):
        results = {strategy: simulate(strategy, topics) for strategy in ("Adaptive", "Even")}
        for strategy, result in results.items():
            row(
                topics,
                strategy,
                f"{result['history']:.1%}",
                f"{result['history'] / results['Even']['history']:.1f}x",
                f"{result['peak']:.1%}",
                result["lost"],
                f"{result['writesPerTopicHour']:.3f}",
            )
