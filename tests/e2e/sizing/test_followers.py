"""A follower appends all that it fetches at once, so a segment must hold that much."""

import pytest

from harness.policies import MIB, Policy, storage
from labkit import kafka_wire
from labkit.wait import eventually

FETCH_BYTES = 10 * MIB
KAFKA = {"brokers": 2, "properties": {"replica.fetch.max.bytes": FETCH_BYTES}}
pytestmark = pytest.mark.usefixtures("controller")


def test_a_follower_catches_up_on_a_topic_with_a_small_share(kube, kafka):
    kafka.create_topic("orders", assignment=[[0]])
    kafka.produce_bytes("orders", 16 * MIB)
    policy = Policy(kube, kafka, storage=storage(capacity="50Mi"))
    eventually(lambda: "segment.bytes" in kafka.overrides("orders"))
    kafka_wire.reassign(("127.0.0.1", kafka.brokers[0].port), "orders", 0, [0, 1])
    eventually(lambda: len(kafka.describe_topic("orders").partitions[0].isr) == 2)

    rules = [{"match": ["*"], "segmentBytes": "4Mi"}]
    policy.edit(topics=rules, brokerDefaults={"segmentBytes": "4Mi"})
    policy.wait()
    assert kafka.overrides("orders")["segment.bytes"] == str(FETCH_BYTES)
    assert policy.status()["brokerDefaults"][0]["reason"] == "WouldStopReplication"
    assert kafka.cluster_defaults() == {}
