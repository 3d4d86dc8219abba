"""Offset syncs, as MirrorMaker 2 writes them."""

import struct
import time

from confluent_kafka import Producer

SYNCS = "mm2-offset-syncs.backup.internal"


def write_syncs(kafka, topic, *offsets, age_ms=3_600_000, partition=0, **config):
    """Says that the records at these offsets were copied that long ago."""
    if SYNCS not in kafka.topics():
        kafka.create_topic(SYNCS, config={"cleanup.policy": "compact"})
    producer = Producer(kafka.client_config(**config))
    key = struct.pack(">h", len(topic)) + topic.encode() + struct.pack(">i", partition)
    for offset in offsets:
        value = struct.pack(">qq", offset, offset)
        producer.produce(SYNCS, value, key, timestamp=int(time.time() * 1000) - age_ms)
    assert producer.flush(60) == 0
    producer.close()
