"""From claims to size limits, on one broker."""

import pytest

from harness.policies import CLAIM_LABELS, GIB, MIB, Policy, about, create_claims, limit, storage
from labkit.wait import eventually

pytestmark = pytest.mark.usefixtures("controller")


@pytest.mark.parametrize("strategy", ["Even", "Adaptive"])
def test_the_limit_is_the_budget_over_the_replicas(kube, kafka, strategy):
    create_claims(kube, "2Gi")
    kafka.create_topic("orders", 40)
    policy = Policy(kube, kafka, storage=storage(strategy=strategy))
    policy.wait()
    share = 2 * GIB * 0.8 / 40
    assert limit(kafka, "orders") == about(share)
    assert limit(kafka, "orders") <= share
    assert int(kafka.config("orders")["segment.bytes"]) == about(share / 8)
    assert policy.condition("DiskSafe")["reason"] == "Fits"
    (volume,) = policy.status()["volumes"]
    assert (volume["claim"], volume["capacity"], volume["replicas"]) == ("data-kafka-0", "2Gi", 40)

    kafka.add_partitions("orders", 80)
    eventually(lambda: limit(kafka, "orders") == about(share / 2))


def test_segments_shrink_so_that_the_worst_case_fits(kube, kafka):
    create_claims(kube, "1Gi")
    kafka.create_topic("orders", 20)
    assert int(kafka.config("orders")["segment.bytes"]) == GIB
    Policy(kube, kafka, storage=storage(strategy="Even")).wait()
    config = kafka.config("orders")
    assert 20 * (int(config["retention.bytes"]) + int(config["segment.bytes"])) <= 0.95 * GIB
    kafka.produce("orders", 1, size=1_000_000, message_max_bytes=1_048_576)


def test_a_compacted_topic_comes_off_the_budget_and_is_untouched(kube, kafka):
    create_claims(kube, "100Mi")
    kafka.create_topic("orders")
    kafka.create_topic("state", config={"cleanup.policy": "compact"})
    kafka.produce_bytes("state", 40 * MIB, key=b"k")
    policy = Policy(kube, kafka, storage=storage())
    policy.wait()
    assert limit(kafka, "orders") == about(40 * MIB)
    assert kafka.overrides("state") == {"cleanup.policy": "compact"}
    assert policy.topic("state")["reason"] == "Compacted"


def test_a_resize_counts_once_it_is_done(kube, kafka):
    kube.create_claim("data-kafka-0", "1Gi", CLAIM_LABELS, request="2Gi")
    kafka.create_topic("orders", 4)
    policy = Policy(kube, kafka, storage=storage())
    policy.wait()
    assert limit(kafka, "orders") == about(GIB * 0.8 / 4)
    kube.resize_claim("data-kafka-0", "2Gi")
    eventually(lambda: limit(kafka, "orders") == about(2 * GIB * 0.8 / 4))


def test_weights_and_bounds_shape_the_shares(kube, kafka):
    kafka.create_topics(["heavy", "plain", "capped", "floored", "kept"])
    rules = [
        {"match": ["heavy"], "weight": 2, "segmentBytes": "8Mi"},
        {"match": ["capped"], "maxBytes": "50Mi"},
        {"match": ["floored"], "minBytes": "450Mi", "retention": "untilFull"},
        {"match": ["kept"], "retention": "forever"},
        {"match": ["*"]},
    ]
    Policy(kube, kafka, storage=storage(capacity="1000Mi"), topics=rules).wait()
    limits = [limit(kafka, topic) for topic in ("heavy", "plain", "capped", "floored")]
    assert limits == [about(200 * MIB), about(100 * MIB), 50 * MIB, 450 * MIB]
    assert kafka.config("heavy")["segment.bytes"] == str(8 * MIB)
    assert kafka.config("floored")["retention.ms"] == "-1"
    assert kafka.overrides("kept") == {"retention.ms": "-1"}


def test_an_edit_of_the_threshold_is_applied_exactly(kube, kafka):
    kafka.create_topic("orders")
    policy = Policy(kube, kafka, storage=storage(capacity="1000Mi"))
    policy.wait()
    policy.edit(storage={"thresholdPercent": 77})
    policy.wait()
    assert limit(kafka, "orders") == about(770 * MIB)


def test_claims_find_their_broker_by_label_and_strangers_are_ignored(kube, kafka):
    kube.create_claim("kafka-storage-7", "1Gi", CLAIM_LABELS | {"brokerId": "0"})
    kube.create_claim("kafka-storage-0", "100Mi", CLAIM_LABELS | {"brokerId": "7"})
    kafka.create_topic("orders")
    claims = [{"selector": {"matchLabels": CLAIM_LABELS}, "brokerIdLabel": "brokerId"}]
    Policy(kube, kafka, storage=storage(claims=claims)).wait()
    assert limit(kafka, "orders") == about(GIB * 0.8)


def test_a_broker_with_no_claim_is_sized_by_its_own_report_and_named(kube, kafka):
    kube.create_claim("data-kafka-5", "1Gi", CLAIM_LABELS)
    kafka.create_topic("orders")
    policy = Policy(kube, kafka, storage=storage(thresholdPercent=95))
    policy.wait()
    (volume,) = policy.status()["volumes"]
    assert "broker 0 has no bound claim" in volume["message"]
    assert volume["capacity"] != "1Gi"


def test_where_nothing_fits_no_limit_is_written(kube, kafka):
    kafka.create_topics(["orders", "scratch"])
    kafka.produce_bytes("scratch", 9 * MIB)
    policy = Policy(kube, kafka, storage=storage(capacity="10Mi"), excludeTopics=["scratch"])
    policy.wait("DiskSafe", "False", "NothingFits")
    assert policy.topic("orders")["reason"] == "NothingFits"
    assert kafka.overrides("orders") == {}
