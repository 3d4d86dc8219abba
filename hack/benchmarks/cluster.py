"""A broker with the topics, records and groups of a Shape, under a policy that has settled."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from confluent_kafka import Producer

from benchmarks.relay import Relay
from benchmarks.shape import Shape
from labkit import kafka_wire
from labkit.controller import POLICY_KIND, Controller, policy_manifest, wait_until_ready
from labkit.kafka import Kafka
from labkit.kube import Kube
from labkit.lab import Lab
from labkit.ports import free_port

DAY_MS = 86_400_000
DELAY = 0.020  # seconds for a round trip to a distant broker
# Kafka's defaults, where the lab's haste would cost the broker CPU or lose offsets.
USUAL_PROPERTIES = {
    "offsets.retention.minutes": 10080,
    "offsets.retention.check.interval.ms": 600_000,
    "log.retention.check.interval.ms": 300_000,
}
STORAGE = {"claims": [{"selector": {"matchLabels": {"app": "kafka"}}}], "whenFull": "DropUnread"}


def namespace_with_claim(control_plane: Kube) -> Kube:
    kube = control_plane.new_namespace()
    kube.create_claim("data-kafka-0", "40Gi", {"app": "kafka"})
    return kube


class Cluster:
    """Every group has a member. The policy, "main" in the namespace of `kube`, sizes and times
    every topic. No controller runs until `controller` is called."""

    def __init__(self, lab: Lab, control_plane: Kube, shape: Shape) -> None:
        self.lab, self.shape = lab, shape
        self.kube = namespace_with_claim(control_plane)
        self._start_broker()
        self._producer = Producer(self.kafka.client_config())
        self._fill()
        rules = [{"match": ["*"], "retention": "3d"}]
        self.kube.create(policy_manifest(self.kafka, storage=STORAGE, topics=rules))
        controller = self.controller(self.kafka.bootstrap, "1s")
        wait_until_ready(self.kube, timeout=600)
        controller.stop()

    def _start_broker(self) -> None:
        # Small messages allow the small segments with which 10,000 partitions fit the claim.
        properties = {"group.max.session.timeout.ms": DAY_MS, "message.max.bytes": 100_000}
        self.kafka = Kafka(self.lab.folder("kafka"), properties=USUAL_PROPERTIES | properties)
        broker, hidden_port = self.kafka.brokers[0], free_port()
        self.relay = Relay(hidden_port)
        for key, entry in {
            "listeners": f"RELAYED://127.0.0.1:{hidden_port}",
            "advertised.listeners": f"RELAYED://127.0.0.1:{self.relay.port}",
            "listener.security.protocol.map": "RELAYED:PLAINTEXT",
        }.items():
            broker.properties[key] = f"{broker.properties[key]},{entry}"
        self.kafka.start()
        self.broker_pid = broker.process.pid
        self._coordinator = ("127.0.0.1", broker.port)

    def _fill(self) -> None:
        by_width = defaultdict(list)
        for topic, ends in self.shape.ends.items():
            by_width[len(ends)].append(topic)
        for width, topics in by_width.items():
            self.kafka.create_topics(topics, width)
        self._produce(
            (topic, partition)
            for topic, ends in self.shape.ends.items()
            for partition, end in enumerate(ends)
            for _ in range(end)
        )
        self.kafka.commit("first", next(iter(self.shape.ends)), 0)  # waits for a coordinator
        self.kafka.delete_group("first")
        # Deleting a group takes one message, however many positions it has.
        self.kafka.alter("__consumer_offsets", {"max.message.bytes": 10 << 20})
        for group, commits in self.shape.commits.items():
            self.commit(group, commits)
            assigned = {topic: range(len(offsets)) for topic, offsets in commits.items()}
            kafka_wire.join(self._coordinator, group, assigned, DAY_MS)

    def commit(self, group: str, commits: Mapping[str, list[int]]) -> None:
        """Quicker than Kafka.commit, which looks for the coordinator each time."""
        for topic, offsets in commits.items():
            positions = [kafka_wire.Position(offset, None, "") for offset in offsets]
            kafka_wire.commit(self._coordinator, group, topic, dict(enumerate(positions)))

    def _produce(self, places: Iterable[tuple[str, int]]) -> None:
        for count, (topic, partition) in enumerate(places, 1):
            self._producer.produce(topic, bytes(100), partition=partition)
            if count % 50_000 == 0:
                self._producer.flush()
        self._producer.flush()

    def add_record(self, topic: str) -> None:
        """Writes to partition 0. An answer from a cache is wrong after this."""
        self._produce([(topic, 0)])
        self.shape.ends[topic][0] += 1

    def relayed(self, delay: float) -> str:
        """An address through which every request to the broker passes `relay`."""
        self.relay.delay = delay
        return f"127.0.0.1:{self.relay.port}"

    def address(self, delay: float) -> str:
        return self.relayed(delay) if delay else self.kafka.bootstrap

    def controller(self, bootstrap: str, interval: str, *flags: str) -> Controller:
        spec = {"kafka": {"bootstrapServers": [bootstrap]}, "interval": interval}
        self.kube.patch(POLICY_KIND, "main", {"spec": spec})
        return Controller(self.lab, self.kube, *flags)
