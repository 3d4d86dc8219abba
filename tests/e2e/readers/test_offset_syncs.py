"""Reading a mirror's offset syncs."""

import json
import time

import pytest

from harness.mirrors import SYNCS, write_syncs
from harness.owners import days, keep
from harness.policies import DAY_MS, Policy, manifest, metric, wait_passes
from labkit.wait import eventually


@pytest.fixture(autouse=True)
def orders(kafka):
    kafka.create_topic("orders")
    kafka.produce("orders", 10, timestamp_ms=int(time.time() * 1000) - 3 * DAY_MS)


def test_a_cut_waits_for_the_mirror_and_only_new_syncs_are_read(kube, kafka, controller):
    write_syncs(kafka, "orders", 0, 3)
    policy = Policy(kube, kafka, topics=keep("1d", "orders"))
    assert '"mirror:backup"' in policy.wait_topic("orders", "Held", "Unread")["message"]
    eventually(lambda: metric(controller, "group_lag_records", group="mirror:backup") == 6)

    # What was read once is not read again, so its deletion changes nothing.
    kafka.alter(SYNCS, {"cleanup.policy": "delete"})
    kafka.delete_records(SYNCS, 2)
    wait_passes(controller, 3)
    assert days(kafka, "orders") == 7

    write_syncs(kafka, "orders", 9)
    eventually(lambda: days(kafka, "orders") == 1)
    assert "mirror:backup" not in kafka.groups()
    policy.wait("OffsetsSafe", reason="NoReaders")


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_compressed_syncs_among_other_records_reach_a_snapshot(kafka, product, workdir, codec):
    write_syncs(kafka, "orders", *[2] * 50, 4, compression_type=codec, linger_ms=200)
    kafka.produce(SYNCS, 3, key=b"\xff\xffnot a sync")
    write_syncs(kafka, "gone", 4)
    path = workdir / "policy.json"
    path.write_text(json.dumps(manifest(kafka, topics=keep("1d", "orders"))))
    taken = product.run("snapshot", "-f", path).stdout
    (mirror,) = json.loads(taken)["groups"]
    assert (mirror["name"], mirror["type"]) == ("mirror:backup", "mirror")
    assert mirror["offsets"] == {"orders": {"0": 5}}
    assert mirror["restartOffsets"] == {"orders": {"0": 2}}
    made = product.json("plan", "-f", path, "--snapshot", "-", stdin=taken)
    assert [(lag["group"], lag["records"]) for lag in made["lags"]] == [("mirror:backup", 5)]


def test_a_mirror_can_be_excluded_and_syncs_past_the_end_are_not_ours(kafka, product):
    rules = keep("1d", "orders")
    write_syncs(kafka, "orders", 3)
    excluded = manifest(kafka, topics=rules, consumers={"exclude": ["mirror:*"]})
    assert "held" not in product.plan_topics(excluded)["orders"]
    write_syncs(kafka, "orders", 5000)
    assert "held" not in product.plan_topics(manifest(kafka, topics=rules))["orders"]


def test_a_mirror_whose_syncs_are_elsewhere_is_named_with_the_fix(kafka, product):
    kafka.create_topic("mm2-configs.backup.internal", config={"cleanup.policy": "compact"})
    policy = json.dumps(manifest(kafka))
    (warning,) = product.json("plan", "-f", "-", stdin=policy)["warnings"]
    assert "mirror:backup" in warning and "offset-syncs.topic.location=source" in warning
    kafka.create_topic("backup.payments")  # so this cluster is its target
    assert "warnings" not in product.json("plan", "-f", "-", stdin=policy)
