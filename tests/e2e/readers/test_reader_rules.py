"""spec.consumers.groups and abandoned positions, on a real broker's timestamps."""

import json
import time

import pytest

from harness.owners import days, keep
from harness.policies import DAY_MS, HOUR_MS, Policy, manifest, wait_passes
from labkit.wait import eventually

HOURS = 96


@pytest.fixture(autouse=True)
def orders(kafka):
    """A record for each of the last four days' hours."""
    now_ms = int(time.time() * 1000)
    kafka.create_topic("orders")
    stamps = [now_ms - (HOURS - hour) * HOUR_MS for hour in range(HOURS)]
    kafka.produce("orders", HOURS, timestamp_ms=stamps)


@pytest.mark.parametrize(
    ("hours_behind", "choice", "held"),
    [
        (0, {"rewind": "6h"}, False),
        (0, {"rewind": "3d"}, True),
        (30, {"rewind": "6h"}, False),
        (30, {"rewind": "20h"}, True),
        (90, {"maxLag": "1h"}, False),
        (90, {"maxLag": "3d"}, True),
    ],
)
def test_a_cut_to_two_days_goes_by_the_readers_reach(kafka, product, hours_behind, choice, held):
    kafka.commit("flink-1", "orders", HOURS - hours_behind)
    consumers = {"groups": [{"match": ["flink-*"]} | choice]}
    topics = product.plan_topics(manifest(kafka, topics=keep("2d"), consumers=consumers))
    assert topics["orders"].get("held") == ("Unread" if held else None)


def test_a_forgotten_position_is_abandoned_a_week_after_it_was_first_seen(kube, kafka, product):
    kafka.commit("forgotten", "orders", 1)
    kafka.delete_records("orders", 5)
    controller = product.start("controller", "-n", kube.namespace, listen=True)
    policy = Policy(kube, kafka, topics=keep("1d"))
    policy.wait_topic("orders", "Held", "Unread")
    policy.wait("OffsetsSafe", reason="Extended")
    wait_passes(controller, 1)
    controller.stop()

    name = "kafka-retention-main-state-0"
    state = json.loads(kube.get("ConfigMap", name)["data"]["state.json"])
    ((_, _, kept),) = next(iter(state["sections"]["extensions"].values()))["positions"]
    kept[5] -= 7 * DAY_MS
    kube.patch("ConfigMap", name, {"data": {"state.json": json.dumps(state)}})
    product.start("controller", "-n", kube.namespace, listen=True)
    eventually(lambda: days(kafka, "orders") == 1)
    eventually(lambda: '"forgotten" is taken to have abandoned' in policy.status()["warnings"][0])

    kafka.produce("orders", 5)
    kafka.commit("forgotten", "orders", HOURS)
    eventually(lambda: not policy.status().get("warnings"))
