"""The controller, and the peers that also tell each group's lag.

Each peer is set up in its own favour: it listens on loopback, logs little, and does the least that
gives a fresh lag for every group. Between rounds all are frozen, so that none disturbs another.
"""

import json
import time
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from benchmarks.cluster import Cluster
from benchmarks.usage import cpu_seconds, peak_rss_mb, run_program
from labkit import web
from labkit.controller import Controller
from labkit.ports import free_port, is_listening
from labkit.process import Process
from labkit.wait import eventually

LIMIT_SECONDS = 30  # for one round, and the controller's default interval
POLL_SECONDS = 0.002


class Round(NamedTuple):
    seconds: float
    refresh_seconds: float  # the part before the scrape, for one that works on a timer
    cpu_seconds: float
    peak_rss_mb: float
    lags: Mapping[str, float]


class Watcher:
    name: str

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster

    def wait_until_due(self) -> None:
        pass

    def round(self, changed_topic: str) -> Round:
        """Raises TimeoutError after LIMIT_SECONDS."""
        raise NotImplementedError

    def stop(self) -> None:
        pass


class Exporter(Watcher):
    """A server. A round is its refresh, if it has a timer, and then a scrape of /metrics."""

    process: Process
    port: int
    lag_metric: str
    group_label: str
    period_seconds = 0
    _frozen_at = 0.0

    def _start(self, command: list[str], env: Mapping[str, str] | None = None) -> None:
        log = self.cluster.lab.folder("peer") / f"{self.name}.log"
        self.process = Process(command, log, env or {})
        self.process.wait_until(lambda: is_listening(self.port))

    def _freeze(self) -> None:
        self.process.freeze()
        self._frozen_at = time.monotonic()

    def wait_until_due(self) -> None:
        """Its timer then fires as soon as it is thawed."""
        time.sleep(max(self._frozen_at + self.period_seconds - time.monotonic(), 0))

    def _await_refresh(self, changed_topic: str) -> None:
        pass

    def _peak_rss_mb(self) -> float:
        return peak_rss_mb(self.process.pid)

    def round(self, changed_topic: str) -> Round:
        cpu_before, started = cpu_seconds(self.process.pid), time.perf_counter()
        self.process.thaw()
        self._await_refresh(changed_topic)
        refresh = time.perf_counter() - started if self.period_seconds else 0
        page = web.get(self.port, "/metrics", LIMIT_SECONDS)
        seconds = time.perf_counter() - started
        self._freeze()
        cpu = cpu_seconds(self.process.pid) - cpu_before
        lags = web.sums(page, self.lag_metric, self.group_label)
        return Round(seconds, refresh, cpu, self._peak_rss_mb(), lags)

    def stop(self) -> None:
        self.process.kill()


def passes_done(controller: Controller) -> int:
    """It must log at debug level. A scrape would cost it CPU."""
    return controller.output().count("pass succeeded")


def await_passes(controller: Controller, total: int) -> None:
    eventually(lambda: passes_done(controller) >= total, 300, interval=POLL_SECONDS)


class Ours(Exporter):
    name = "kafka-retention"
    lag_metric, group_label = "kafka_retention_group_lag_records", "group"
    period_seconds = 2
    process: Controller

    def __init__(self, cluster: Cluster, address: str, *flags: str) -> None:
        super().__init__(cluster)
        interval = f"{self.period_seconds}s"
        self.process = cluster.controller(address, interval, "--log-level=debug", *flags)
        self.port = self.process.port
        await_passes(self.process, 2)  # the first only observes
        self._freeze()

    def wait_until_due(self) -> None:
        super().wait_until_due()
        self._passes = passes_done(self.process)

    def _await_refresh(self, changed_topic: str) -> None:
        await_passes(self.process, self._passes + 1)


class KafkaExporter(Exporter):
    """It asks only for the partitions of each group's members, and not for all with every group."""

    name = "kafka_exporter"
    lag_metric, group_label = "kafka_consumergroup_lag_sum", "consumergroup"

    def __init__(self, cluster: Cluster, address: str, program: str, group: str = "") -> None:
        super().__init__(cluster)
        self.port = free_port()
        flags = [f"--kafka.server={address}", f"--web.listen-address=127.0.0.1:{self.port}"]
        flags += ["--kafka.version=3.6.0", "--no-offset.show-all"]
        flags += ["--concurrent.enable"]  # or it copies each result, and may drop the last series
        if group:
            flags += [f"--group.filter=^{group}$", "--topic.filter=^$"]
        self._start([program, *flags])
        self._freeze()


