"""Topics with remote storage."""

import pytest

from harness.owners import keep
from harness.policies import DAY_MS, HOUR_MS, MIB, Policy, storage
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


def test_the_local_time_limit_follows_the_total_one_down_and_back(kube, kafka, product):
    kafka.create_topic("orders", config=TIERED | {"local.retention.ms": DAY_MS})
    found = kafka.overrides("orders")

    def limits():
        config = kafka.config("orders")
        return int(config["retention.ms"]), int(config["local.retention.ms"])

    policy = Policy(kube, kafka, topics=keep("1h"))
    eventually(lambda: limits() == (HOUR_MS, HOUR_MS))
    policy.edit(topics=keep("3d"))
    eventually(lambda: limits() == (3 * DAY_MS, DAY_MS))
    policy.edit(topics=keep("2h"))
    eventually(lambda: limits() == (2 * HOUR_MS, 2 * HOUR_MS))
    policy.wait()
    assert not policy.events("WriteFailed")
    product.run("release")
    assert kafka.overrides("orders") == found
