"""spec.brokerDefaults."""

import json

import pytest

from harness.owners import days, keep, leave_unread, originals
from harness.policies import DAY_MS, GIB, MIB, Policy, manifest
from labkit.wait import eventually

KAFKA = {}  # without the share groups' topic, which a default would cut
pytestmark = pytest.mark.usefixtures("controller")


def wait_default(policy, name, reason):
    def check():
        entry = {item["name"]: item for item in policy.status()["brokerDefaults"]}[name]
        assert entry["reason"] == reason, entry
        return entry["message"]

    return eventually(check)


def test_defaults_are_set_reported_and_released(kube, kafka, product):
    kafka.set_cluster_defaults({"log.cleaner.backoff.ms": 20000})
    asked = {
        "retention": "3d",
        "retentionBytes": "1Gi",
        "segmentBytes": "64Mi",
        "cleanupPolicy": "compact,delete",
        "cleanerThreads": 3,
        "cleanerBackoff": "30s",
        "cleanerEnable": True,
        "retentionCheckInterval": "1m",
        "offsetRetention": "30d",
    }
    document = json.dumps(manifest(kafka, brokerDefaults=asked))
    plan = product.json("plan", "-f", "-", stdin=document)
    assert plan["brokerDefaults"][0]["set"] == str(3 * DAY_MS)
    policy = Policy(kube, kafka, brokerDefaults=asked, dryRun=True)
    wait_default(policy, "log.retention.ms", "DryRun")
    assert kafka.cluster_defaults() == {"log.cleaner.backoff.ms": "20000"}

    policy.edit(dryRun=False)
    expected = {
        "log.retention.ms": str(3 * DAY_MS),
        "log.retention.bytes": str(GIB),
        "log.segment.bytes": str(64 * MIB),
        "log.cleanup.policy": "compact,delete",
        "log.cleaner.threads": "3",
        "log.cleaner.backoff.ms": "30000",
    }
    eventually(lambda: kafka.cluster_defaults() == expected)
    policy.wait()
    line = wait_default(policy, "offsets.retention.minutes", "NeedsRestart")
    assert "`offsets.retention.minutes: 43200`" in line
    wait_default(policy, "log.retention.check.interval.ms", "NeedsRestart")
    wait_default(policy, "log.cleaner.enable", "InSync")
    kafka.create_topic("late", config={"cleanup.policy": "delete"})
    assert (days(kafka, "late"), kafka.config("late")["retention.bytes"]) == (3, str(GIB))

    product.run("release")
    assert kafka.cluster_defaults() == {"log.cleaner.backoff.ms": "20000"}
    assert not originals(kube)
    wait_default(policy, "log.retention.ms", "Released")


def test_a_default_never_cuts_a_topic_that_is_left_alone(kube, kafka):
    kafka.create_topic("history", config={"retention.ms": -1})
    kafka.create_topics(["excluded", "eternal", "weekly"])
    asked = {"retention": "1d", "retentionBytes": "1Gi", "cleanupPolicy": "compact"}
    rules = keep("forever", "eternal") + keep("7d", "weekly") + [{"match": ["*"]}]
    policy = Policy(kube, kafka, brokerDefaults=asked, topics=rules, excludeTopics=["excluded"])
    assert "topic excluded" in wait_default(policy, "log.retention.ms", "WouldCut")
    assert "compaction" in wait_default(policy, "log.cleanup.policy", "WouldCut")
    kafka.alter("excluded", {"retention.ms": 7 * DAY_MS, "retention.bytes": -1})
    wait_default(policy, "log.retention.ms", "InSync")
    assert "topic history" in wait_default(policy, "log.retention.bytes", "WouldCut")
    assert kafka.cluster_defaults() == {"log.retention.ms": str(DAY_MS)}

    kafka.alter("history", {"retention.bytes": -1})
    eventually(lambda: "log.retention.bytes" in kafka.cluster_defaults())
    # Both inherited just what their rules ask for, and were given it before the default moved.
    assert (days(kafka, "weekly"), kafka.config("eternal")["retention.bytes"]) == (7, "-1")
    changes = " ".join(policy.events("Applied"))
    assert "retention.ms 7d -> 7d" in changes and "retention.ms 1d -> 7d" not in changes
    kafka.create_topic("schemas", config={"retention.ms": -1})
    policy.wait_topic("schemas", "LeftAlone", "KeptOnPurpose")

    # Nor does one that leaves fall to our default.
    policy.edit(excludeTopics=["excluded", "eternal"])
    policy.wait()
    assert kafka.overrides("eternal") == {"retention.ms": str(7 * DAY_MS), "retention.bytes": "-1"}
    policy.edit(brokerDefaults=None)
    eventually(lambda: kafka.overrides("eternal") == kafka.cluster_defaults() == {})


def test_a_default_passes_the_guard_both_ways(kube, kafka):
    kafka.create_topic("orders")
    leave_unread(kafka, "orders", "billing", age_days=3)
    kafka.produce_bytes("orders", 3 * MIB)
    policy = Policy(kube, kafka, brokerDefaults={"retention": "1d", "retentionBytes": "1Mi"})
    for key in ("log.retention.ms", "log.retention.bytes"):
        assert '"billing" has unread' in wait_default(policy, key, "Unread")
    assert kafka.cluster_defaults() == {}

    policy.edit(brokerDefaults={"retention": "30d", "retentionBytes": None})
    wait_default(policy, "log.retention.ms", "InSync")
    kafka.create_topic("old")
    leave_unread(kafka, "old", "billing", age_days=20)
    policy.edit(brokerDefaults=None)
    assert "topic old" in wait_default(policy, "log.retention.ms", "Unread")
    assert days(kafka, "old") == 30
    kafka.commit("billing", "old", 10)
    eventually(lambda: kafka.cluster_defaults() == {})


def test_one_policy_sets_a_default_and_gives_up_on_a_fight(kube, kafka):
    key = "log.cleaner.backoff.ms"
    low = Policy(kube, kafka, "low", brokerDefaults={"cleanerBackoff": "20s"})
    low.wait()
    high = Policy(kube, kafka, "high", brokerDefaults={"cleanerBackoff": "30s"}, priority=1)
    eventually(lambda: kafka.cluster_defaults() == {key: "30000"})
    assert originals(kube, "high")["(brokers)"][key]["original"] is None
    eventually(lambda: not originals(kube, "low"))
    wait_default(low, key, "Superseded")
    for round_ in range(3):
        eventually(lambda n=round_: len(high.events("Applied")) > n)
        kafka.set_cluster_defaults({key: 40000 + round_}, wait=False)
    wait_default(high, key, "Reverted")
    assert kafka.cluster_defaults() == {key: "40002"}
