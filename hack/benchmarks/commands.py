"""Every command, from its start to its exit, with a controller at work. `plan`, `snapshot` and
`release` spend a second on measuring traffic. The sidecar's group reads a fifth of the topics, and
its save is the one at SIGTERM, until it has exited. No RSS below the stopwatch's 9 MB can show."""

import json
import signal
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.cluster import DELAY, Cluster
from benchmarks.figures import heading, row, spread
from benchmarks.usage import peak_rss_mb, run_program
from labkit.controller import BINARY, POLICY_KIND, Controller
from labkit.kafka_client import KafkaClient
from labkit.sidecar import Sidecar
from labkit.wait import eventually

ROUNDS = 3
GROUP = "saved"


class Session:
    """One cluster at one distance, and what was measured there, by the name of each step."""

    def __init__(self, cluster: Cluster, delay: float) -> None:
        self.cluster, self.address = cluster, cluster.address(delay)
        self.folder = cluster.lab.folder("commands")
        self.topic = next(iter(cluster.shape.ends))
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.peak_mb: dict[str, float] = {}

    def command(self, words: str, *more: str | Path, expect: str = "") -> str:
        """`words` name the step, with TOPIC and GROUP standing for real ones."""
        real = {"TOPIC": self.topic, "GROUP": GROUP}
        arguments = [real.get(word, word) for word in words.split()]
        kubeconfig = f"KUBECONFIG={self.cluster.kube.kubeconfig}"
        run = run_program(["env", kubeconfig, BINARY, *arguments, *more])
        if expect not in run.output:
            raise RuntimeError(f"`{words}` did not print {expect!r}:\n{run.output[:2000]}")
        self.seconds[f"`{words}`"].append(run.seconds)
        self.peak_mb[f"`{words}`"] = run.peak_rss_mb
        return run.output

    def timed[T](self, name: str, step: Callable[[], T]) -> T:
        started = time.perf_counter()
        result = step()
        self.seconds[name].append(time.perf_counter() - started)
        return result

    def file(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name


def look(session: Session, controller: Controller) -> None:
    command = session.command
    command("version")
    command("completion bash", expect="complete")
    command("init", expect=POLICY_KIND)
    command("doctor", expect="ok")
    command("doctor --print-acls", expect="kafka-acls")
    command("status", expect="as of now")
    command("status --stored", expect="data-kafka-0")
    command("explain TOPIC", expect="retention.bytes")
    command("plan", expect="DiskSafe")
    snapshot = session.file("snapshot.json", command("snapshot", expect=session.topic))
    policy = session.file("policy.json", json.dumps(session.cluster.kube.get(POLICY_KIND, "main")))
    command("plan --snapshot", snapshot, "-f", policy, expect="DiskSafe")
    session.timed("the controller's /metrics", lambda: controller.get("/metrics"))
    session.peak_mb["the controller's /metrics"] = peak_rss_mb(controller.pid)


def step_in(session: Session) -> None:
    def is_managed() -> bool:
        return "retention.ms" in session.cluster.kafka.overrides(session.topic)

    session.command("pause TOPIC --for 1h")
    session.command("pause TOPIC --resume")
    session.command("release --dry-run", expect="planned")
    session.command("release")
    eventually(lambda: not is_managed(), what="the release")
    session.command("pause --resume")
    eventually(is_managed, what="the controller to take the topics back")


def keep_offsets(session: Session) -> None:
    cluster, kafka = session.cluster, session.cluster.kafka
    topics = list(cluster.shape.ends)[::5]
    cluster.commit(GROUP, {topic: [0] * len(cluster.shape.ends[topic]) for topic in topics})
    sidecar = session.timed(
        "the sidecar's start",
        lambda: Sidecar(cluster.lab, cluster.kube, KafkaClient(session.address), GROUP),
    )
    eventually(lambda: cluster.kube.list("KafkaOffsetLedger"), what="its first save")
    session.peak_mb["the sidecar's start"] = peak_rss_mb(sidecar.pid)
    cluster.commit(GROUP, {topics[0]: [1]})
    sidecar.send_signal(signal.SIGTERM)
    session.timed(
        "the sidecar's save", lambda: eventually(lambda: not sidecar.running, interval=0.001)
    )
    session.command("offsets show", expect=GROUP)
    ledgers = session.file("ledgers.json", session.command("offsets export GROUP"))
    kafka.delete_group(GROUP)
    session.command("offsets import --apply", ledgers, "--bootstrap-servers", session.address)
    if kafka.committed(GROUP, topics[0])[0] != 1:
        raise RuntimeError("the last commit was not saved and put back")
    session.command("offsets forget GROUP")
    kafka.delete_group(GROUP)


def measure(cluster: Cluster, delay: float) -> Session:
    session = Session(cluster, delay)
    controller = cluster.controller(session.address, "30s")
    eventually(lambda: controller.samples("topics", "state"), what="a whole pass")
    for _ in range(ROUNDS):
        look(session, controller)
        step_in(session)
    controller.stop()
    for _ in range(ROUNDS):
        keep_offsets(session)
    return session


def run(bench: Bench) -> None:
    print(f"\nSmall is {bench.small.shape}. Large is {bench.large.shape}.")
    sessions = [measure(c, delay) for c in (bench.small, bench.large) for delay in (0, DELAY)]
    far = f"{1000 * DELAY:.0f} ms away"
    heading("step", "small", f"small, {far}", "large", f"large, {far}", "peak RSS, large")
    for name in sessions[0].seconds:
        peak = sessions[2].peak_mb.get(name)
        times = (spread(session.seconds[name]) for session in sessions)
        row(name, *times, f"{peak:.1f} MB" if peak else "")
