"""Several brokers with two log directories each."""

import json
import time

import pytest

from harness.policies import (
    CLAIM_LABELS,
    DAY_MS,
    GIB,
    HOUR_MS,
    MIB,
    Policy,
    about,
    limit,
    metric,
    storage,
    wait_passes,
)
from labkit.wait import eventually

KAFKA = {"brokers": 3, "log_dirs": 2, "properties": {"offsets.retention.minutes": 600}}
pytestmark = pytest.mark.usefixtures("controller")


def create_claims(kube, *capacities, first=0):
    for index, capacity in enumerate(capacities):
        for volume in range(2):
            kube.create_claim(f"data-{volume}-kafka-{first + index}", capacity, CLAIM_LABELS)


def replicas_in(directory, topic):
    return len(list(directory.glob(f"{topic}-[0-9]")) + list(directory.glob(f"{topic}-[0-9][0-9]")))


def move(kafka, workdir, topic, partitions, brokers, log_dirs):
    moves = [
        {"topic": topic, "partition": partition, "replicas": brokers, "log_dirs": log_dirs}
        for partition in partitions
    ]
    file = workdir / "moves.json"
    file.write_text(json.dumps({"version": 1, "partitions": moves}))
    kafka.cli("kafka-reassign-partitions", "--execute", "--reassignment-json-file", file)


def test_the_tightest_volume_decides(kube, kafka):
    create_claims(kube, "4Gi", "2Gi", "4Gi")
    kafka.create_topic("orders", 8, 3)

    def share(broker, capacity):
        fullest = max(replicas_in(path, "orders") for path in kafka.brokers[broker].log_dirs)
        return capacity * 0.8 / fullest

    policy = Policy(kube, kafka, storage=storage(strategy="Even"))
    policy.wait()
    assert limit(kafka, "orders") == about(share(1, 2 * GIB))
    assert len(policy.status()["volumes"]) == 6
    kafka.add_partitions("orders", 16)
    eventually(lambda: limit(kafka, "orders") == about(share(1, 2 * GIB)))
    for volume in range(2):
        kube.resize_claim(f"data-{volume}-kafka-1", "4Gi")
    eventually(lambda: limit(kafka, "orders") == about(min(share(b, 4 * GIB) for b in range(3))))


def test_a_brokers_volumes_are_not_one_pool(kube, kafka, workdir):
    directories = kafka.brokers[0].log_dirs
    kafka.create_topic("crowded", assignment=[[0]] * 13)
    kafka.create_topic("roomy", assignment=[[0]] * 3)
    move(kafka, workdir, "crowded", range(13), [0], [str(directories[0])])
    move(kafka, workdir, "roomy", range(3), [0], [str(directories[1])])
    claims = []
    for volume, capacity in enumerate(["1300Mi", "600Mi"]):
        labels = {"volume": str(volume)}
        kube.create_claim(f"data-{volume}-kafka-0", capacity, labels)
        claims.append({"selector": {"matchLabels": labels}, "logDir": str(directories[volume])})
    Policy(kube, kafka, storage=storage(claims=claims, strategy="Even")).wait()
    eventually(lambda: limit(kafka, "crowded") == about(80 * MIB))
    eventually(lambda: limit(kafka, "roomy") == about(160 * MIB))


def test_a_reassigned_replica_is_sized_for_its_new_broker(kube, kafka, workdir):
    create_claims(kube, "1000Mi", "500Mi", "1000Mi")
    kafka.create_topic("orders", assignment=[[0]])
    Policy(kube, kafka, storage=storage()).wait()
    assert limit(kafka, "orders") == about(800 * MIB)
    move(kafka, workdir, "orders", [0], [1], ["any"])
    eventually(lambda: limit(kafka, "orders") == about(400 * MIB))


def test_broker_id_offset_pairs_claims_with_later_ids(kube, kafka):
    kube.create_claim("data-broker-0", "1000Mi", CLAIM_LABELS)
    kafka.create_topic("orders", assignment=[[2]])
    claims = [{"selector": {"matchLabels": CLAIM_LABELS}, "brokerIdOffset": 2}]
    Policy(kube, kafka, storage=storage(claims=claims)).wait()
    assert limit(kafka, "orders") == about(400 * MIB)  # two directories share the claim


def test_brokers_that_lag_cause_no_false_drift(kube, kafka, controller):
    topics = [f"topic-{index}" for index in range(30)]
    kafka.create_topics(topics, 1, 3, config={"compression.type": "zstd"})
    policy = Policy(kube, kafka, topics=[{"match": ["*"], "retention": "10d"}])
    policy.wait()
    for days in range(11, 21):
        policy.edit(topics=[{"match": ["*"], "retention": f"{days}d"}])
        policy.wait()
        policy.reconcile()
    assert metric(controller, "topic_writes_total") == 11 * len(topics)
    assert metric(controller, "drift_corrections_total") == 0
    kafka.alter("topic-7", {"retention.ms": HOUR_MS}, wait=False)
    eventually(lambda: policy.events("DriftCorrected"))
    expected = {"compression.type": "zstd", "retention.ms": str(20 * DAY_MS)}
    eventually(lambda: kafka.overrides("topic-7") == expected)


def test_with_two_brokers_down_only_what_they_could_affect_waits(kube, kafka, controller, product):
    create_claims(kube, "1000Mi", "500Mi", "1000Mi")
    kafka.create_topic("mirrored", assignment=[[0, 1, 2]])
    kafka.create_topic("stranded", assignment=[[2]])
    kafka.produce("mirrored", 5)
    policy = Policy(kube, kafka, storage=storage(strategy="Even"))
    policy.wait()
    before = limit(kafka, "mirrored")
    assert before <= 400 * MIB
    for broker in kafka.brokers[1:]:
        broker.stop()
    kafka.disconnect()  # the test's client would go on waiting for one of them
    policy.wait("DiskSafe", "Unknown", "VolumeOffline")
    policy.edit(topics=[{"match": ["*"], "retention": "1d"}])
    policy.wait_topic("stranded", "Held", "PartitionUnreadable")
    policy.wait_topic("mirrored", "Applied")
    assert kafka.config("mirrored")["retention.ms"] == str(DAY_MS)
    assert limit(kafka, "mirrored") == about(before)

    # A controller that never saw those brokers knows them by their claims alone.
    controller.stop()
    wait_passes(product.start("controller", "--namespace", kube.namespace, listen=True), 3)
    assert limit(kafka, "mirrored") == about(before)


def test_a_limit_that_is_a_cut_on_one_broker_passes_the_guard(kube, kafka):
    broker = kafka.brokers[2]
    broker.stop()
    broker.properties["log.retention.hours"] = 30 * 24
    broker.start()
    kafka.disconnect()
    kafka.wait_for_brokers(3)
    kafka.create_topic("archive", assignment=[[2]])
    kafka.produce("archive", 5, timestamp_ms=int(time.time() * 1000) - 20 * DAY_MS)
    kafka.commit("billing", "archive", 2)
    policy = Policy(kube, kafka, topics=[{"match": ["*"], "retention": "10d"}])
    policy.wait_topic("archive", "Held", "Unread")
    assert (kafka.overrides("archive"), kafka.watermarks("archive")) == ({}, (0, 5))
