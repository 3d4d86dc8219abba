"""What the faults befall: topics, a policy, two controllers, and consumers with their sidecars."""

import http.client
import secrets
import sys
import time
from collections.abc import Callable
from typing import Any

from confluent_kafka import KafkaException

from chaoskit.checker import Disks, Journal, Violation
from chaoskit.producer import Traffic, numbered
from labkit.controller import Controller, policy_manifest
from labkit.kafka import Kafka, kafka_version
from labkit.kube import Kube
from labkit.kube_client import ApiError, Json
from labkit.lab import Lab
from labkit.process import Process
from labkit.sidecar import Sidecar
from labkit.wait import eventually

MIB = 1 << 20
DAY_MS = 86_400_000
CLAIM_MIB = 96
USER = "retention"
CLUSTER: dict[str, Any] = {
    "brokers": 3,
    "secured": True,
    "properties": {
        "super.users": f"User:ANONYMOUS;User:{USER}",
        "group.consumer.min.session.timeout.ms": 4000,
        "group.consumer.session.timeout.ms": 4000,
        "replica.lag.time.max.ms": 10_000,
    },
}
TOPIC_CONFIG = {"segment.bytes": MIB, "max.message.bytes": 200_000}
# Nobody reads `logs`, so a size limit holds it. KeepUnread trims the others behind their readers.
PARTITIONS = {"logs": 3, "orders": 2, "payments": 2}
RECORDS_PER_TICK = {"logs": 7, "orders": 1, "payments": 1}
TICKS_TO_FILL = 500  # about three quarters of each claim
LEASE = ["--leader-elect", "--lease-duration=4s", "--lease-renew-deadline=3s"]
LEASE += ["--lease-retry-period=500ms"]
PASSING = (
    AssertionError,
    LookupError,
    OSError,
    http.client.HTTPException,
    ApiError,
    KafkaException,
)


def patiently[T](check: Callable[[], T | None], what: str = "") -> T:
    """Like `eventually`, while any server may be away."""
    return eventually(check, 180, interval=0.25, what=what, retry_on=PASSING)


class Pod:
    """A consumer of one topic, in a group of the same name, and its sidecar if it has one."""

    def __init__(self, world: World, topic: str, sidecar: bool, protocol: str = "classic"):
        self.world, self.topic, self.has_sidecar, self.protocol = world, topic, sidecar, protocol
        self.folder = world.lab.folder(topic)
        self.journal = Journal(self.folder / f"{topic}.journal")
        self.sidecar: Process | None = None
        self.consumer: Process | None = None

    def start_sidecar(self) -> None:
        world = self.world
        if self.has_sidecar:
            flags = ["-F", str(world.client_file), "--save-interval=1s", "--check-interval=500ms"]
            flags += ["--bootstrap-servers", world.secured_bootstrap]
            self.sidecar = Sidecar(world.lab, world.kube, world.kafka, self.topic, *flags, poll=0.1)
            world.products.append(self.sidecar)

    def start_consumer(self) -> None:
        command = [sys.executable, "-P", "-m", "chaoskit.consumer", self.world.kafka.bootstrap]
        command += [self.topic, self.topic, self.protocol, str(self.journal.path)]
        self.consumer = Process(command, self.folder / "consumer.log")

    def start(self) -> None:
        self.start_sidecar()
        self.start_consumer()

    def stop(self) -> None:
        for process in filter(None, (self.consumer, self.sidecar)):
            process.stop(30)

    def committed(self) -> dict[int, int]:
        return self.world.kafka.committed(self.topic, self.topic)

    def saved(self) -> dict[int, int]:
        return {
            int(position.split()[0]): int(position.split()[1])
            for ledger in self.world.kube.list("KafkaOffsetLedger")
            if ledger["spec"]["group"] == self.topic
            for topic in ledger["spec"]["topics"]
            for position in topic["positions"]
        }

    def wait_until_saved(self) -> None:
        def is_saved() -> bool:
            held, confirmed = self.committed(), self.journal.judge().committed
            # A new coordinator answers with earlier commits until its replicas have caught up.
            assert all(held[partition] >= number for partition, number in confirmed.items())
            return held.items() <= self.saved().items()

        if self.has_sidecar:
            patiently(is_saved, "a save")


