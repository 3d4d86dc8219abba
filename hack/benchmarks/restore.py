"""Putting back a group that the broker has forgotten: from starting the sidecar, with its ledger on
the API server, to an open gate, beside kafka-consumer-groups --reset-offsets --from-file. An
independent client checks each restore. Idle figures are with the default intervals."""

import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.cluster import USUAL_PROPERTIES
from benchmarks.figures import heading, ratio, row, spread
from benchmarks.usage import cpu_seconds, memory_mb, peak_rss_mb
from labkit.kafka import Kafka
from labkit.kube import Kube
from labkit.lab import Lab
from labkit.sidecar import Sidecar

WARM_UP_ROUNDS, ROUNDS = 1, 5
IDLE_SECONDS = 30
GROUP = "billing"


def private_mb(pid: int) -> float:
    """What no other process could share: the heap, the stacks and relocated library data."""
    return memory_mb(pid, "RssAnon")


def compare(ours: Sequence[float], theirs: Sequence[float]) -> str:
    medians = statistics.median(ours), statistics.median(theirs)
    return f"{medians[0]:.1f} MB and {medians[1]:.1f} MB: {ratio(theirs, ours)}"


def run_tool(kafka: Kafka, plan: Path) -> tuple[float, float]:
    """Returns its peak RSS and its private memory near its end, in MB."""
    command = ["kafka-consumer-groups", "--bootstrap-server", kafka.bootstrap, "--group", GROUP]
    command += ["--reset-offsets", "--from-file", str(plan), "--execute"]
    tool = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    peak = private = 0.0
    while tool.poll() is None:
        peak, private = max(peak, peak_rss_mb(tool.pid)), max(private, private_mb(tool.pid))
        time.sleep(0.01)
    return peak, private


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
        our_mb.append((peak_rss_mb(sidecar.pid), private_mb(sidecar.pid)))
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
        *(compare([mb[i] for mb in our_mb], [mb[i] for mb in their_mb]) for i in (0, 1)),
        f"{private_mb(sidecar.pid):.1f} MB",
        f"{load:.3%}",
    )
    sidecar.stop()
    kafka.delete_group(GROUP)


def run(bench: Bench) -> None:
    lab, control_plane = bench.lab, bench.kube
    kafka = lab.kafka(properties=USUAL_PROPERTIES)
    heading(
        *("partitions", "sidecar", "Kafka's tool", "faster"),
        *("peak RSS, shared libraries included", "private memory when done"),
        *("idle, private memory", "idle, of a core"),
    )
    measure(lab, control_plane.new_namespace(), kafka, ["small"], 10)
    measure(lab, control_plane.new_namespace(), kafka, [f"wide-{n}" for n in range(50)], 100)
    kafka.close()
