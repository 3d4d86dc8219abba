"""Steady producers, and consumers that check every record, each in a thread of its own."""

import threading
import time
from collections.abc import Mapping

from confluent_kafka import Producer

from labkit.kafka import Kafka

RECORD_BYTES = 16_000
TICK_SECONDS = 0.05


class Writer(threading.Thread):
    """Writes numbered records to partition 0 of each topic, at its rate in bytes per second."""

    def __init__(self, kafka: Kafka, rates: Mapping[str, float], total_bytes: int) -> None:
        super().__init__(daemon=True)
        self._producer = Producer(kafka.client_config(enable_idempotence=True))
        self._rates, self._total_bytes = rates, total_bytes
        self.counts = dict.fromkeys(rates, 0)

    @property
    def written_bytes(self) -> int:
        return sum(self.counts.values()) * RECORD_BYTES

    def run(self) -> None:
        # It counts ticks and not the clock, so a busy machine slows it down and causes no burst.
        ticks = 0
        while self.written_bytes < self._total_bytes:
            started = time.monotonic()
            ticks += 1
            for topic, rate in self._rates.items():
                while self.counts[topic] < rate * ticks * TICK_SECONDS / RECORD_BYTES:
                    value = self.counts[topic].to_bytes(8).ljust(RECORD_BYTES, b"\0")
                    self._producer.produce(topic, value, partition=0)
                    self.counts[topic] += 1
            self._producer.flush(60)
            time.sleep(max(TICK_SECONDS - (time.monotonic() - started), 0))


class Reader(threading.Thread):
    """Reads a Writer's topic in a group, and counts the records that it never got."""

    def __init__(self, kafka: Kafka, group: str, topic: str) -> None:
        super().__init__(daemon=True)
        # It fetches little ahead, so that a stall leaves the records on the broker.
        small = {"queued_max_messages_kbytes": 512, "fetch_queue_backoff_ms": 10}
        self._consumer = kafka.consumer(group, [topic], **small)
        self.read = self.missed = 0
        self.stalled = False
        self._done = threading.Event()

    def run(self) -> None:
        while not self._done.is_set():
            if self.stalled:
                time.sleep(TICK_SECONDS)
                continue
            messages = [m for m in self._consumer.consume(200, 0.2) if not m.error()]
            for message in messages:
                self.missed += int.from_bytes(message.value()[:8]) - self.read - self.missed
                self.read += 1
            if messages:
                self._consumer.commit(asynchronous=False)

    def finish(self) -> None:
        self._done.set()
        self.join()