class World:
    def __init__(
        self, lab: Lab, kube: Kube, kafka: Kafka, protected: bool, when_full: str = "KeepUnread"
    ) -> None:
        self.lab, self.kube, self.kafka = lab, kube, kafka
        self.protected, self.when_full = protected, when_full
        self.secured_bootstrap = kafka.security.bootstrap("SASL_PLAINTEXT")
        self.client_file = lab.folder("secret") / "client.properties"
        self.disks = Disks(kafka.brokers, CLAIM_MIB * MIB)
        self.traffic = Traffic(kafka, RECORDS_PER_TICK)
        self.controllers: list[Controller] = []
        self.products: list[Process] = []  # every controller and sidecar that was started
        self.violations: list[Violation] = []
        newest = "consumer" if kafka_version() >= (4, 0) else "classic"
        self.busy = [Pod(self, "orders", protected), Pod(self, "payments", protected, newest)]
        self.scratch = Pod(self, "scratch", protected)
        self.scratch_count = 0
        # Its group sleeps through the run, so only the guard and an extension protect it.
        self.archive = Pod(self, "archive", sidecar=False)
        self.pods = [*self.busy, self.scratch, self.archive]

    def set_up(self) -> None:
        for broker in self.kafka.brokers:
            self.kube.create_claim(f"data-kafka-{broker.id}", f"{CLAIM_MIB}Mi", {"app": "kafka"})
        self.set_password()
        for topic, partitions in PARTITIONS.items():
            self.kafka.create_topic(topic, partitions, 2, TOPIC_CONFIG)
            self.traffic.widen(topic, partitions)
        self.traffic.write(TICKS_TO_FILL)
        self.create_scratch()
        self._create_archive()
        for pod in (*self.busy, self.scratch):
            pod.start()
        for pod in self.busy:
            patiently(pod.committed, "a first commit")
        self.kube.create(self._policy())
        self.controllers = [self.start_controller(), self.start_controller()]
        self.traffic.start()
        patiently(lambda: "retention.bytes" in self.kafka.overrides("logs"), "a first pass")
        if self.protected:
            patiently(self._archive_is_extended, "an extension")
        else:  # or a short run could end before Kafka's next sweep
            patiently(lambda: self.kafka.watermarks("archive")[0], "the archive's loss")

    def _archive_is_extended(self) -> bool:
        return self.kafka.positions("archive", "archive")[0].leader_epoch is None

    def _create_archive(self) -> None:
        """Its unread records are older than the policy allows, so one blind pass deletes them."""
        self.kafka.create_topic("archive", 1, 2, TOPIC_CONFIG)
        old_ms = int(time.time() * 1000) - 3 * DAY_MS
        self.kafka.produce("archive", map(numbered, range(100)), timestamp_ms=old_ms)
        self.kafka.commit("archive", "archive", 10, leader_epoch=0)
        for number in range(10):
            self.archive.journal.note("read", 0, number)
        self.archive.journal.note("commit", 0, 10)

    def create_scratch(self) -> None:
        """Each one is longer than the last, so an old position would be in range."""
        self.scratch_count += 20
        self.kafka.create_topic("scratch", 1, 2, TOPIC_CONFIG)
        self.kafka.produce("scratch", map(numbered, range(self.scratch_count)))

    def _policy(self) -> Json:
        policy = policy_manifest(
            self.kafka,
            interval="1s",
            storage={
                "claims": [{"selector": {"matchLabels": {"app": "kafka"}}}],
                "whenFull": self.when_full,
            },
            topics=[{"match": ["*"], "retention": "1d", "guard": self.protected}],
            consumers={"keepOffsets": self.protected},
        )
        policy["spec"]["kafka"] = {
            "bootstrapServers": self.secured_bootstrap.split(","),
            "securityProtocol": "SASL_PLAINTEXT",
            "sasl": {
                "mechanism": "SCRAM-SHA-512",
                "username": USER,
                "passwordSecretRef": {"name": USER, "key": "password"},
            },
        }
        return policy

    def set_password(self) -> None:
        password = secrets.token_hex(8)
        self.kafka.security.set_scram_user(USER, password)
        self.kube.apply_secret(USER, {"password": password})
        draft = self.client_file.with_suffix(".new")
        draft.write_text(
            "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=SCRAM-SHA-512\n"
            f"sasl.username={USER}\nsasl.password={password}\n"
        )
        draft.replace(self.client_file)

    def start_controller(self) -> Controller:
        controller = Controller(self.lab, self.kube, *LEASE)
        self.products.append(controller)
        return controller

    def wait_until_in_sync(self) -> None:
        def in_sync() -> bool:
            topics = self.kafka.admin.list_topics(timeout=5).topics.values()
            partitions = [partition for topic in topics for partition in topic.partitions.values()]
            return all(len(item.isrs) == len(item.replicas) for item in partitions)

        self.kafka.wait_for_brokers(len(self.kafka.brokers))
        patiently(in_sync, "every replica to be in sync")