class Kminion(Exporter):
    """It exports a series for each topic, as the controller does, and not for each partition."""

    name = "kminion"
    lag_metric, group_label = "kminion_kafka_consumer_group_topic_lag", "group_id"
    # It holds each scrape's answers for two minutes, which at one scrape in 30 s is four of them.
    SCRAPES_HELD = 4

    def __init__(self, cluster: Cluster, address: str, program: str, group: str = "") -> None:
        super().__init__(cluster)
        self.port = free_port()
        self._peaks: list[float] = []
        env = {
            "KAFKA_BROKERS": address,
            "EXPORTER_HOST": "127.0.0.1",
            "EXPORTER_PORT": str(self.port),
            "LOGGER_LEVEL": "warn",
            "MINION_CONSUMERGROUPS_GRANULARITY": "topic",
            "MINION_TOPICS_GRANULARITY": "topic",
        }
        if group:
            env["MINION_CONSUMERGROUPS_ALLOWEDGROUPS"] = group
            env |= {"MINION_TOPICS_ENABLED": "false", "MINION_LOGDIRS_ENABLED": "false"}
        self._start([program], env)
        self._freeze()

    def _peak_rss_mb(self) -> float:
        self._peaks.append(super()._peak_rss_mb())
        return max(self._peaks[: self.SCRAPES_HELD])


class Burrow(Exporter):
    """Its refresh reads only the partitions' ends: it follows commits in __consumer_offsets, and
    there are none meanwhile. It keeps the least history that it can evaluate."""

    name = "Burrow"
    lag_metric, group_label = "burrow_kafka_consumer_lag_total", "consumer_group"
    period_seconds = 4

    def __init__(self, cluster: Cluster, address: str, program: str, group: str = "") -> None:
        super().__init__(cluster)
        self.port = free_port()
        folder = cluster.lab.folder("burrow")
        client = {"class-name": "kafka", "servers": [address], "client-profile": "lab"}
        only = {"group-allowlist": f"^{group}$"} if group else {}
        config = {
            "general": {"pidfile": str(folder / "lock")},
            "logging": {"level": "warn"},
            "client-profile": {"lab": {"kafka-version": "3.6.0"}},
            "cluster": {"lab": client | {"offset-refresh": self.period_seconds}},
            "consumer": {"lab": client | {"cluster": "lab"} | only},
            "storage": {"lab": {"class-name": "inmemory", "intervals": 2}},
            "evaluator": {"lab": {"class-name": "caching", "expire-cache": 1}},
            "httpserver": {"lab": {"address": f"127.0.0.1:{self.port}"}},
        }
        (folder / "burrow.json").write_text(json.dumps(config))
        self._start([program, "--config-dir", str(folder)])
        wanted = {group} if group else set(cluster.shape.commits)
        self.process.wait_until(lambda: wanted <= set(self._ask("consumer")["consumers"]))
        time.sleep(1)  # for the rest of the last group's commits
        self._freeze()

    def _ask(self, path: str) -> dict[str, list[object]]:
        return dict(json.loads(web.get(self.port, f"/v3/kafka/lab/{path}")))

    def _await_refresh(self, changed_topic: str) -> None:
        ends = self.cluster.shape.ends[changed_topic]
        path = f"topic/{changed_topic}"
        eventually(lambda: self._ask(path)["offsets"] == ends, interval=5 * POLL_SECONDS)


class ConsumerGroupsTool(Watcher):
    name = "kafka-consumer-groups"

    def __init__(self, cluster: Cluster, address: str) -> None:
        super().__init__(cluster)
        self._command = [self.name, "--bootstrap-server", address, "--describe", "--all-groups"]

    def round(self, changed_topic: str) -> Round:
        run = run_program([*self._command, "--timeout", str(1000 * LIMIT_SECONDS)], LIMIT_SECONDS)
        lags: Counter[str] = Counter()
        for cells in map(str.split, run.output.splitlines()):
            if len(cells) > 5 and cells[5].isdigit():
                lags[cells[0]] += int(cells[5])
        return Round(run.seconds, 0, run.cpu_seconds, run.peak_rss_mb, lags)


PEERS = (KafkaExporter, Kminion, Burrow)
