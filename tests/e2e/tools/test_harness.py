"""The lab and the fixtures do what the other tests rely on."""

import pytest

from labkit.wait import eventually


def test_the_broker_enforces_a_size_limit_within_seconds(kafka):
    kafka.create_topic("orders", config={"segment.bytes": 1 << 20})
    count = kafka.produce_bytes("orders", 5 << 20)
    assert kafka.watermarks("orders") == (0, count)
    assert kafka.brokers[0].disk_bytes(topic="orders") > 5 << 20

    kafka.alter("orders", {"retention.bytes": 1 << 20})
    assert kafka.settings("orders")["retention.bytes"] == ("1048576", "DYNAMIC_TOPIC_CONFIG")
    eventually(lambda: kafka.brokers[0].disk_bytes(topic="orders") < 3 << 20)
    assert kafka.watermarks("orders")[0] > 0


@pytest.mark.parametrize(
    "protocol", ["classic", pytest.param("consumer", marks=pytest.mark.kafka_since(4, 0))]
)
def test_reset_leaves_an_empty_cluster(kafka, protocol):
    kafka.create_topic("orders", partitions=2)
    kafka.produce("orders", [b"a", b"b", b"c"])
    read = kafka.consume("billing", "orders", 2, group_protocol=protocol)
    assert [message.value() for message in read] == [b"a", b"b"]
    kafka.commit("audit", "orders", {1: 0}, metadata="noté", leader_epoch=0)
    assert kafka.committed("billing", "orders") == {0: 2}
    assert kafka.positions("audit", "orders") == {1: (0, 0, "noté")}
    assert kafka.groups() == ["audit", "billing"]
    kafka.alter(0, {"log.cleaner.threads": 2})
    kafka.set_cluster_defaults({"log.retention.ms": 777})
    assert kafka.config("orders")["retention.ms"] == "777"

    kafka.reset()
    assert (kafka.topics(), kafka.groups(), kafka.overrides(0)) == ([], [], {})
    assert kafka.cluster_defaults() == {}


def test_a_topic_does_not_inherit_the_settings_of_one_from_before_a_restart(kafka):
    kafka.create_topic("orders", config={"retention.ms": -1})
    kafka.reset()
    kafka.brokers[0].kill()
    kafka.reset()
    kafka.create_topic("orders")
    assert kafka.overrides("orders") == {}
