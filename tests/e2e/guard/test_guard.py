"""No change of ours deletes an unread record."""

import time

import pytest
from confluent_kafka import Producer

from harness.policies import (
    DAY_MS,
    HOUR_MS,
    MIB,
    Policy,
    about,
    limit,
    metric,
    retention,
    storage,
    wait_passes,
)
from labkit.wait import consistently, eventually

KAFKA = {"properties": {"offsets.retention.minutes": 600}}
pytestmark = pytest.mark.usefixtures("controller")


def hours_ago(*hours):
    return [int(time.time() * 1000 - each * HOUR_MS) for each in hours]


def add_a_day(kafka, topic, **config):
    """Offset N of partition 1 is 23 - N hours old, in a segment of its own."""
    kafka.create_topic(topic, 2, config={"retention.ms": DAY_MS, "segment.ms": 60_000} | config)
    stamps = hours_ago(*range(23, -1, -1))
    kafka.produce(topic, [b"record"] * 24, partition=1, timestamp_ms=stamps, batch_num_messages=1)


def test_a_shorter_limit_waits_until_the_group_has_caught_up(kube, kafka, controller):
    add_a_day(kafka, "orders")
    kafka.commit("billing", "orders", {0: 0, 1: 3})
    policy = Policy(kube, kafka, topics=[{"match": ["*"], "retention": "6h"}])
    held = policy.wait_topic("orders", "Held", "Unread")
    assert '"billing" has unread records in partition 1' in held["message"]
    assert policy.condition("Ready")["status"] == "True"
    assert (retention(kafka, "orders"), kafka.watermarks("orders", 1)) == (DAY_MS, (0, 24))
    wait_passes(controller, 1)
    assert metric(controller, "group_lag_records", group="billing") == 21
    assert metric(controller, "group_lag_seconds") == pytest.approx(20 * 3600, rel=0.15)

    kafka.commit("billing", "orders", {1: 20})
    policy.wait_topic("orders", "Applied")
    assert retention(kafka, "orders") == 6 * HOUR_MS
    eventually(lambda: kafka.watermarks("orders", 1) == (18, 24))
    wait_passes(controller, 1)
    assert metric(controller, "topic_writes_total") == 1


def test_unread_records_with_old_timestamps_raise_the_alarm(kube, kafka):
    kafka.create_topic("orders")
    # The young record ahead of them keeps the broker from deleting the rest during the test.
    kafka.produce("orders", 3, timestamp_ms=hours_ago(30 * 24, 30 * 24, 0))
    kafka.commit("billing", "orders", 1)
    policy = Policy(kube, kafka, topics=[{"match": ["*"], "retention": "7d"}])
    message = policy.wait("RecordsSafe", "False", "AtRisk")["message"]
    assert '"billing"' in message
    assert "partition 0 of topic orders, now" in message
    assert eventually(lambda: policy.events("AtRisk"))


def test_a_correction_passes_the_guard(kube, kafka):
    kafka.create_topic("orders")
    policy = Policy(kube, kafka, topics=[{"match": ["*"], "retention": "1h"}])
    policy.wait()
    policy.edit(suspend=True)
    policy.wait(status="False", reason="Suspended")
    kafka.alter("orders", {"retention.ms": 7 * DAY_MS})
    kafka.produce("orders", 5, timestamp_ms=hours_ago(5)[0])
    kafka.commit("billing", "orders", 2)
    policy.edit(suspend=False)
    policy.wait_topic("orders", "Held", "Unread")
    assert (retention(kafka, "orders"), kafka.watermarks("orders")) == (7 * DAY_MS, (0, 5))
    kafka.commit("billing", "orders", 5)
    eventually(lambda: retention(kafka, "orders") == HOUR_MS)


def test_a_trailing_transaction_marker_is_not_unread(kube, kafka, controller):
    kafka.create_topic("orders")
    producer = Producer(kafka.client_config(transactional_id="writer"))
    producer.init_transactions(60)
    producer.begin_transaction()
    producer.produce("orders", b"x", timestamp=hours_ago(5)[0])
    producer.commit_transaction(60)
    eventually(lambda: kafka.watermarks("orders") == (0, 2))
    kafka.commit("billing", "orders", 1)
    policy = Policy(kube, kafka, topics=[{"match": ["*"], "retention": "1s"}])
    policy.wait_topic("orders", "Applied")
    eventually(lambda: kafka.watermarks("orders") == (2, 2))
    wait_passes(controller, 2)
    assert metric(controller, "group_lag_records", group="billing") == 0
    assert (policy.condition("RecordsSafe")["status"], policy.status()["losses"]) == ("True", [])


def test_max_retention_rises_ahead_of_a_stopped_group(kube, kafka):
    add_a_day(kafka, "orders")
    kafka.commit("billing", "orders", {0: 0, 1: 1})
    rule = {"match": ["*"], "retention": "1d", "maxRetention": "7d"}
    Policy(kube, kafka, topics=[rule]).wait_topic("orders", "Held")
    assert retention(kafka, "orders") == 7 * DAY_MS
    kafka.commit("billing", "orders", {1: 20})
    eventually(lambda: retention(kafka, "orders") == DAY_MS)


