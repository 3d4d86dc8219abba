"""A group is a reader between the expiry of its offsets and their return from a ledger."""

import time

from harness.front import Front
from harness.policies import DAY_MS, Policy, metric, retention, wait_passes
from labkit.wait import eventually


def test_a_held_cut_stays_held_while_the_offsets_are_gone(kube, kafka, controller):
    kafka.create_topic("orders")
    kafka.produce("orders", 10, timestamp_ms=int(time.time() * 1000) - DAY_MS)
    kafka.commit("billing", "orders", 3)
    with Front(kafka, "unoffered") as front:
        policy = Policy(kube, front, topics=[{"match": ["*"], "retention": "1h"}])
        policy.wait_topic("orders", "Held", "Unread")
        eventually(lambda: metric(controller, "offset_restores_total"), 120)
        wait_passes(controller, 2)
        assert (retention(kafka, "orders"), kafka.watermarks("orders")) == (7 * DAY_MS, (0, 10))
        assert kafka.committed("billing", "orders") == {0: 3}
