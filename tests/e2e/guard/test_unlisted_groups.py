"""While a coordinator moves, no broker lists its groups, and none reports an error."""

import pytest
from confluent_kafka import ElectionType, TopicPartition

from harness.answers import failed, request_name
from harness.front import Front
from harness.owners import days, keep, leave_unread
from harness.policies import Policy, manifest, wait_passes
from labkit import kafka_wire
from labkit.wait import eventually

KAFKA = {"brokers": 2, "properties": {"offsets.retention.minutes": 600}}
OFFSETS_TOPIC = "__consumer_offsets"
NOT_COORDINATOR = 16
SPEC = {"topics": keep("1d"), "consumers": {"keepOffsets": False}}


@pytest.fixture(autouse=True)
def orders(kafka):
    kafka.create_topic("orders")
    leave_unread(kafka, "orders", "billing", 3)


def answer_with(codes):
    def intercept(key, version, request, forward):
        answer, code = forward(request), codes.get(request_name(key))
        return answer if code is None else failed(key, version, answer, code)

    return intercept


def lead_offsets(kafka, leader):
    """Makes that broker the coordinator of every group."""
    replicas = [leader.id, *(broker.id for broker in kafka.brokers if broker is not leader)]
    wanted = [
        TopicPartition(OFFSETS_TOPIC, partition.id)
        for partition in kafka.describe_topic(OFFSETS_TOPIC).partitions
    ]
    for item in wanted:
        kafka_wire.reassign(("127.0.0.1", leader.port), OFFSETS_TOPIC, item.partition, replicas)

    def lists_billing():
        kafka.admin.elect_leaders(ElectionType.PREFERRED, wanted).result(60)
        return all(
            ("billing" in kafka_wire.list_groups(("127.0.0.1", broker.port))) == (broker is leader)
            for broker in kafka.brokers
        )

    eventually(lists_billing, retry_on=Exception)


def test_a_new_controller_cuts_nothing_while_no_coordinator_answers(kube, kafka, controller):
    with Front(kafka) as front:
        front.intercept = answer_with({"ListGroups": 0, "OffsetFetch": NOT_COORDINATOR})
        policy = Policy(kube, front, **SPEC)
        eventually(lambda: policy.status()["counts"])
        wait_passes(controller, 1)
        assert (days(kafka, "orders"), kafka.watermarks("orders")) == (7, (0, 10))
        assert policy.topic("orders")["reason"] == "GroupsUnknown"
        front.intercept = answer_with({})
        policy.wait_topic("orders", "Held", "Unread")


def test_a_list_counts_only_if_no_coordinator_moved_around_it(kafka, product):
    """Each broker answers truly: the new coordinator before the move, and the old one after it."""
    waiting = []

    def move_between_the_two_lists(key, _version, request, forward):
        if request_name(key) != "ListGroups":
            return forward(request)
        answer = forward(request)
        if b"billing" not in answer:
            waiting.append(answer)
            return answer
        eventually(lambda: waiting).clear()
        lead_offsets(kafka, kafka.brokers[1 - kafka.coordinator("billing")])
        return forward(request)

    lead_offsets(kafka, kafka.brokers[0])
    with Front(kafka) as front:
        front.intercept = move_between_the_two_lists
        policy = manifest(front, **SPEC)
        policy["spec"]["kafka"]["config"] = {"socket.timeout.ms": "60000"}
        topics = product.plan_topics(policy)
    assert (topics["orders"].get("held"), topics["orders"].get("set")) == ("GroupsUnknown", None)
    assert "a coordinator moved" in topics["orders"]["why"]


def test_a_group_that_was_seen_before_is_asked_for_by_name(kube, kafka, controller):
    with Front(kafka) as front:
        policy = Policy(kube, front, **SPEC)
        policy.wait_topic("orders", "Held", "Unread")
        kafka.commit("billing", "orders", 2)  # so that its end cannot be taken for an expiry
        wait_passes(controller, 2)
        front.intercept = answer_with({"ListGroups": 0})
        wait_passes(controller, 3)
        assert (days(kafka, "orders"), kafka.watermarks("orders")) == (7, (0, 10))
        kafka.delete_group("billing")
        eventually(lambda: days(kafka, "orders") == 1)
