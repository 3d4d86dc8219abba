"""Offsets that Kafka expires although their group lives, under a real broker's clock."""

import time

from harness.offsets import extension_ends_ms
from harness.owners import days, keep, leave_unread
from harness.policies import Policy, wait_passes
from labkit.wait import eventually

EXPIRY_SECONDS = 120  # twice the lab's offset retention


def join(kafka, group, topic):
    """A member that commits nothing."""
    consumer = kafka.consumer(group, [topic])
    eventually(lambda: consumer.poll(0.1) is None and consumer.assignment())
    return consumer


def test_a_topic_that_a_live_group_has_left_stays_protected_and_goes_back(kube, kafka, product):
    kafka.create_topics(["orders", "other"])
    leave_unread(kafka, "orders", "billing", age_days=3)
    member = join(kafka, "billing", "other")
    controller = product.start("controller", "-n", kube.namespace, listen=True)
    policy = Policy(kube, kafka, topics=keep("1d"))
    policy.wait_topic("orders", "Held", "Unread")

    eventually(lambda: not kafka.committed("billing", "orders"), EXPIRY_SECONDS, interval=1)
    assert '"billing"' in policy.wait("OffsetsSafe", "False", "OffsetsExpired")["message"]
    controller.stop()
    controller = product.start("controller", "-n", kube.namespace, listen=True)
    wait_passes(controller, 4)
    assert days(kafka, "orders") == 7

    member.close()
    eventually(lambda: kafka.committed("billing", "orders") == {0: 1})
    policy.wait("OffsetsSafe", reason="Extended")
    kafka.delete_group("billing")
    eventually(lambda: days(kafka, "orders") == 1)
    assert "billing" not in kafka.groups()


def test_an_extension_that_ends_while_its_group_runs_costs_no_offset(kube, kafka, controller):
    kafka.create_topic("orders", config={"retention.ms": 55_000, "segment.ms": 10_000})
    kafka.commit("billing", "orders", 0)
    policy = Policy(kube, kafka, topics=[{"match": ["*"]}])
    policy.wait("OffsetsSafe", reason="Extended")
    ends_ms = extension_ends_ms(kafka, "billing")
    member = join(kafka, "billing", "orders")
    eventually(lambda: time.time() * 1000 > ends_ms + 2000, EXPIRY_SECONDS, interval=1)

    # Kafka's check must come before the pass that would extend it again.
    controller.freeze()
    member.close()
    eventually(lambda: not kafka.committed("billing", "orders"))
    controller.thaw()
    eventually(lambda: kafka.committed("billing", "orders") == {0: 0})
