"""Topics with remote storage."""

import pytest

from harness.policies import DAY_MS, MIB, Policy, storage
from labkit.wait import eventually

KAFKA = {"tiered": True}
pytestmark = [pytest.mark.usefixtures("controller"), pytest.mark.kafka_since(3, 9)]
TIERED = {"remote.storage.enable": "true", "segment.bytes": 3 * MIB}


def test_a_tiered_topic_is_sized_locally_and_loses_nothing(kube, kafka):
    kafka.create_topic("orders", config=TIERED)
    records = kafka.produce_bytes("orders", 40 * MIB)
    kafka.commit("billing", "orders", records // 2)
    policy = Policy(kube, kafka, storage=storage(capacity="25Mi", whenFull="KeepUnread"))
    policy.wait_topic("orders", "Applied")
    config = kafka.config("orders")
    assert int(config["local.retention.bytes"]) == pytest.approx(20 * MIB, rel=0.02)
    assert config["retention.bytes"] == "-1"
    eventually(lambda: kafka.brokers[0].disk_bytes(topic="orders") < 0.95 * 25 * MIB)
    assert kafka.watermarks("orders") == (0, records)


def test_a_write_that_the_broker_refuses_fails_its_own_topic_only(kube, kafka):
    kafka.create_topic("plain")
    kafka.create_topic("orders", config=TIERED | {"local.retention.ms": 2 * DAY_MS})
    policy = Policy(kube, kafka, topics=[{"match": ["*"], "retention": "1d"}])
    assert "local.retention.ms" in policy.wait_topic("orders", "Failed", "WriteFailed")["message"]
    assert policy.condition("Ready")["reason"] == "TopicsFailed"
    assert kafka.config("plain")["retention.ms"] == str(DAY_MS)
    kafka.alter("orders", {"local.retention.ms": None})
    policy.wait()
    assert kafka.config("orders")["retention.ms"] == str(DAY_MS)
