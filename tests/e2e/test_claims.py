"""Which claim sizes a broker that has a disk of its own."""

import json

from harness.installers import bitnami, example_storage, planned_volume, strimzi
from harness.policies import CLAIM_LABELS, MIB, Policy, limit, manifest, storage, wait_passes
from labkit.wait import eventually

KAFKA = {"disk": "200Mi"}


def test_zookeepers_claim_does_not_size_the_broker(kube, kafka, product):
    kube.create_claim("data-my-cluster-kafka-0", "200Mi", strimzi("kafka"))
    kube.create_claim("data-my-cluster-zookeeper-0", "8Mi", strimzi("zookeeper"))
    whole_cluster = [{"selector": {"matchLabels": {"strimzi.io/cluster": "my-cluster"}}}]
    for selected in example_storage("strimzi"), storage(claims=whole_cluster):
        volume = planned_volume(product, kafka, selected)
        assert (volume["claim"], volume["capacityBytes"]) == ("data-my-cluster-kafka-0", 200 * MIB)


def test_of_two_claims_the_one_that_can_be_the_disk_is_taken(kube, kafka, product):
    kube.create_claim("config-kafka-0", "8Mi", CLAIM_LABELS)
    kube.create_claim("data-kafka-0", "200Mi", CLAIM_LABELS)
    kafka.create_topic("orders")
    kafka.produce_bytes("orders", 20 * MIB)
    volume = planned_volume(product, kafka, storage())
    assert (volume["claim"], volume["capacityBytes"]) == ("data-kafka-0", 200 * MIB)


def test_a_claim_far_below_the_logs_cuts_nothing_until_it_is_mended(kube, kafka, product):
    kube.create_claim("data-kafka-0", "16Mi", CLAIM_LABELS)
    kafka.create_topic("orders", config={"segment.bytes": 4 * MIB})
    count = kafka.produce_bytes("orders", 60 * MIB)
    policy = Policy(kube, kafka, storage=storage())
    for _ in "first", "restarted":
        controller = product.start("controller", "--namespace", kube.namespace, listen=True)
        wait_passes(controller, 3)
        assert kafka.overrides("orders") == {"segment.bytes": str(4 * MIB)}
        assert kafka.watermarks("orders") == (0, count)
        message = policy.wait("DiskSafe", "Unknown", "CapacityUnknown")["message"]
        for part in "broker 0 holds 60", "data-kafka-0 has only 16Mi", "spec.storage.claims":
            assert part in message
        assert policy.topic("orders")["reason"] == "CapacityUnknown"
        controller.stop()

    file = json.dumps(manifest(kafka, storage=storage()))
    checked = product.run("doctor", "-f", "-", "-o", "json", stdin=file, check=False)
    (failed,) = [
        each for each in json.loads(checked.stdout)["checks"] if each["verdict"] == "Failed"
    ]
    assert "data-kafka-0 has only 16Mi" in failed["message"]

    kube.resize_claim("data-kafka-0", "200Mi")
    product.start("controller", "--namespace", kube.namespace, listen=True)
    eventually(lambda: limit(kafka, "orders") > 100 * MIB)
    assert kafka.watermarks("orders") == (0, count)


def test_a_wrong_offset_never_gives_the_broker_a_controllers_claim(kube, kafka, product):
    """Bitnami's chart with broker.minId=0 and controller-only nodes."""
    kube.create_claim("data-kafka-broker-0", "200Mi", bitnami("broker"))
    kube.create_claim("data-kafka-controller-0", "8Mi", bitnami("controller-eligible"))
    kafka.create_topic("orders")
    kafka.produce_bytes("orders", 20 * MIB)
    volume = planned_volume(product, kafka, example_storage("bitnami"))
    assert "capacityBytes" not in volume
