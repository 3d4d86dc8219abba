"""Steady, numbered traffic that rides out any fault."""

import threading

from confluent_kafka import Producer

from labkit.kafka import Kafka

RECORD_BYTES = 8000
TICK_SECONDS = 0.25


def numbered(number: int, size: int = 8) -> bytes:
    return number.to_bytes(8).ljust(size, b"\0")


class Traffic(threading.Thread):
    """Each tick, writes `per_tick[topic]` records to each partition in `counts[topic]`."""

    def __init__(self, kafka: Kafka, per_tick: dict[str, int]) -> None:
        super().__init__(daemon=True)
        config = kafka.client_config(
            enable_idempotence=True,
            message_timeout_ms=0,
            batch_size=100_000,
            socket_timeout_ms=10_000,
            topic_metadata_refresh_interval_ms=2000,
        )
        self._producer = Producer(config)
        self._per_tick = per_tick
        self._done = threading.Event()
        self.counts: dict[str, dict[int, int]] = {topic: {} for topic in per_tick}
        self.errors: list[object] = []

    def widen(self, topic: str, partitions: int) -> None:
        while len(self._producer.list_topics(topic, 60).topics[topic].partitions) < partitions:
            self._done.wait(TICK_SECONDS)
        for partition in range(partitions):
            self.counts[topic].setdefault(partition, 0)

    def write(self, ticks: int) -> None:
        for topic, counts in self.counts.items():
            for partition in list(counts):
                for _ in range(self._per_tick[topic] * ticks):
                    value = numbered(counts[partition], RECORD_BYTES)
                    self._producer.produce(topic, value, partition=partition, on_delivery=self._ack)
                    counts[partition] += 1
        # Waiting here keeps an outage from ending in a burst, which no promise covers.
        if self._producer.flush(180):
            self.errors.append("no broker took the records")

    def _ack(self, error: object, _: object) -> None:
        if error:
            self.errors.append(error)

    def run(self) -> None:
        while not self._done.wait(TICK_SECONDS):
            self.write(1)

    def finish(self) -> None:
        self._done.set()
        if self.is_alive():
            self.join()
