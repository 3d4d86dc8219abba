"""Putting back a group that the broker has forgotten: from starting the sidecar, with its ledger on
the API server, to an open gate, beside kafka-consumer-groups --reset-offsets --from-file. An
independent client checks each restore. Idle figures are with the default intervals."""

import os
import statistics
import subprocess
import time
from pathlib import Path

from benchmarks.figures import heading, peak_rss_mb, ratio, row, spread
from labkit.kafka import Kafka
from labkit.kube import Kube
from labkit.lab import Lab
from labkit.sidecar import Sidecar

WARM_UP_ROUNDS, ROUNDS = 2, 5
IDLE_SECONDS = 30
GROUP = "billing"


def private_mb(pid: int) -> float:
    """What no other process could share: the heap, the stacks and relocated library data."""
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return int(rollup.partition("Anonymous:")[2].split()[0]) * 1024 / 1e6


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def run_tool(kafka: Kafka, plan: Path) -> float:
    """Returns its peak RSS in MB."""
    command = ["kafka-consumer-groups", "--bootstrap-server", kafka.bootstrap, "--group", GROUP]
    command += ["--reset-offsets", "--from-file", str(plan), "--execute"]
    tool = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, tool.returncode, usage = os.wait4(tool.pid, 0)
    return usage.ru_maxrss * 1024 / 1e6


def measure(lab: Lab, kube: Kube, kafka: Kafka, topics: list[str], partitions: int) -> None:
    for topic in topics:
        kafka.create_topic(topic, partitions)
    kafka.produce(topics[0], 10)
    wanted = {topic: dict.fromkeys(range(partitions), 0) for topic in topics}
    wanted[topics[0]][0] = 7
    plan = lab.folder("plan") / "plan.csv"
    plan.write_text("".join(f"{t},{p},{wanted[t][p]}\n" for t in topics for p in wanted[t]))
    for topic in topics:
        kafka.commit(GROUP, topic, wanted[topic])
    Sidecar(lab, kube, kafka, GROUP).stop()

    def check() -> None:
        if {topic: kafka.committed(GROUP, topic) for topic in topics} != wanted:
            raise RuntimeError("the positions were not restored")

    ours, theirs, our_mb, their_mb = [], [], [], []
    for rounds_left in reversed(range(WARM_UP_ROUNDS + ROUNDS)):
        kafka.delete_group(GROUP)
        started = time.perf_counter()
        their_mb.append(run_tool(kafka, plan))
        theirs.append(time.perf_counter() - started)
        check()
        kafka.delete_group(GROUP)
        started = time.perf_counter()
        sidecar = Sidecar(lab, kube, kafka, GROUP)
        ours.append(time.perf_counter() - started)
        check()
        our_mb.append(peak_rss_mb(sidecar.pid))
        if rounds_left:
            sidecar.stop()
    time.sleep(1)  # for its event
    before = cpu_seconds(sidecar.pid)
    time.sleep(IDLE_SECONDS)
    load = (cpu_seconds(sidecar.pid) - before) / IDLE_SECONDS
    ours, theirs = ours[WARM_UP_ROUNDS:], theirs[WARM_UP_ROUNDS:]
    row(
        f"{len(topics) * partitions:,}",
        *(spread(ours), spread(theirs), ratio(theirs, ours)),
        *(f"{statistics.median(mb):.1f} MB" for mb in (our_mb, their_mb)),
        ratio(their_mb, our_mb),
        f"{private_mb(sidecar.pid):.1f} MB",
        f"{load:.3%}",
    )
    sidecar.stop()
    kafka.delete_group(GROUP)


def run(lab: Lab) -> None:
    control_plane = lab.kube()
    settings = {"offsets.retention.minutes": 10080, "log.retention.check.interval.ms": 300_000}
    kafka = lab.kafka(full_jit=True, properties=settings)
    heading(
        *("partitions", "sidecar", "Kafka's tool", "faster"),
        *("sidecar's peak RSS", "tool's peak RSS", "smaller"),
        *("idle, private memory", "idle, of a core"),
    )
    measure(lab, control_plane.new_namespace(), kafka, ["small"], 10)
    measure(lab, control_plane.new_namespace(), kafka, [f"wide-{n}" for n in range(50)], 100)
