"""`init`, among claims that are named and labelled as each installer does it."""

import json

import pytest
import yaml

from harness.policies import GIB, KIND


def helm(name, component):
    labels = {"name": name, "instance": "prod", "component": component}
    return {f"app.kubernetes.io/{key}": value for key, value in labels.items()}


def strimzi(part):
    return {"strimzi.io/cluster": "prod", "strimzi.io/name": f"prod-{part}"}


def confluent(name):
    return {"app": name, "clusterId": "confluent", "type": name}


# The address, the claim of broker 0, and other claims that must not be taken for it.
LAYOUTS = {
    "Strimzi": (
        "prod-kafka-bootstrap.{}.svc:9092",
        ("data-0-prod-brokers-0", strimzi("kafka")),
        [("data-prod-quorum-3", strimzi("kafka")), ("data-prod-zookeeper-0", strimzi("zookeeper"))],
    ),
    "Bitnami": (
        "prod-kafka.{}.svc:9092",
        ("data-prod-kafka-controller-0", helm("kafka", "controller-eligible")),
        [("data-prod-kafka-broker-0", helm("kafka", "broker"))],
    ),
    "Confluent": (
        "kafka.{}.svc:9071",
        ("data0-kafka-0", confluent("kafka")),
        [("data0-kraftcontroller-0", confluent("kraftcontroller"))],
    ),
    "Koperator": (
        "prod-all-broker.{}.svc:29092",
        ("prod-0-storage-0-x7k21", {"app": "kafka", "kafka_cr": "prod", "brokerId": "0"}),
        [("prod-1-storage-0-abcd0", {"app": "kafka", "kafka_cr": "prod", "brokerId": "1"})],
    ),
    "Redpanda": (
        "prod.{}.svc:9093",
        ("datadir-prod-0", helm("redpanda", "redpanda-statefulset")),
        [("data-postgres-0", helm("postgresql", "primary"))],
    ),
    "StatefulSet": (
        "kafka.{}.svc:9092",
        ("data-kafka-0", {"app": "kafka"}),
        [("data-kafka-zookeeper-0", {"app": "zookeeper"})],
    ),
}


@pytest.mark.parametrize("installer", LAYOUTS)
def test_the_policy_applies_and_finds_the_brokers_claim(kube, kafka, product, installer):
    address, (name, labels), others = LAYOUTS[installer]
    kube.create_claim(name, "2Gi", labels)
    for other, other_labels in others:
        kube.create_claim(other, "1Gi", other_labels)
    printed = product.run("init").stdout
    assert installer in printed
    assert "narrow it" not in printed
    policy = kube.create(yaml.safe_load(printed))
    assert policy["spec"]["dryRun"] is True
    assert policy["spec"]["kafka"]["bootstrapServers"] == [address.format(kube.namespace)]
    flags = ["--bootstrap-servers", kafka.bootstrap, "-o", "json"]
    (volume,) = json.loads(product.run("plan", "-f", "-", *flags, stdin=printed).stdout)["volumes"]
    assert (volume["claim"], volume["capacityBytes"]) == (name, 2 * GIB)


@pytest.fixture
def strimzi_kafkas(kube):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "kafka.strimzi.io",
        "scope": "Namespaced",
        "names": {"kind": "Kafka", "plural": "kafkas"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    name, kind = "kafkas.kafka.strimzi.io", "CustomResourceDefinition"
    crd = {"apiVersion": "apiextensions.k8s.io/v1", "kind": kind, "metadata": {"name": name}}
    kube.install_crd(crd | {"spec": spec})
    yield
    kube.kubectl("delete", "crd", name)


@pytest.mark.usefixtures("strimzi_kafkas")
def test_strimzis_listener_gives_the_login_and_the_kafka_user(kube, product):
    kube.create_claim("data-prod-brokers-0", "1Gi", strimzi("kafka"))
    listeners = [
        {"port": 9094, "type": "loadbalancer", "tls": True, "authentication": {"type": "tls"}},
        {"port": 9092, "type": "internal", "tls": False},
        {"port": 9093, "type": "internal", "tls": True, "authentication": {"type": "tls"}},
    ]
    spec = {"kafka": {"listeners": listeners, "authorization": {"type": "simple"}}}
    cluster = {"apiVersion": "kafka.strimzi.io/v1", "kind": "Kafka", "metadata": {"name": "prod"}}
    kube.create(cluster | {"spec": spec})
    printed = product.run("init").stdout
    connection = kube.create(yaml.safe_load(printed))["spec"]["kafka"]
    assert connection["bootstrapServers"][0].endswith(":9093")
    assert connection["tls"]["caSecretRef"] == {"name": "prod-cluster-ca-cert", "key": "ca.crt"}
    user = json.loads(product.run("doctor", "--print-acls", "-o", "json").stdout)
    assert user["metadata"]["name"] == connection["tls"]["keySecretRef"]["name"]
    assert user["metadata"]["labels"] == {"strimzi.io/cluster": "prod"}
    assert user["spec"]["authentication"] == {"type": "tls"}
    assert "User:CN=kafka-retention" in product.run("doctor", "--print-acls").stdout


def test_each_cluster_gets_a_policy_with_its_port_and_secret(kube, product):
    assert "looks like a Kafka broker's" in product.run("init", check=False).stderr
    kube.create_claim("data-prod-kafka-controller-0", "1Gi", helm("kafka", "controller-eligible"))
    kube.create_claim("datadir-panda-0", "1Gi", helm("redpanda", "redpanda-statefulset"))
    kube.apply_secret("prod-kafka-user-passwords", {"client-passwords": "hunter2"})
    ports = [{"name": "admin", "port": 9644}, {"name": "kafka", "port": 19093}]
    kube.create({"kind": "Service", "metadata": {"name": "panda"}, "spec": {"ports": ports}})
    kube.create_claim("prod-0-storage-0-x7k21", "1Gi", {"kafka_cr": "prod", "brokerId": "0"})
    kube.create(
        {"kind": "Service", "metadata": {"name": "prod-headless"}, "spec": {"ports": ports}}
    )
    printed = product.run("init", "--when-full", "DropUnread").stdout
    assert "hunter2" not in printed
    assert "prod-headless." in printed
    kube.kubectl("create", "-f", "-", stdin=printed)
    panda, bitnami = (kube.get(KIND, name)["spec"] for name in ("panda", "prod-kafka"))
    assert panda["kafka"]["bootstrapServers"] == [f"panda.{kube.namespace}.svc:19093"]
    assert bitnami["kafka"]["sasl"]["passwordSecretRef"]["name"] == "prod-kafka-user-passwords"
    assert bitnami["storage"]["whenFull"] == "DropUnread"