@pytest.mark.kafka_since(4, 2)
def test_a_share_group_is_protected(kube, kafka):
    add_a_day(kafka, "orders")
    kafka.cli(
        "kafka-configs",
        *("--alter", "--entity-type", "groups", "--entity-name", "workers"),
        *("--add-config", "share.auto.offset.reset=earliest"),
    )
    kafka.cli(
        "kafka-console-share-consumer",
        *("--topic", "orders", "--group", "workers", "--max-messages", "1", "--release"),
    )
    policy = Policy(kube, kafka, topics=[{"match": ["*"], "retention": "6h"}])
    assert '"workers"' in policy.wait_topic("orders", "Held", "Unread")["message"]


def test_a_size_limit_follows_the_reader_down(kube, kafka):
    kafka.create_topic("orders", config={"segment.bytes": 3 * MIB})
    records = kafka.produce_bytes("orders", 60 * MIB)
    kafka.commit("billing", "orders", 0)
    policy = Policy(kube, kafka, storage=storage(capacity="100Mi", strategy="Even"))
    eventually(lambda: limit(kafka, "orders") == about(80 * MIB))
    kafka.create_topic("more")
    policy.wait_topic("orders", "Held", "Unread")
    consistently(lambda: kafka.watermarks("orders")[0] == 0 and limit(kafka, "orders") > 60 * MIB)

    kafka.commit("billing", "orders", records // 10)
    consistently(lambda: kafka.watermarks("orders")[0] <= records // 10)
    kafka.commit("billing", "orders", records)
    eventually(lambda: limit(kafka, "orders") == about(40 * MIB))
    eventually(lambda: kafka.brokers[0].disk_bytes(topic="orders") < 45 * MIB)


def test_keep_unread_survives_a_burst_with_no_reader_and_no_controller(kube, kafka, controller):
    kafka.create_topics(["orders", "logs"])
    kafka.commit("billing", "orders", 0)
    policy = Policy(kube, kafka, storage=storage(capacity="100Mi", whenFull="KeepUnread"))
    policy.wait()
    assert limit(kafka, "orders") == 100 * MIB
    controller.stop()
    records = kafka.produce_bytes("orders", 90 * MIB)
    consistently(lambda: kafka.watermarks("orders") == (0, records), 3)


def test_keep_unread_trims_what_was_read_and_no_more(kube, kafka):
    kafka.create_topic("orders", config={"segment.bytes": 3 * MIB})
    records = kafka.produce_bytes("orders", 70 * MIB)
    kafka.commit("billing", "orders", records // 5)
    policy = Policy(kube, kafka, storage=storage(capacity="50Mi", whenFull="KeepUnread"))
    policy.wait("DiskSafe", "False")
    eventually(lambda: kafka.watermarks("orders")[0] == records // 5)
    consistently(lambda: kafka.watermarks("orders")[0] == records // 5)
    kafka.commit("billing", "orders", records)
    policy.wait("DiskSafe")
    eventually(lambda: kafka.brokers[0].disk_bytes(topic="orders") < 47.5 * MIB)
    assert kafka.brokers[0].disk_bytes(topic="orders") > 30 * MIB
    assert policy.status()["losses"] == []


def test_drop_unread_drops_as_few_as_must_and_the_loss_is_on_record(
    kube, kafka, controller, product
):
    kafka.create_topic("orders", config={"segment.bytes": 3 * MIB})
    records = kafka.produce_bytes("orders", 60 * MIB)
    kafka.commit("billing", "orders", 7)
    policy = Policy(kube, kafka, storage=storage(capacity="50Mi"))
    policy.wait("RecordsSafe", "False", "RecordsLost")
    start = kafka.watermarks("orders")[0]
    assert 0.25 < start / records < 0.35
    (loss,) = eventually(lambda: policy.status()["losses"])
    expected = {"group": "billing", "topic": "orders", "partition": 0, "firstOffset": "7"}
    assert loss == expected | {"lastOffset": str(start - 1), "time": loss["time"]}
    assert eventually(lambda: policy.events("RecordsLost"))

    # It outlasts the controller and the group's moving on, and one made meanwhile is found.
    controller.stop()
    kafka.commit("billing", "orders", start + 10)
    kafka.delete_records("orders", start + 20)
    restarted = product.start("controller", "--namespace", kube.namespace, listen=True)
    eventually(lambda: len(policy.status()["losses"]) == 2)
    assert loss in policy.status()["losses"]
    eventually(lambda: metric(restarted, "records_lost_total") == 10)


def test_old_segments_leave_without_passing_the_ceiling(kube, kafka):
    broker = kafka.brokers[0]
    kafka.create_topic("orders", 5, config={"segment.bytes": 20 * MIB})
    for partition in range(5):
        kafka.produce_bytes("orders", 33 * MIB, partition=partition)
    assert broker.disk_bytes() > 0.82 * 200 * MIB
    Policy(kube, kafka, storage=storage(capacity="200Mi")).wait()
    producer = Producer(kafka.client_config())
    peak = 0
    for round_ in range(250):
        producer.produce("orders", bytes(300_000), partition=round_ % 5)
        producer.flush(60)
        peak = max(peak, broker.disk_bytes())
        time.sleep(0.07)  # the rate of the traffic, not a wait
    assert peak <= 0.95 * 200 * MIB
    assert any(kafka.watermarks("orders", partition)[0] > 0 for partition in range(5))


def test_traffic_that_no_limit_can_hold_is_reported(kube, kafka):
    kafka.create_topic("orders")
    policy = Policy(kube, kafka, storage=storage(capacity="8Mi"))
    policy.wait()

    def flood():
        kafka.produce_bytes("orders", 20 * MIB, size=500_000)
        return policy.condition("DiskSafe")["reason"] == "NothingFits"

    eventually(flood, interval=0)
    assert limit(kafka, "orders") > 0
