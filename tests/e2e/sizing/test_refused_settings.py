"""Brokers that refuse a setting which Apache Kafka takes."""

import pytest

from harness.owners import days, keep
from harness.policies import DAY_MS, GIB, MIB, Policy, limit, storage
from harness.refusals import refuse
from labkit.wait import eventually

pytestmark = pytest.mark.usefixtures("controller")


def test_sizing_counts_the_smallest_segments_that_the_broker_takes(kube, kafka, front):
    refuse(front, "segment.bytes", lambda size: size < 16 * MIB)
    kafka.create_topic("orders")
    policy = Policy(kube, front, topics=keep("1d"), storage=storage(capacity="50Mi"))
    eventually(lambda: kafka.overrides("orders")["segment.bytes"] == str(16 * MIB))
    policy.wait()
    assert days(kafka, "orders") == 1
    assert 0 < limit(kafka, "orders") + 16 * MIB <= 0.95 * 50 * MIB
    assert policy.condition("DiskSafe")["status"] == "True"
    assert not policy.events("WriteFailed")


def test_sizing_counts_segments_that_cannot_be_changed(kube, kafka, front):
    refuse(front, "segment.bytes", lambda _: True)
    kafka.create_topic("orders")
    policy = Policy(kube, front, storage=storage(capacity="3Gi"))
    eventually(lambda: 0 < limit(kafka, "orders") <= 0.95 * 3 * GIB - GIB)
    policy.wait()
    assert "segment.bytes" not in kafka.overrides("orders")


def test_a_refused_time_limit_does_not_keep_the_size_limit_out(kube, kafka, front):
    refuse(front, "retention.ms", lambda kept_ms: kept_ms > 10 * DAY_MS)
    kafka.create_topic("orders")
    policy = Policy(kube, front, topics=keep("30d"), storage=storage(capacity="1Gi"))
    eventually(lambda: limit(kafka, "orders") > 0)
    failed = policy.wait_topic("orders", "Failed", "WriteFailed")
    assert failed["message"].startswith("retention.ms was refused")
    policy.reconcile()
    assert policy.condition("Ready")["reason"] == "TopicsFailed"
    assert policy.condition("DiskSafe")["status"] == "True"
    assert days(kafka, "orders") == 7


def test_a_refused_size_limit_does_not_keep_the_time_limit_out(kube, kafka, front):
    refuse(front, "retention.bytes", lambda _: True)
    kafka.create_topic("orders")
    policy = Policy(kube, front, topics=keep("1d"), storage=storage(capacity="1Gi"))
    eventually(lambda: days(kafka, "orders") == 1)
    policy.wait_topic("orders", "Failed", "WriteFailed")
    policy.wait("DiskSafe", "False", "NotEnforced")
