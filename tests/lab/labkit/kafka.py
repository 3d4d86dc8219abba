"""An Apache Kafka cluster in KRaft mode."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from labkit import kafka_wire
from labkit.disk import Disk, parse_size
from labkit.kafka_client import INTERNAL_TOPICS, KafkaClient
from labkit.kafka_node import Node, random_id
from labkit.ports import free_port
from labkit.process import destroy
from labkit.security import LISTENERS, Security
from labkit.wait import eventually

CONTROLLER_ID = 1000
EMPTY_DISK_BYTES = 1 << 20  # checkpoints and the like, beside Kafka's own topics
LITTLE_BYTES = 150_000
FREEING_SECONDS = 15

# Sweeps and expiry come within seconds, and internal topics are small.
QUICK_PROPERTIES: dict[str, object] = {
    "auto.create.topics.enable": "false",
    "offsets.retention.minutes": 1,
    "offsets.retention.check.interval.ms": 1000,
    "offsets.topic.num.partitions": 3,
    "log.retention.check.interval.ms": 1000,
    "log.initial.task.delay.ms": 0,
    # The task that removes deleted logs wakes this often. At 0 it takes a tenth of a core.
    "log.segment.delete.delay.ms": 100,
    "log.cleaner.dedupe.buffer.size": 4 << 20,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "group.consumer.min.heartbeat.interval.ms": 500,
    "group.consumer.heartbeat.interval.ms": 500,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.min.isr": 1,
    "share.coordinator.state.topic.num.partitions": 1,
    "share.coordinator.state.topic.min.isr": 1,
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 6000,
}
# Share and streams groups are previews in 4.1, and on by default after it.
PREVIEW_GROUPS: dict[str, object] = {
    "group.coordinator.rebalance.protocols": "classic,consumer,share,streams",
    "unstable.api.versions.enable": "true",
    "unstable.feature.versions.enable": "true",
}
REPLICATED_INTERNAL_TOPICS = [
    "offsets.topic",
    "transaction.state.log",
    "share.coordinator.state.topic",
]


def kafka_version() -> tuple[int, ...]:
    return tuple(map(int, os.environ["KAFKA_VERSION"].split(".")[:2]))


class Kafka(KafkaClient):
    """The servers, and a super user's client for them.

    A single broker is its own controller. Several have a separate one, so any of them can stop.
    `secured` adds the authorizer and the listeners of `Security`. `tiered` adds remote storage, in
    `remote_dir`, for topics with remote.storage.enable. `disk` gives each log directory a
    file system of that size, such as "400Mi"; they are in `disks`, in the brokers' order.
    """

    def __init__(
        self,
        directory: Path,
        brokers: int = 1,
        *,
        log_dirs: int = 1,
        disk: str | int | None = None,
        properties: Mapping[str, object] | None = None,
        secured: bool = False,
        tiered: bool = False,
    ) -> None:
        self.directory = directory
        self.cluster_id = random_id()
        self.brokers = [
            Node(index, directory / f"broker{index}", log_dirs, free_port())
            for index in range(brokers)
        ]
        self._disk_bytes = 0 if disk is None else parse_size(disk)
        for broker in self.brokers if self._disk_bytes else []:
            broker.disks = [Disk(path, self._disk_bytes) for path in broker.log_dirs]
        self.disks = [each for broker in self.brokers for each in broker.disks]
        super().__init__(",".join(broker.address for broker in self.brokers))
        self.secured = secured
        if secured:
            self.security = Security(directory / "pki", self, self.brokers)
        self.remote_dir = directory / "remote"
        quorum_port = free_port()
        self.controller = self.brokers[0]
        self.nodes = list(self.brokers)
        if brokers > 1:
            self.controller = Node(CONTROLLER_ID, directory / "controller", 0, quorum_port)
            self.nodes.append(self.controller)
        for node in self.nodes:
            node.properties |= QUICK_PROPERTIES | self._topology(node, quorum_port)
            node.properties |= PREVIEW_GROUPS if kafka_version() == (4, 1) else {}
            node.properties |= self.security.node_properties() if secured else {}
            node.properties |= self._tiering() if tiered else {}
            node.properties |= properties or {}

    def _topology(self, node: Node, quorum_port: int) -> dict[str, object]:
        roles: list[str] = []
        ports: dict[str, int] = {}
        protocols = {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT"}
        properties: dict[str, object] = {}
        if node in self.brokers:
            roles.append("broker")
            ports["PLAINTEXT"] = node.port
            if self.secured:
                ports |= self.security.ports[node.id]
                protocols |= LISTENERS
            properties["advertised.listeners"] = _listeners(ports)
            properties["inter.broker.listener.name"] = "PLAINTEXT"
        if node is self.controller:
            roles.append("controller")
            ports["CONTROLLER"] = quorum_port
        for topic in REPLICATED_INTERNAL_TOPICS:
            properties[f"{topic}.replication.factor"] = min(len(self.brokers), 3)
        return properties | {
            "process.roles": ",".join(roles),
            "listeners": _listeners(ports),
            "listener.security.protocol.map": ",".join(map(":".join, protocols.items())),
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"{self.controller.id}@127.0.0.1:{quorum_port}",
        }

    def _tiering(self) -> dict[str, object]:
        storage = "org.apache.kafka.server.log.remote.storage.LocalTieredStorage"
        return {
            "remote.log.storage.system.enable": "true",
            "remote.log.storage.manager.class.name": storage,
            "remote.log.metadata.manager.listener.name": "PLAINTEXT",
            "remote.log.manager.task.interval.ms": 500,
            "rsm.config.dir": self.remote_dir,
            "rlmm.config.remote.log.metadata.topic.num.partitions": 1,
            "rlmm.config.remote.log.metadata.topic.replication.factor": 1,
            "rlmm.config.remote.log.metadata.topic.min.isr": 1,
        }

    def start(self) -> Self:
        for node in self.nodes:
            node.format(self.cluster_id)
        for node in self.nodes:
            node.start(wait=False)
        for node in reversed(self.nodes):  # brokers cannot start without the controller
            node.wait_ready()
        self.wait_for_brokers(len(self.brokers))
        return self

    def level_internal_topics(self) -> None:
        """Makes all of Kafka's own topics exist, and hold little, whatever ran before.

        Kafka creates each at its first use, and nothing but a new cluster empties them.
        """
        if sum(self.brokers[0].disk_bytes(topic=name) for name in INTERNAL_TOPICS) > LITTLE_BYTES:
            self.rebuild()
        count = 3 if kafka_version() >= (4, 2) else 2
        for key_type in range(count):
            kafka_wire.wake_coordinator(("127.0.0.1", self.brokers[0].port), key_type)
        eventually(lambda: len(INTERNAL_TOPICS & set(self._metadata().topics)) == count)

    def close(self) -> None:
        self.disconnect()
        for disk in self.disks:
            disk.close()
        destroy(self.directory)

    def rebuild(self) -> None:
        """An empty cluster at the same addresses, whatever has become of this one.

        A broker that died of a full disk cannot start on it again.
        """
        self.disconnect()
        for node in self.nodes:
            node.erase()
        self.start()

    def reset(self) -> None:
        """Brings back every server, then removes what a test may have left."""
        if any(disk.has_filled() for disk in self.disks):
            self.rebuild()
        down = [node for node in self.nodes if not node.process.running]
        for node in self.nodes:
            node.thaw()
        for node in down:
            node.start(wait=False)
        for node in down:
            node.wait_ready()
        if down:
            self.disconnect()
        self.wait_for_brokers(len(self.brokers))
        self.wipe()
        if self.disks:
            self._reset_disks()

    def _reset_disks(self) -> None:
        def emptied(broker: Node) -> bool:
            own = sum(broker.disk_bytes(topic=topic) for topic in INTERNAL_TOPICS)
            return sum(disk.used_bytes() for disk in broker.disks) <= own + EMPTY_DISK_BYTES

        try:
            eventually(lambda: all(map(emptied, self.brokers)), FREEING_SECONDS)
        except AssertionError:
            # A broker holds a deleted segment open for its topic's file.delete.delay.ms.
            self.rebuild()
        for disk in self.disks:
            disk.resize(self._disk_bytes)

    def assert_no_disk_filled(self) -> None:
        filled = [str(disk.path) for disk in self.disks if disk.has_filled()]
        assert not filled, f"a disk filled: {', '.join(filled)}"

    def cli(self, tool: str, *arguments: str | Path) -> str:
        """Runs one of Kafka's own tools, such as "kafka-topics", and returns its output."""
        command = [tool, "--bootstrap-server", self.bootstrap, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=180)
        if done.returncode != 0:
            raise RuntimeError(f"{command} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def wipe(self) -> None:
        super().wipe()
        if self.secured:
            self.security.revoke()


def _listeners(ports: Mapping[str, int]) -> str:
    return ",".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items())
