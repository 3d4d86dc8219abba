"""Which claim sizes a broker that has a disk of its own."""

import json

from harness.installers import bitnami, example_storage, planned_volume, redpanda, strimzi
from harness.policies import CLAIM_LABELS, MIB, Policy, limit, manifest, storage, wait_passes
from labkit.ports import free_port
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


def test_a_wrong_offset_still_gives_the_broker_its_own_claim(kube, kafka, product, disk):
    """Bitnami's chart with broker.minId=0 and controller-only nodes."""
    kube.create_claim("data-kafka-broker-0", "200Mi", bitnami("broker"))
    kube.create_claim("data-kafka-controller-0", "8Mi", bitnami("controller-eligible"))
    kafka.create_topic("orders")
    kafka.produce_bytes("orders", 20 * MIB)
    volume = planned_volume(product, kafka, example_storage("bitnami"))
    assert volume["claim"] == "data-kafka-broker-0"
    # Only a disk that fits can confirm the guess.
    assert volume.get("capacityBytes") == (None if disk.mount_error else 200 * MIB)


def test_the_pod_that_a_broker_advertises_outranks_its_id(kube, kafka, product):
    """Redpanda gives a replaced broker a new id, and its pod keeps its name."""
    kube.create_claim("datadir-redpanda-0", "20Mi", redpanda())
    kube.create_claim("datadir-redpanda-2", "50Mi", redpanda())
    (broker,), port = kafka.brokers, free_port()
    broker.stop()
    # libcurl takes every name under .localhost for loopback, and asks no resolver.
    for key, value in {
        "listeners": f"POD://127.0.0.1:{port}",
        "advertised.listeners": f"POD://redpanda-2.redpanda.{kube.namespace}.localhost:{port}",
        "listener.security.protocol.map": "POD:PLAINTEXT",
    }.items():
        broker.properties[key] += f",{value}"
    broker.start()
    flags = ["--bootstrap-servers", f"127.0.0.1:{port}"]
    volume = planned_volume(product, kafka, example_storage("redpanda"), *flags)
    assert (volume["claim"], volume["capacityBytes"]) == ("datadir-redpanda-2", 50 * MIB)
