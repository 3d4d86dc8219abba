"""As a real disk fills, the conditions and the record of losses say what is so."""

import re

import pytest
from confluent_kafka import TopicPartition

from harness.policies import DAY_MS, MIB, Policy, storage, wait_passes
from harness.traffic import CEILING, LASTING_OFFSETS, SMALL_SEGMENTS, passes
from labkit.wait import eventually

KAFKA = {"disk": "200Mi", "properties": LASTING_OFFSETS}
pytestmark = pytest.mark.usefixtures("controller")


def assert_condition(policy, kind, status, naming=""):
    condition = policy.condition(kind)
    assert condition["status"] == status, condition
    assert naming in condition["message"], condition


def test_a_backlog_is_dropped_only_near_the_ceiling_and_not_once_its_group_catches_up(
    kube, kafka, controller, disk, traffic
):
    kafka.create_topic("orders", config=SMALL_SEGMENTS)
    traffic.write_history("orders", 78)
    kafka.commit("billing", "orders", 0)
    Policy(kube, kafka, storage=storage(capacity="200Mi")).wait()
    for _ in passes(controller, 20):
        traffic.write("orders", 1)
        assert traffic.start("orders") == 0 or disk.peak_percent() > 87
    assert traffic.kept_percent("orders") > 80

    position = traffic.start("orders")
    for _ in passes(controller, 8):
        position = min(position + traffic.end("orders") // 6, traffic.end("orders"))
        kafka.commit("billing", "orders", position)
        traffic.write("orders", 1)
        assert traffic.start("orders") <= position
        assert traffic.kept_percent("orders") > 70
    assert traffic.read("billing", "orders") == 0
    assert disk.peak_percent() < CEILING


def test_a_backlog_that_fits_loses_nothing_and_costs_no_more_history_than_it_needs(
    kube, kafka, controller, disk, traffic
):
    kafka.create_topics(["orders", "clicks"], config=SMALL_SEGMENTS)
    traffic.write_history("orders", 46)
    traffic.write_history("clicks", 30)
    kafka.commit("billing", "orders", 0)
    traffic.catch_up("reports", "clicks")
    Policy(kube, kafka, storage=storage(capacity="200Mi")).wait()
    for turn in passes(controller, 16):
        if turn >= 8:
            assert traffic.read("billing", "orders", traffic.end("orders") // 8) == 0
        traffic.write("orders", 2 if turn < 8 else 1)
        assert traffic.kept_percent("orders") + traffic.kept_percent("clicks") > 70
    assert traffic.read("billing", "orders") == 0
    assert disk.peak_percent() < CEILING


def test_a_windowed_changelog_that_grows_is_named_in_time(kube, kafka, controller, traffic):
    changelog = "app-counts-changelog"
    windowed = {"cleanup.policy": "compact,delete", "retention.ms": 2 * DAY_MS}
    kafka.create_topic(changelog, config=windowed)
    kafka.create_topic("orders", config=SMALL_SEGMENTS)
    traffic.write_history("orders", 10)
    policy = Policy(kube, kafka, storage=storage(capacity="200Mi"))
    policy.wait()
    for turn in passes(controller, 16):
        traffic.write(changelog, 5, keyed=True)
        traffic.write("orders", 0.1)
        if turn >= 8:
            assert_condition(policy, "DiskSafe", "False", changelog)


def test_disk_safe_stays_false_through_the_pauses_of_a_growing_backlog(
    kube, kafka, controller, traffic
):
    kafka.create_topic("orders", config=SMALL_SEGMENTS)
    kafka.commit("billing", "orders", 0)
    policy = Policy(kube, kafka, storage=storage(capacity="200Mi", whenFull="KeepUnread"))
    policy.wait()
    for _ in passes(controller, 4):
        traffic.write("orders", 10)
    policy.wait("DiskSafe", "False")

    position = 0
    for _ in range(2):
        # In a pause the group gains a little on the producer, and stays far behind.
        for turn in passes(controller, 7):
            if turn < 4:
                position += 2
                kafka.commit("billing", "orders", position)
                traffic.write("orders", 0.05)
            assert_condition(policy, "DiskSafe", "False", "billing")
        for _ in passes(controller, 2):
            traffic.write("orders", 8)
            assert_condition(policy, "DiskSafe", "False", "billing")

    traffic.catch_up("billing", "orders")
    policy.wait("DiskSafe")


def test_status_promises_no_time_to_a_volume_that_is_over_its_ceiling(
    kube, kafka, controller, product, traffic
):
    # It is all in the active segment, so no limit frees any of it.
    kafka.create_topics(["orders", "scratch"])
    traffic.write_history("orders", 113 / 2)
    policy = Policy(kube, kafka, storage=storage(capacity="100Mi"), excludeTopics=["scratch"])
    policy.wait()
    for _ in passes(controller, 3):
        kafka.produce("scratch", 1, size=1000)
    assert_condition(policy, "DiskSafe", "False")

    screen = product.run("status", "--namespace", kube.namespace, check=False).stdout
    row = re.search(r"^broker-0 .* 11\d% +100Mi +(.*)$", screen, re.MULTILINE)
    assert row, screen
    assert row[1] != "-", screen
    assert not re.search(r"[1-9]", row[1]), screen
    assert "reaches its ceiling in" not in " ".join(screen.split())


@pytest.mark.parametrize("match", ["*", "app-words-repartition"])
def test_streams_trimming_its_own_repartition_topic_is_no_loss(
    kube, kafka, controller, traffic, match
):
    kafka.set_cluster_defaults({"log.retention.bytes": 160 * MIB})
    config = SMALL_SEGMENTS | {"cleanup.policy": "delete", "retention.ms": -1}
    topic = kafka.create_topic("app-words-repartition", config=config)
    traffic.write_history(topic, 45)
    lag = traffic.end(topic)
    kafka.commit("app", topic, 0)
    policy = Policy(kube, kafka, storage=storage(capacity="200Mi"), topics=[{"match": [match]}])
    policy.wait()
    for turn in passes(controller, 10):
        # The application is far behind, but reads as fast as records arrive.
        traffic.write(topic, 1)
        position = traffic.end(topic) - lag
        kafka.commit("app", topic, position)
        kafka.delete_records(topic, position)
        assert policy.status()["losses"] == []
        if turn >= 6:
            assert_condition(policy, "RecordsSafe", "True")
    assert traffic.read("app", topic) == 0


def test_records_younger_than_min_retention_that_a_full_disk_costs_are_a_loss(
    kube, kafka, controller, disk, traffic
):
    kafka.create_topic("orders", config=SMALL_SEGMENTS)
    traffic.write_history("orders", 78)
    rules = [{"match": ["*"], "minRetention": "12h"}]
    policy = Policy(kube, kafka, storage=storage(capacity="200Mi"), topics=rules)
    policy.wait()
    assert policy.status()["losses"] == []
    for _ in passes(controller, 10):
        traffic.write("orders", 2)
    assert traffic.start("orders") > 0
    assert_condition(policy, "RecordsSafe", "False", "minRetention")

    def every_deleted_record_is_on_record():
        lost = set()
        for loss in policy.status()["losses"]:
            assert (loss["group"], loss["topic"]) == ("minRetention", "orders")
            lost |= set(range(int(loss["firstOffset"]), int(loss["lastOffset"]) + 1))
        assert lost == set(range(traffic.start("orders")))
        return True

    eventually(every_deleted_record_is_on_record, 20)
    assert disk.peak_percent() < CEILING


def test_a_consumer_that_skips_deleted_records_between_two_passes_leaves_a_possible_loss(
    kube, kafka, controller, traffic
):
    kafka.create_topic("orders", config=SMALL_SEGMENTS | {"retention.bytes": 8 * MIB})
    traffic.write("orders", 1)
    kafka.commit("billing", "orders", 0)
    consumer = kafka.consumer("billing", ["orders"], auto_offset_reset="latest")

    def next_offset():
        record = consumer.poll(0.5)
        return [record.offset()] if record and not record.error() else None

    stalled_at = traffic.end("orders")
    eventually(lambda: next_offset() == [stalled_at - 1], interval=0)
    consumer.commit(asynchronous=False)
    consumer.pause([TopicPartition("orders", 0)])
    policy = Policy(kube, kafka, interval="10m", topics=[{"match": ["*"], "retention": "7d"}])
    policy.wait()
    assert_condition(policy, "RecordsSafe", "True")

    traffic.write("orders", 15)
    eventually(lambda: traffic.kept_percent("orders") < 6.1)
    consumer.resume([TopicPartition("orders", 0)])
    (resumed_at,) = eventually(lambda: traffic.write("orders", 0, 10) or next_offset(), interval=0)
    consumer.commit(asynchronous=False)
    start = traffic.start("orders")
    assert stalled_at < start < resumed_at

    (loss,) = policy.reconcile()["losses"]
    assert (loss["group"], loss["topic"], loss["possible"]) == ("billing", "orders", True)
    assert int(loss["firstOffset"]) == stalled_at
    assert start - 1 <= int(loss["lastOffset"]) <= resumed_at
    for _ in range(2):
        condition = policy.condition("RecordsSafe")
        assert (condition["status"], condition["reason"]) == ("False", "RecordsPossiblyLost")
        policy.reconcile()

    # The condition lasts for two retention checks and two passes, and the record for good.
    policy.edit(interval="1s")
    policy.wait("RecordsSafe")
    wait_passes(controller, 1)
    assert policy.status()["losses"] == [loss]
