"""An ordinary read of a group's positions can miss a commit. Nothing is written on such a read."""

import pytest
from confluent_kafka import Producer, TopicPartition

from harness.offsets import save_once, saved, start_sidecar
from harness.owners import keep, leave_unread
from harness.policies import Policy, manifest, wait_passes
from labkit.wait import eventually

KAFKA = {
    "brokers": 2,
    "properties": {
        "offsets.retention.minutes": 600,
        "offsets.commit.timeout.ms": 3000,
        # A follower learns of the high watermark this late, and alone it may not raise it.
        "replica.fetch.wait.max.ms": 4000,
        "min.insync.replicas": 2,
        "auto.leader.rebalance.enable": "false",
    },
}
EVERYTHING = [{"match": ["*"]}]


@pytest.fixture(autouse=True)
def orders(kafka):
    kafka.create_topic("orders", replicas=2)
    kafka.produce("orders", 30)


def commit_in_open_transaction(kafka, offset):
    producer = Producer(kafka.client_config(transactional_id="app", transaction_timeout_ms=600_000))
    producer.init_transactions(60)
    producer.begin_transaction()
    group = kafka.consumer("billing").consumer_group_metadata()
    producer.send_offsets_to_transaction([TopicPartition("orders", 0, offset)], group, 60)
    return producer


def hide_the_last_commit(kafka, topic, shown, hidden):
    """Returns the coordinator, which it kills."""
    coordinator = kafka.brokers[kafka.coordinator("billing")]
    kafka.commit("billing", topic, shown)
    kafka.commit("billing", topic, hidden)
    coordinator.kill()
    kafka.disconnect()
    kafka.wait_for_brokers(1)
    assert kafka.committed("billing", topic) == {0: shown}
    return coordinator


def test_no_commit_of_ours_overtakes_an_open_transaction(kube, kafka, product, controller):
    kafka.commit("billing", "orders", 10)
    producer = commit_in_open_transaction(kafka, 20)
    save_once(product, kafka)
    assert saved(kube) == {0: 10}

    kafka.delete_records("orders", 15)
    sidecar = start_sidecar(product, kafka)
    eventually(lambda: "transaction" in sidecar.get("/readyz")[1])
    kafka.commit("other", "orders", 25)
    policy = Policy(kube, kafka, topics=EVERYTHING)
    controller.wait_log(msg="extended offsets", group="other")
    wait_passes(controller, 3)
    assert not controller.logs(msg="extended offsets", group="billing")
    assert policy.condition("OffsetsSafe")["reason"] == "NotKeptYet"

    producer.commit_transaction(60)
    sidecar.wait_ready()
    assert kafka.committed("billing", "orders") == {0: 20}


@pytest.mark.kafka_since(4, 0)
def test_a_new_coordinator_that_is_behind_moves_no_position_back(kube, kafka, product, controller):
    kafka.commit("billing", "orders", 20)
    save_once(product, kafka)
    coordinator = hide_the_last_commit(kafka, "orders", shown=10, hidden=20)

    policy = Policy(kube, kafka, topics=EVERYTHING)
    sidecar = start_sidecar(product, kafka).wait_ready()
    eventually(lambda: sidecar.logs(msg="cannot save positions") or saved(kube) != {0: 20})
    sidecar.stop()
    policy.wait("OffsetsSafe", "False", "NotKept", timeout=180)
    coordinator.start()
    eventually(lambda: kafka.committed("billing", "orders") == {0: 20})
    assert saved(kube) == {0: 20}


@pytest.mark.kafka_since(4, 0)
def test_a_reset_that_a_new_coordinator_does_not_show_yet_is_not_cut(kafka, product):
    kafka.create_topic("old", replicas=2)
    leave_unread(kafka, "old", "billing", age_days=3)
    coordinator = hide_the_last_commit(kafka, "old", shown=10, hidden=2)
    topics = product.plan_topics(manifest(kafka, topics=keep("1d", "old")))
    coordinator.start()
    assert (topics["old"].get("held"), topics["old"].get("set")) == ("GroupsUnknown", None)
