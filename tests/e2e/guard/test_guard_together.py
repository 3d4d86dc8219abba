"""Changes that are safe alone, and would delete unread records beside a time limit in force."""

import time

import pytest

from harness.policies import DAY_MS, MIB, Policy, storage, wait_passes
from labkit.wait import eventually

KAFKA = {"properties": {"offsets.retention.minutes": 600}}


def days_ago(days):
    return int(time.time() * 1000) - days * DAY_MS


@pytest.mark.parametrize("when_full", ["KeepUnread", "DropUnread"])
def test_the_young_records_that_shield_a_backfill_stay(kube, kafka, controller, when_full):
    kafka.create_topic("orders", config={"segment.bytes": 3 * MIB})
    young = kafka.produce_bytes("orders", 30 * MIB)
    old = kafka.produce_bytes("orders", 40 * MIB, timestamp_ms=days_ago(10))
    commit = young + old // 2
    kafka.commit("billing", "orders", commit)
    rule = {"match": ["*"], "retention": "7d", "maxBytes": "30Mi"}
    policy = Policy(
        kube, kafka, storage=storage(capacity="200Mi", whenFull=when_full), topics=[rule]
    )
    eventually(lambda: kafka.watermarks("orders")[0] > 0)
    wait_passes(controller, 4)
    assert kafka.watermarks("orders")[0] < young
    assert policy.status()["losses"] == []

    kafka.commit("billing", "orders", young + old)
    eventually(lambda: kafka.watermarks("orders")[0] >= young)


def test_a_smaller_segment_waits_for_a_reader_in_the_open_one(kube, kafka, controller):
    kafka.create_topic("orders", config={"retention.ms": -1, "segment.ms": 30 * DAY_MS})
    old = kafka.produce_bytes("orders", 20 * MIB, timestamp_ms=days_ago(10))
    kafka.produce("orders", 1)
    kafka.alter("orders", {"retention.ms": 7 * DAY_MS})
    kafka.commit("billing", "orders", old // 2)
    policy = Policy(kube, kafka, storage=storage(capacity="100Mi"))
    assert "segment.bytes" in policy.wait_topic("orders", "Held", "Unread")["message"]
    assert "segment.bytes" not in kafka.overrides("orders")

    kafka.commit("billing", "orders", old + 1)
    eventually(lambda: "segment.bytes" in kafka.overrides("orders"))
