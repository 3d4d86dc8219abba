"""Traffic that is measured in percent of a disk, and paced by the controller's passes."""

import time
from collections import defaultdict

from confluent_kafka import Producer, TopicPartition

from harness.policies import HOUR_MS, MIB, wait_passes
from labkit.wait import eventually

CEILING = 95  # percent, at the default threshold
# A log that was written before its policy can then be cut finely.
SMALL_SEGMENTS = {"segment.bytes": 4 * MIB}
LASTING_OFFSETS = {"offsets.retention.minutes": 600}


class Traffic:
    """It remembers each record's size, so that a test needs none of the product's figures."""

    def __init__(self, kafka, disk):
        self.kafka, self.disk = kafka, disk
        self._producer = Producer(kafka.client_config(enable_idempotence=True, batch_size=MIB // 2))
        self._sizes = defaultdict(list)  # by topic and partition, and then by offset

    def close(self):
        self._producer.purge()
        self._producer.close()

    def write(self, topic, percent, size=100_000, *, partitions=1, keyed=False, timestamp_ms=0):
        """Spreads that much of the disk over the topic's first partitions."""
        count = max(round(self.disk.size_bytes * percent / 100 / size / partitions), 1)
        value, errors = bytes(size), []

        def delivered(error, _):
            if error:
                errors.append(error)

        self._producer.list_topics(topic, 60)  # or it would first ask at its next one-second tick
        for partition in range(partitions):
            sizes = self._sizes[topic, partition]
            for _ in range(count):
                key = str(len(sizes)) if keyed else None
                self._producer.produce(
                    topic, value, key, partition, on_delivery=delivered, timestamp=timestamp_ms
                )
                sizes.append(size)
                if len(self._producer) * max(size, 1000) > 32 * MIB:
                    self._producer.flush(60)
        unsent = self._producer.flush(60)
        assert not unsent and not errors, f"{errors[:1]}, at {self.disk.used_percent():.0f}% full"

    def write_history(self, topic, percent, size=100_000, age_ms=HOUR_MS):
        """Its timestamps are old, so that it does not look like a burst."""
        self.write(topic, percent, size, timestamp_ms=int(time.time() * 1000) - age_ms)

    def end(self, topic):
        return len(self._sizes[topic, 0])

    def start(self, topic):
        return self.kafka.watermarks(topic)[0]

    def kept_percent(self, topic):
        """How much of the disk a consumer could still read from partition 0."""
        return 100 * sum(self._sizes[topic, 0][self.start(topic) :]) / self.disk.size_bytes

    def catch_up(self, group, topic):
        self.kafka.commit(group, topic, self.end(topic))

    def read(self, group, topic, count=None):
        """Really reads partition 0 on from the commit, and returns how many records had gone."""
        first = self.kafka.committed(group, topic)[0]
        end = self.end(topic) if count is None else min(first + count, self.end(topic))
        consumer = self.kafka.consumer(group, fetch_queue_backoff_ms=10, fetch_wait_max_ms=10)
        consumer.assign([TopicPartition(topic, 0, first)])
        offsets = []

        def done():
            offsets.extend(m.offset() for m in consumer.consume(100, 0.05) if not m.error())
            return offsets and offsets[-1] >= end - 1

        eventually(done, interval=0, what=f"offset {end - 1} of {topic}")
        consumer.close()
        self.kafka.commit(group, topic, end)
        return end - first - sum(offset < end for offset in offsets)


def passes(controller, count):
    """A loop with a pass after each turn, so a slow machine slows the traffic down as well."""
    for turn in range(count):
        yield turn
        wait_passes(controller, 1)
