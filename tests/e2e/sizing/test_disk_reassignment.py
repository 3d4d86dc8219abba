"""A replica that is on its way counts at its final size, at Kafka's default intervals."""

import pytest

from harness.policies import DAY_MS, MIB, Policy, storage
from harness.traffic import LASTING_OFFSETS, SMALL_SEGMENTS
from labkit import kafka_wire
from labkit.wait import eventually

DEFAULT_CHECK = {"log.retention.check.interval.ms": 300_000}
KAFKA = {"brokers": 2, "disk": "200Mi", "properties": LASTING_OFFSETS | DEFAULT_CHECK}
SIDES = ("leader", "follower")


def throttle(kafka, bytes_per_second):
    rates = {f"{side}.replication.throttled.rate": bytes_per_second for side in SIDES}
    for broker in kafka.brokers:
        kafka.alter(broker.id, rates)


@pytest.mark.parametrize("records", ["read", "without a reader", "unread"])
def test_a_replica_that_will_not_fit_is_named_at_once_and_trimmed_where_it_may_be(
    kube, kafka, traffic, controller, records
):
    throttled = {f"{side}.replication.throttled.replicas": "*" for side in SIDES}
    kafka.create_topic("moving", assignment=[[0]], config=SMALL_SEGMENTS | throttled)
    kafka.create_topic("staying", assignment=[[1]], config=SMALL_SEGMENTS)
    for topic in ("moving", "staying"):
        traffic.write_history(topic, 60, age_ms=4 * DAY_MS)
    if records != "without a reader":
        kafka.commit("billing", "moving", traffic.end("moving") if records == "read" else 0)
    keep_unread = storage(capacity="200Mi", whenFull="KeepUnread")
    policy = Policy(kube, kafka, interval="30s", storage=keep_unread)
    policy.wait()
    policy.wait("DiskSafe")

    # At this rate the disk would be full long before the next retention check.
    throttle(kafka, MIB)
    kafka_wire.reassign(("127.0.0.1", kafka.brokers[0].port), "moving", 0, [0, 1])
    eventually(lambda: len(kafka.describe_topic("moving").partitions[0].replicas) == 2)
    policy.reconcile()
    condition = policy.condition("DiskSafe")
    assert condition["status"] == "False", condition
    assert "reassign" in condition["message"]
    assert "moving" in condition["message"]

    def copied_percent():
        return 100 * kafka.brokers[1].disk_bytes(topic="moving") / kafka.disks[1].size_bytes

    # The controller may wait until it knows how fast the copy is.
    for percent in (3, 6):
        eventually(lambda least=percent: copied_percent() > least)
        policy.reconcile()

    if records == "unread":
        assert policy.condition("DiskSafe")["status"] == "False"
        assert traffic.read("billing", "moving") == 0
        return
    # DiskSafe has warned of the ceiling. The trim is there to keep the broker alive.
    assert 10 < traffic.kept_percent("moving") < 100 - 60
    throttle(kafka, 1 << 30)
    eventually(lambda: len(kafka.describe_topic("moving").partitions[0].isr) == 2)
    assert kafka.disks[1].peak_percent() < 100
    # Kafka answers a trim with a timeout while the copy is behind, though the leader has made it.
    assert not controller.logs(msg="could not change a topic")
