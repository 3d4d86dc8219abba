"""Under DropUnread, no unread record goes while a real disk has room."""

import pytest
from confluent_kafka import TopicPartition

from harness.policies import MIB, Policy, limit, storage
from harness.traffic import CEILING, LASTING_OFFSETS, passes
from labkit.wait import consistently, eventually

KAFKA = {"disk": "1Gi", "properties": LASTING_OFFSETS}
SEGMENTS = {"segment.bytes": 16 * MIB}
RETENTION_CHECKS_SECONDS = 2.5


@pytest.fixture
def adopt(kube, kafka, controller, traffic):
    """Starts a policy on a disk that is this full of records that have been read."""

    def start(percent, interval):
        kafka.create_topic("bulk", config=SEGMENTS)
        traffic.write_history("bulk", percent)
        traffic.catch_up("billing", "bulk")
        policy = Policy(kube, kafka, interval=interval, storage=storage(capacity="1Gi"))
        policy.wait()
        return policy

    return start


def assert_nothing_is_cut(traffic, topic):
    consistently(
        lambda: traffic.start(topic) == 0, RETENTION_CHECKS_SECONDS, what="the log's start"
    )


@pytest.mark.parametrize("percent", [20, 80])
@pytest.mark.parametrize("topics", [40, 400])
def test_a_burst_into_a_quiet_topic_within_one_pass_loses_nothing(
    kafka, disk, traffic, adopt, topics, percent
):
    names = [f"quiet-{index}" for index in range(topics - 1)]
    kafka.create_topics(names)
    starts = [TopicPartition(name, 0, 0) for name in names]
    kafka.consumer("billing").commit(offsets=starts, asynchronous=False)
    policy = adopt(percent, "30s")

    traffic.write("quiet-7", 3)
    assert_nothing_is_cut(traffic, "quiet-7")
    policy.reconcile()
    assert_nothing_is_cut(traffic, "quiet-7")
    assert traffic.read("billing", "quiet-7") == 0
    assert policy.status()["losses"] == []
    assert disk.peak_percent() < CEILING


@pytest.mark.parametrize(("percent", "idle_partitions"), [(20, 26), (1, 300)])
def test_a_quiet_topic_that_turns_busy_loses_nothing_while_its_group_reads_slowly(
    kafka, traffic, adopt, percent, idle_partitions
):
    kafka.create_topic("idle", idle_partitions)
    kafka.commit("billing", "idle", dict.fromkeys(range(idle_partitions), 0))
    kafka.commit("billing", kafka.create_topic("orders"), 0)
    policy = adopt(percent, "10s")

    for _ in range(5):
        traffic.write("orders", 4)
        assert_nothing_is_cut(traffic, "orders")
        kafka.commit("billing", "orders", traffic.end("orders") // 10)
        policy.reconcile()
    assert_nothing_is_cut(traffic, "orders")
    assert traffic.read("billing", "orders") == 0
    assert policy.status()["losses"] == []


def test_thin_partitions_that_no_limit_can_hold_cost_unread_records_only_at_the_ceiling(
    kube, kafka, controller, disk, traffic
):
    kafka.create_topic("orders", config=SEGMENTS)
    traffic.write_history("orders", 25)
    kafka.commit("billing", "orders", 0)
    kafka.create_topic("thin", 500)
    policy = Policy(kube, kafka, storage=storage(capacity="1Gi"))
    policy.wait()

    # None of them fills a segment, so Kafka can delete nothing of theirs.
    steps = [3] * 16 + [1] * 26
    for turn in passes(controller, len(steps)):
        if turn >= 3:
            condition = policy.condition("DiskSafe")
            assert condition["status"] == "False", (condition, disk.used_percent())
        assert traffic.start("orders") == 0 or disk.peak_percent() > 85
        traffic.write("thin", steps[turn], 10_000, partitions=500)
    assert disk.peak_percent() < CEILING
    assert traffic.kept_percent("orders") > 5


@pytest.mark.parametrize("watch_interval", ["2s", pytest.param("1h", marks=pytest.mark.long)])
def test_a_burst_of_several_burst_rooms_needs_the_watch_to_lose_nothing(
    kafka, controller, disk, traffic, adopt, watch_interval
):
    kafka.commit("billing", kafka.create_topic("orders"), 0)
    policy = adopt(80, "1h")
    policy.edit(watchInterval=watch_interval)
    policy.reconcile()
    room = limit(kafka, "orders") * 100 / disk.size_bytes
    assert 5 <= room < 8

    for _ in range(20):
        traffic.write("orders", 0.6)
        consistently(lambda: disk.used_percent() < 99, 1, what="the disk")
    if watch_interval == "1h":
        eventually(lambda: traffic.start("orders") > 0)
        return
    assert_nothing_is_cut(traffic, "orders")
    assert traffic.read("billing", "orders") == 0
    assert disk.peak_percent() < CEILING
    controller.wait_log("a burst starts a pass early")
