"""An independent Kafka client, to set a scene and to check the outcome.

Calls that change something return once the change can be read back.
"""

import itertools
import logging
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent import futures
from functools import cached_property, partial
from typing import Any, NamedTuple

from confluent_kafka import (
    Consumer,
    KafkaException,
    Producer,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    ConfigSource,
    NewPartitions,
    NewTopic,
    OffsetSpec,
)

from labkit import kafka_wire
from labkit.wait import eventually

TIMEOUT = 60  # seconds
INTERNAL_TOPICS = {
    "__consumer_offsets",
    "__transaction_state",
    "__share_group_state",
    "__remote_log_metadata",
}
TOPICS_PER_REQUEST = 200  # the controller refuses a request that makes over 10,000 records


class Setting(NamedTuple):
    value: str | None
    source: str  # DYNAMIC_TOPIC_CONFIG, DYNAMIC_DEFAULT_BROKER_CONFIG, DEFAULT_CONFIG, ...


def _retry[T](call: Callable[[], T]) -> T:
    """Rides out a leader or coordinator that is still on its way."""
    passing = (KafkaException, kafka_wire.BrokerError, OSError)
    return eventually(lambda: [call()], TIMEOUT, retry_on=passing)[0]


def results(pending: Mapping[Any, Any]) -> list[Any]:
    return [future.result(TIMEOUT) for future in pending.values()]


