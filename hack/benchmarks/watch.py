"""The CPU time of the watch between passes, at its default interval, beside a controller that has
none. No pass runs meanwhile. Each figure is in percent of a core, over half a minute."""

import time

from benchmarks.bench import Bench
from benchmarks.figures import heading, row
from benchmarks.usage import cpu_seconds
from labkit.controller import POLICY_KIND

WARM_UP_SECONDS, SECONDS = 30, 30
DESCRIBE_LOG_DIRS = 35


def run(bench: Bench) -> None:
    cluster = bench.large
    controller = cluster.controller(cluster.relayed(0), "1h")
    heading("watchInterval", "looks", "the broker", "the controller")
    for interval in "2s", "1h":
        cluster.kube.patch(POLICY_KIND, "main", {"spec": {"watchInterval": interval}})
        time.sleep(WARM_UP_SECONDS)
        pids = cluster.broker_pid, controller.pid
        before, asked = list(map(cpu_seconds, pids)), len(cluster.relay.requests)
        time.sleep(SECONDS)
        used = [cpu_seconds(pid) - start for pid, start in zip(pids, before, strict=True)]
        looks = list(cluster.relay.requests)[asked:].count(DESCRIBE_LOG_DIRS)
        row(interval, str(looks), *(f"{100 * seconds / SECONDS:.2f}" for seconds in used))
    cluster.kube.patch(POLICY_KIND, "main", {"spec": {"watchInterval": "2s"}})
    controller.stop()
