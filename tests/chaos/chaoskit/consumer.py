"""An application: consumer.py BOOTSTRAP GROUP TOPIC PROTOCOL JOURNAL. It ends on SIGTERM."""

import contextlib
import signal
import sys
import threading
from pathlib import Path

from confluent_kafka import Consumer, KafkaException, TopicPartition

from chaoskit.checker import Journal

bootstrap, group, topic, protocol, path = sys.argv[1:]
stopping = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: stopping.set())
journal = Journal(Path(path))
classic = {"session.timeout.ms": 4000, "heartbeat.interval.ms": 500}
consumer = Consumer(
    {
        "bootstrap.servers": bootstrap,
        "group.id": group,
        "group.protocol": protocol,
        "enable.auto.commit": False,
        # A lost position then shows as a replay, and lost records as a gap.
        "auto.offset.reset": "earliest",
        "topic.metadata.refresh.interval.ms": 2000,
        "reconnect.backoff.max.ms": 500,
        "socket.timeout.ms": 10_000,
    }
    | (classic if protocol == "classic" else {})
)
consumer.subscribe([topic])
while not stopping.is_set():
    # One at a time, since a batch that spans a rebalance may hold records of the old assignment.
    message = consumer.poll(0.2)
    if not message or message.error():
        continue
    partition, number = message.partition(), int.from_bytes(message.value()[:8])
    journal.note("read", partition, number)
    if number % 10 == 9:
        with contextlib.suppress(KafkaException):
            position = TopicPartition(topic, partition, message.offset() + 1)
            if not consumer.commit(offsets=[position], asynchronous=False)[0].error:
                journal.note("commit", partition, number + 1)
consumer.close()