class KafkaClient:
    def __init__(self, bootstrap: str) -> None:
        self.bootstrap = bootstrap
        self._consumers: list[Any] = []

    def client_config(self, **overrides: object) -> dict[str, Any]:
        """librdkafka properties. In keyword arguments, an underscore stands for a dot."""
        return {
            "bootstrap.servers": self.bootstrap,
            "client.id": "lab",
            "logger": logging.getLogger("librdkafka"),
            "reconnect.backoff.max.ms": 500,
        } | {
            key if key.endswith("_cb") else key.replace("_", "."): value
            for key, value in overrides.items()
        }

    @cached_property
    def admin(self) -> Any:
        return AdminClient(self.client_config())

    def disconnect(self) -> None:
        """Closes the consumers, and drops the admin client with what it has cached."""
        while self._consumers:
            self._consumers.pop().close()
        self.__dict__.pop("admin", None)

    def _metadata(self) -> Any:
        return _retry(lambda: self.admin.list_topics(timeout=5))

    def live_brokers(self) -> list[int]:
        return sorted(self._metadata().brokers)

    def wait_for_brokers(self, count: int) -> None:
        eventually(lambda: len(self.live_brokers()) == count, what=f"{count} live brokers")

    # Topics

    def topics(self) -> list[str]:
        return sorted(set(self._metadata().topics) - INTERNAL_TOPICS)

    def describe_topic(self, topic: str) -> Any:
        """Has `topic_id`, and `partitions` with `leader`, `replicas` and `isr`."""
        return _retry(lambda: results(self.admin.describe_topics(TopicCollection([topic])))[0])

    def create_topic(self, name: str, *arguments: Any, **options: Any) -> str:
        """Takes the options of `create_topics`, and returns the name."""
        self.create_topics([name], *arguments, **options)
        return name

    def create_topics(
        self,
        names: Iterable[str],
        partitions: int = 1,
        replicas: int = 1,
        config: Mapping[str, object] | None = None,
        assignment: Sequence[Sequence[int]] | None = None,
    ) -> None:
        """`assignment` lists each partition's brokers, in place of the two counts."""
        layout: dict[str, object] = {"num_partitions": partitions, "replication_factor": replicas}
        if assignment:
            partitions = len(assignment)
            layout = {"num_partitions": partitions, "replica_assignment": assignment}
        values = {key: str(value) for key, value in (config or {}).items()}
        names = list(names)
        for first in range(0, len(names), TOPICS_PER_REQUEST):
            batch = names[first : first + TOPICS_PER_REQUEST]
            results(self.admin.create_topics([NewTopic(n, config=values, **layout) for n in batch]))
            self._wait_for_leaders(batch, partitions)

    def add_partitions(self, topic: str, total: int) -> None:
        results(self.admin.create_partitions([NewPartitions(topic, total)]))
        self._wait_for_leaders([topic], total)

    def _wait_for_leaders(self, topics: Sequence[str], partitions: int) -> None:
        def known() -> bool:
            found = self._metadata().topics
            return all(len(found[topic].partitions) == partitions for topic in topics)

        eventually(known, interval=0.02, what="new partitions to show")
        ends = {
            TopicPartition(t, p): OffsetSpec.latest() for t in topics for p in range(partitions)
        }
        _retry(lambda: results(self.admin.list_offsets(ends)))

    def delete_topics(self, names: Iterable[str]) -> None:
        if doomed := set(names):
            results(self.admin.delete_topics(list(doomed)))
            eventually(lambda: doomed.isdisjoint(self.topics()), interval=0.02)

    # Configs

    def _describe_all(self, resources: list[Any]) -> list[Any]:
        return results(self.admin.describe_configs(resources))

    def _describe(self, kind: str, name: str) -> Any:
        return _retry(lambda: self._describe_all([ConfigResource(kind, name)])[0])

    def settings(self, name: str | int) -> dict[str, Setting]:
        """Every config of a topic, or of the broker with that id, with its source."""
        entries = self._describe(_kind(name), str(name))
        return {key: Setting(e.value, ConfigSource(e.source).name) for key, e in entries.items()}

    def config(self, name: str | int) -> dict[str, str | None]:
        """The effective values of a topic or broker."""
        return {key: setting.value for key, setting in self.settings(name).items()}

    def overrides(self, name: str | int) -> dict[str, str | None]:
        """Only the values that are set on the topic or broker itself."""
        own = f"DYNAMIC_{_kind(name).upper()}_CONFIG"
        return {key: s.value for key, s in self.settings(name).items() if s.source == own}

    def cluster_defaults(self) -> dict[str, str | None]:
        """Cluster-wide dynamic broker configs, less the one that Kafka sets by itself."""
        return {
            key: setting.value
            for key, setting in self.settings(self.live_brokers()[0]).items()
            if setting.source == "DYNAMIC_DEFAULT_BROKER_CONFIG" and key != "min.insync.replicas"
        }

    def alter(self, name: str | int, values: Mapping[str, object], *, wait: bool = True) -> None:
        """Sets configs of a topic or broker; None removes one.

        Pass wait=False if something may revert the change before it can be read back.
        """
        wanted = _as_text(values)
        operations = AlterConfigOpType
        entries = [
            ConfigEntry(
                k, v, incremental_operation=operations.DELETE if v is None else operations.SET
            )
            for k, v in wanted.items()
        ]
        resource = ConfigResource(_kind(name), str(name), incremental_configs=entries)
        results(self.admin.incremental_alter_configs([resource]))
        if wait:
            eventually(lambda: wanted == {key: self.overrides(name).get(key) for key in wanted})

    def set_cluster_defaults(self, values: Mapping[str, object], *, wait: bool = True) -> None:
        """Sets cluster-wide broker configs; None removes one."""
        wanted = _as_text(values)
        kafka_wire.alter_cluster_defaults(self._addresses()[0], wanted)
        if wait:
            eventually(lambda: wanted == {key: self.cluster_defaults().get(key) for key in wanted})

    # Records

    def produce(
        self,
        topic: str,
        records: int | Iterable[bytes] = 1,
        *,
        size: int = 100,
        partition: int = 0,
        key: bytes | None = None,
        timestamp_ms: int | Sequence[int] = 0,
        **config: object,
    ) -> None:
        """Writes the given values, or that many of `size` bytes. A timestamp of 0 means now."""
        if isinstance(records, int):
            records = [random.randbytes(size)] * records
        errors: list[object] = []
        defaults = {"enable_idempotence": True, "batch_size": 256 << 10}
        producer = Producer(self.client_config(**defaults | config))
        producer.list_topics(topic, TIMEOUT)  # or it would first ask at its next one-second tick
        for index, value in enumerate(records):
            producer.produce(
                topic,
                value,
                key,
                partition=partition,
                timestamp=timestamp_ms if isinstance(timestamp_ms, int) else timestamp_ms[index],
                on_delivery=lambda error, _: errors.append(error) if error else None,
            )
            if index % 10_000 == 9_999:
                producer.flush(TIMEOUT)
        if producer.flush(TIMEOUT) or errors:
            raise RuntimeError(f"producing to {topic} failed: {errors[:1] or 'timed out'}")

    def produce_bytes(self, topic: str, total: int, *, size: int = 10_000, **options: Any) -> int:
        """Writes `total` bytes of values, rounded up to whole records. Returns their number."""
        count = -(-total // size)
        self.produce(topic, count, size=size, **options)
        return count

    def watermarks(self, topic: str, partition: int = 0) -> tuple[int, int]:
        """The first offset, and the one after the last."""

        def offset(spec: Any) -> int:
            request = {TopicPartition(topic, partition): spec}
            return int(_retry(lambda: results(self.admin.list_offsets(request)))[0].offset)

        return offset(OffsetSpec.earliest()), offset(OffsetSpec.latest())

    def delete_records(self, topic: str, before: int, partition: int = 0) -> None:
        results(self.admin.delete_records([TopicPartition(topic, partition, before)]))

    # Groups

    def consumer(self, group: str, topics: Sequence[str] = (), **config: object) -> Any:
        """A consumer that commits only when told to. With `topics`, it subscribes to them."""
        defaults = {"group_id": group, "enable_auto_commit": False, "auto_offset_reset": "earliest"}
        consumer = Consumer(self.client_config(**defaults | config))
        self._consumers.append(consumer)
        if topics:
            consumer.subscribe(list(topics))
        return consumer

    def consume(self, group: str, topic: str, count: int, **config: object) -> list[Any]:
        """Joins the group, reads `count` messages, commits and leaves."""
        consumer = self.consumer(group, [topic], **config)
        messages: list[Any] = []

        def enough() -> bool:
            messages.extend(
                m for m in consumer.consume(count - len(messages), 0.2) if not m.error()
            )
            return len(messages) == count

        eventually(enough, interval=0, what=f"{count} messages from {topic}")
        consumer.commit(asynchronous=False)
        consumer.close()
        return messages

    def _addresses(self) -> list[kafka_wire.Address]:
        return [(broker.host, broker.port) for broker in self._metadata().brokers.values()]

    def _find_coordinator(self, group: str) -> tuple[int, kafka_wire.Address]:
        return kafka_wire.find_coordinator(random.choice(self._addresses()), group)

    def coordinator(self, group: str) -> int:
        """The id of the broker that coordinates the group."""
        return _retry(lambda: self._find_coordinator(group))[0]

    def commit(
        self,
        group: str,
        topic: str,
        offsets: int | Mapping[int, int],
        metadata: str = "",
        leader_epoch: int | None = None,
    ) -> None:
        """Commits from outside the group. A bare offset is for partition 0."""
        offsets = {0: offsets} if isinstance(offsets, int) else offsets
        new = {p: kafka_wire.Position(o, leader_epoch, metadata) for p, o in offsets.items()}
        _retry(lambda: kafka_wire.commit(self._find_coordinator(group)[1], group, topic, new))

    def positions(self, group: str, topic: str) -> dict[int, kafka_wire.Position]:
        """A group's commits, by partition."""
        found = _retry(lambda: kafka_wire.fetch_positions(self._find_coordinator(group)[1], group))
        return found.get(topic, {})

    def committed(self, group: str, topic: str) -> dict[int, int]:
        return {p: position.offset for p, position in self.positions(group, topic).items()}

    def groups(self) -> list[str]:
        """Groups of every type."""
        listed = _retry(lambda: list(map(kafka_wire.list_groups, self._addresses())))
        return sorted(set().union(*listed))

    def delete_group(self, group: str) -> None:
        """Waits for its members to leave. A group that does not exist is no error."""
        _retry(lambda: kafka_wire.delete_group(self._find_coordinator(group)[1], group))

    def _clear_overrides(self, topics: Sequence[str]) -> None:
        """A restarted broker replays a deleted topic's settings, but not their removal with it.

        It would then give them to the next topic of that name.
        """
        for batch in itertools.batched(topics, TOPICS_PER_REQUEST, strict=False):
            resources = [ConfigResource("topic", name) for name in batch]
            described = _retry(partial(self._describe_all, resources))
            removals = {
                name: [
                    ConfigEntry(key, None, incremental_operation=AlterConfigOpType.DELETE)
                    for key, entry in entries.items()
                    if ConfigSource(entry.source) == ConfigSource.DYNAMIC_TOPIC_CONFIG
                ]
                for name, entries in zip(batch, described, strict=True)
            }
            changes = [
                ConfigResource("topic", name, incremental_configs=entries)
                for name, entries in removals.items()
                if entries
            ]
            if changes:
                # Kafka refuses some removals, such as that of remote.storage.enable.
                futures.wait(self.admin.incremental_alter_configs(changes).values(), TIMEOUT)

    def wipe(self) -> None:
        """Removes every group, topic and dynamic broker config."""
        self.disconnect()
        for group in self.groups():
            self.delete_group(group)
        self._clear_overrides(self.topics())
        self.delete_topics(self.topics())
        for broker in self.live_brokers():
            if keys := self.overrides(broker):
                self.alter(broker, dict.fromkeys(keys))
        if keys := self.cluster_defaults():
            self.set_cluster_defaults(dict.fromkeys(keys))


def _kind(name: str | int) -> str:
    return "broker" if isinstance(name, int) else "topic"


def _as_text(values: Mapping[str, object]) -> dict[str, str | None]:
    return {key: None if value is None else str(value) for key, value in values.items()}
