"""On a disk that really fills, the controller knows what Kafka keeps and what a trim frees."""

import pytest

from harness.policies import HOUR_MS, Policy, storage, wait_passes
from harness.traffic import CEILING, LASTING_OFFSETS, SMALL_SEGMENTS, passes

KAFKA = {"disk": "200Mi", "properties": LASTING_OFFSETS}
TINY, SMALL, LARGE = 30, 200, 100_000
NO_TIMESTAMP = -1


@pytest.mark.parametrize(
    ("history", "size", "watched"),
    [
        pytest.param([(2, TINY), (70, LARGE)], LARGE, True, id="small-large-watched"),
        pytest.param([(2, TINY), (70, LARGE)], LARGE, False, id="small-large-found"),
        pytest.param([(70, LARGE)], SMALL, True, id="large-small-watched"),
        pytest.param([(65, LARGE), (7, SMALL)], SMALL, False, id="large-small-found"),
        pytest.param([(2, TINY), (65, LARGE), (5, SMALL)], SMALL, False, id="small-large-small"),
    ],
)
def test_a_trim_frees_what_is_needed_whatever_the_sizes_of_the_records(
    kube, kafka, controller, disk, traffic, history, size, watched
):
    kafka.create_topic("orders", config=SMALL_SEGMENTS)
    if not watched:
        for percent, earlier_size in history:
            traffic.write_history("orders", percent, earlier_size)
    traffic.catch_up("billing", "orders")
    policy = Policy(kube, kafka, storage=storage(capacity="200Mi", whenFull="KeepUnread"))
    policy.wait()
    if watched:
        for percent, earlier_size in history:
            for _ in passes(controller, max(percent // 5, 1)):
                traffic.write("orders", min(percent, 5), earlier_size)
                traffic.catch_up("billing", "orders")

    for _ in passes(controller, 16):
        traffic.write("orders", 2, size)
        traffic.catch_up("billing", "orders")
        assert disk.peak_percent() < CEILING
        # The threshold is 80%, and what arrives between two trims comes off it.
        assert traffic.kept_percent("orders") > 65
    assert disk.peak_percent() < CEILING
    assert policy.status()["losses"] == []


def test_unread_records_with_no_timestamp_are_of_unknown_age(kube, kafka, controller):
    kafka.create_topic("orders")
    kafka.produce("orders", 10, timestamp_ms=NO_TIMESTAMP)
    (record,) = kafka.consume("billing", "orders", 1)
    assert record.timestamp()[1] == NO_TIMESTAMP
    policy = Policy(kube, kafka, topics=[{"match": ["*"], "retention": "7d"}])
    policy.wait()
    wait_passes(controller, 2)
    condition = policy.condition("RecordsSafe")
    assert (condition["status"], condition["reason"]) == ("Unknown", "TimestampsUnknown")
    assert "orders" in condition["message"]


@pytest.mark.parametrize("last_is_stamped", [False, True])
def test_records_with_no_timestamp_are_not_trimmed_as_older_than_min_retention(
    kube, kafka, controller, traffic, last_is_stamped
):
    kafka.create_topic("orders")
    traffic.write("orders", 88, timestamp_ms=NO_TIMESTAMP)
    if last_is_stamped:
        # A search by time finds this record, and skips all that are before it in its segment.
        traffic.write("orders", 0.1)
    policy = Policy(
        kube,
        kafka,
        storage=storage(capacity="200Mi", whenFull="KeepUnread"),
        topics=[{"match": ["*"], "minRetention": "1h"}],
    )
    policy.wait()
    wait_passes(controller, 3)
    assert traffic.start("orders") == 0


# This comes last, since the broker holds the deleted segments until the cluster is rebuilt.
def test_a_long_delete_delay_on_a_busy_topic_is_reported_before_the_ceiling(
    kube, kafka, controller, disk, traffic
):
    kafka.create_topic("orders", config=SMALL_SEGMENTS | {"file.delete.delay.ms": 2 * HOUR_MS})
    traffic.write_history("orders", 60)
    policy = Policy(kube, kafka, storage=storage(capacity="200Mi"))
    policy.wait()
    for turn in passes(controller, 16):
        # Nothing that is deleted now frees space within two hours, so no limit can help.
        if turn >= 4:
            condition = policy.condition("DiskSafe")
            assert condition["status"] == "False", (condition, disk.used_percent())
        traffic.write("orders", 2)
    assert 90 < disk.peak_percent() < CEILING
