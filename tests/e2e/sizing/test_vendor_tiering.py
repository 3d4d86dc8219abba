"""Redpanda's and Confluent's remote storage, as a snapshot of such a cluster shows it."""

import pytest

from harness.policies import DAY_MS, GIB, storage
from harness.snapshots import snapshot, topic, write_inputs

NO_LIMIT = str(2**64 - 1)
LOCAL_KEYS = {
    "redpanda.remote.write=true": "retention.local.target.bytes",
    "redpanda.storage.mode=tiered": "retention.local.target.bytes",
    "confluent.tier.enable=true": "confluent.tier.local.hotset.bytes",
}


def plan_orders(product, workdir, config, when_full="DropUnread"):
    orders = topic("orders", 90 * GIB, 6 * DAY_MS)
    orders["config"] |= config
    cluster = snapshot([orders], {"billing": {"orders": {"0": orders["partitions"][0]["end"]}}})
    flags = write_inputs(workdir, cluster, storage=storage(whenFull=when_full))
    return product.json("plan", *flags)["topics"][0]


@pytest.mark.parametrize("when_full", ["DropUnread", "KeepUnread"])
@pytest.mark.parametrize("switch", LOCAL_KEYS)
def test_a_tiered_topic_is_sized_by_the_vendors_local_key(product, workdir, switch, when_full):
    config = dict([switch.split("=")]) | {"remote.storage.enable": "false"}
    planned = plan_orders(product, workdir, config, when_full)
    assert set(planned["set"]) - {"segment.bytes"} == {LOCAL_KEYS[switch]}
    assert int(planned["set"][LOCAL_KEYS[switch]]) == pytest.approx(80 * GIB, rel=0.02)
    assert "trim" not in planned


def test_the_largest_unsigned_number_is_no_limit(product, workdir):
    planned = plan_orders(product, workdir, {"retention.bytes": NO_LIMIT})
    assert planned == plan_orders(product, workdir, {"retention.bytes": "-1"})
