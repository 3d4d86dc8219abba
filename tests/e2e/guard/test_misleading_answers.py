"""Answers that carry no error, and still do not mean what they seem to."""

import json
import struct
import time

import pytest

from harness.front import Front
from harness.owners import leave_marker
from harness.policies import DAY_MS, HOUR_MS, MIB, Policy, manifest, storage, wait_passes
from labkit.wait import eventually

FETCH, DESCRIBE_LOG_DIRS, SHARE_OFFSETS = 1, 35, 90
NOT_LEADER = 6
ONE_HOUR = [{"match": ["*"], "retention": "1h"}]


def minutes_ago(minutes):
    return int(time.time() * 1000) - minutes * 60_000


def edit_answers(front, wanted_key, edit):
    def intercept(key, _version, request, forward):
        answer = forward(request)
        return edit(answer) if key == wanted_key else answer

    front.intercept = intercept


def empty_fetch(answer, code, end):
    """An answer of version 11 about partition 0 of `orders`."""
    partition = struct.pack(">ihqqqiii", 0, code, end, end, 0, -1, -1, 0)
    return answer[:4] + struct.pack(">ihiih6si", 0, 0, 0, 1, 6, b"orders", 1) + partition


def plan(product, cluster, **spec):
    return product.plan_topics(manifest(cluster, **spec))


@pytest.mark.kafka_since(3, 0)
def test_a_deleted_record_does_not_hide_the_young_ones(kafka, product):
    """A search by time stops at the first segment with such a record, even a deleted one."""
    for topic, age_of_rest in ("young", 0), ("old", 200):
        kafka.create_topic(topic, config={"segment.bytes": 3 * MIB, "segment.ms": 60_000})
        kafka.produce(topic, 2, timestamp_ms=[minutes_ago(age_of_rest + 10), minutes_ago(300)])
        kafka.produce_bytes(topic, 20 * MIB, timestamp_ms=minutes_ago(age_of_rest))
        kafka.delete_records(topic, 1)
    space = storage(capacity="30Mi", whenFull="KeepUnread")
    topics = plan(product, kafka, topics=[{"match": ["*"], "minRetention": "1h"}], storage=space)
    assert topics["young"].get("trim", {}).get("0", 0) <= 2
    assert topics["old"]["trim"]["0"] > 2


def test_an_end_that_lags_does_not_make_markers_of_records(kafka, product):
    """A follower answers a fetch too, and a new leader's end can be behind the old one's."""
    kafka.create_topic("orders")
    kafka.produce("orders", 5, timestamp_ms=minutes_ago(300))
    kafka.commit("billing", "orders", 2)
    with Front(kafka) as front:
        edit_answers(front, FETCH, lambda answer: empty_fetch(answer, 0, end=2))
        assert plan(product, front, topics=ONE_HOUR)["orders"].get("held") == "Unread"


def test_a_tail_that_could_not_be_read_is_read_again(kube, kafka, controller):
    kafka.create_topic("orders", config={"retention.ms": DAY_MS})
    leave_marker(kafka, "orders", "billing")
    rules = [{"match": ["*"], "retention": "1s"}]
    with Front(kafka) as front:
        edit_answers(front, FETCH, lambda answer: empty_fetch(answer, NOT_LEADER, end=-1))
        policy = Policy(kube, front, topics=rules)
        policy.wait_topic("orders", "Held", "Unread")
        wait_passes(controller, 1)
        edit_answers(front, FETCH, lambda answer: answer)
        policy.wait_topic("orders", "Applied")


@pytest.mark.kafka_since(4, 2)
def test_a_share_group_whose_state_cannot_be_read_has_read_nothing(kafka, product):
    """Kafka gives the start offset -1, and no error, when the share coordinator fails."""
    kafka.create_topic("orders")
    kafka.produce("orders", 77, timestamp_ms=minutes_ago(300))
    kafka.commit("console-consumer-1", "orders", 0)  # the tool does not wait for a coordinator
    reset = ["--reset-offsets", "--group=queue", "--topic=orders", "--to-latest", "--execute"]
    kafka.cli("kafka-share-groups", *reset)
    try:
        assert plan(product, kafka, topics=ONE_HOUR)["orders"]["set"]["retention.ms"] == str(
            HOUR_MS
        )
        with Front(kafka) as front:
            known, unknown = struct.pack(">q", 77), struct.pack(">q", -1)
            edit_answers(front, SHARE_OFFSETS, lambda answer: answer.replace(known, unknown))
            assert plan(product, front, topics=ONE_HOUR)["orders"].get("held") == "Unread"
    finally:
        kafka.delete_group("queue")


@pytest.mark.kafka_since(3, 3)
def test_an_elastic_file_system_gives_a_snapshot_that_can_be_read(kafka, product, workdir):
    """Kafka reports one as having 2^63 - 1 bytes."""
    kafka.create_topic("orders")
    path = workdir / "policy.json"
    sizes = struct.pack(">qq", 2**63 - 1, 2**63 - 1)
    with Front(kafka) as front:
        edit_answers(front, DESCRIBE_LOG_DIRS, lambda answer: answer[:-18] + sizes + answer[-2:])
        path.write_text(json.dumps(manifest(front, storage=storage(capacity="100Mi"))))
        snapshot = product.run("snapshot", "-f", path).stdout
    done = product.run("plan", "-f", path, "--snapshot", "-", "-o", "json", stdin=snapshot)
    assert json.loads(done.stdout)["volumes"][0]["budgetBytes"] == pytest.approx(80 * MIB, rel=0.05)


def test_an_edit_counts_although_the_watch_has_not_shown_it(kube, kafka, product, proxy):
    kafka.create_topic("orders")
    controller = product.start("controller", "-n", kube.namespace, env=proxy.env, listen=True)
    policy = Policy(kube, kafka, topics=ONE_HOUR)
    policy.wait()
    proxy.mute_watches()
    policy.edit(suspend=True)
    kafka.alter("orders", {"retention.ms": DAY_MS})
    eventually(lambda: kafka.config("orders")["retention.ms"] == str(DAY_MS))
    wait_passes(controller, 2)
    assert kafka.config("orders")["retention.ms"] == str(DAY_MS)
    proxy.cut()
    policy.wait(status="False", reason="Suspended")
