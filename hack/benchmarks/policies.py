"""One controller with many policies, each timing one topic of the small cluster. The dead broker
takes connections and never answers. A pass's time is the controller's own figure. "If all run at
once" is what the CPU explains: a pass of each policy, the broker's part included, over the cores.
With one policy, the broker's part is lost in its background work."""

import os
import re
import socket
import time

from benchmarks.bench import Bench
from benchmarks.figures import heading, row, spread
from benchmarks.usage import cpu_seconds, peak_rss_mb
from labkit.controller import POLICY_KIND, Controller, policy_manifest, wait_until_ready
from labkit.kafka_client import KafkaClient

POLICIES = 50
INTERVAL = "1s"
WARM_UP_SECONDS, SECONDS = 3, 12


def measure(bench: Bench, healthy: int, dead_address: str = "") -> None:
    cluster, kube = bench.small, bench.kube.new_namespace()
    controller = Controller(bench.lab, kube, "--log-level=debug")
    names = [f"policy-{index}" for index in range(healthy)]
    for name, topic in zip(names, cluster.shape.ends, strict=False):
        rules = [{"match": [topic], "retention": "3d"}]
        kube.create(policy_manifest(cluster.kafka, name, topics=rules, interval=INTERVAL))
    for name in names:
        wait_until_ready(kube, name)
    if dead_address:
        rules = [{"match": ["*"], "retention": "3d"}]
        dead = KafkaClient(dead_address)
        kube.create(policy_manifest(dead, "dead", topics=rules, interval=INTERVAL))
    time.sleep(WARM_UP_SECONDS)

    pids = controller.pid, cluster.broker_pid
    seen, before = len(controller.output()), [cpu_seconds(pid) for pid in pids]
    time.sleep(SECONDS)
    log, used = controller.output()[seen:], [cpu_seconds(pid) for pid in pids]
    passes = [int(ms) / 1000 for ms in re.findall(r"pass_ms\W+(\d+)", log)]
    if idle := set(names) - set(re.findall(r"pass succeeded.*/(policy-\d+)", log)):
        raise RuntimeError(f"no pass of {sorted(idle)} succeeded:\n{controller.tail()}")
    own, broker = ((end - start) / len(passes) for start, end in zip(before, used, strict=True))
    explained = (own + broker) * healthy / (os.cpu_count() or 1)
    row(
        f"{healthy} and a dead one" if dead_address else healthy,
        spread(passes),
        f"{1000 * own:,.1f} ms",
        *(f"{1000 * seconds:,.1f} ms" if healthy > 1 else "" for seconds in (broker, explained)),
        f"{len(passes) / healthy:.1f}",
        f"{peak_rss_mb(controller.pid):.1f} MB",
    )
    controller.stop()
    kube.delete(POLICY_KIND)  # or `release` would leave these topics to them


def run(bench: Bench) -> None:
    print(f"\nThe cluster has {bench.small.shape}, and the interval is {INTERVAL}.")
    heading(
        *("policies", "a pass", "its CPU", "its broker's CPU", "if all run at once"),
        *(f"passes of each in {SECONDS} s", "peak RSS"),
    )
    # The many come first, to warm the broker up for the one.
    measure(bench, POLICIES)
    with socket.create_server(("127.0.0.1", 0)) as dead:
        measure(bench, POLICIES - 1, f"127.0.0.1:{dead.getsockname()[1]}")
    measure(bench, 1)
