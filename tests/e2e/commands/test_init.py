"""`init`, among claims that are named and labelled as each installer does it."""

import pytest
import yaml

from harness.installers import (
    bitnami,
    confluent,
    example_storage,
    helm,
    koperator,
    planned_volume,
    redpanda,
    strimzi,
)
from harness.policies import GIB, KIND

ZOOKEEPER = helm("zookeeper", "zookeeper")
# The file in examples/, the address, the claim of broker 0, and other claims that are not its.
LAYOUTS = {
    "Strimzi": (
        "strimzi",
        "my-cluster-kafka-bootstrap.{}.svc:9092",
        ("data-0-my-cluster-brokers-0", strimzi("kafka", "brokers")),
        [
            ("data-my-cluster-quorum-3", strimzi("kafka", "quorum")),
            ("data-my-cluster-zookeeper-0", strimzi("zookeeper")),
        ],
    ),
    "Bitnami": (
        "bitnami",
        "kafka.{}.svc:9092",
        ("data-kafka-controller-0", bitnami("controller-eligible")),
        [
            ("logs-kafka-controller-0", bitnami("controller-eligible")),
            ("data-kafka-zookeeper-0", ZOOKEEPER),
        ],
    ),
    "Confluent": (
        "confluent",
        "kafka.{}.svc:9071",
        ("data0-kafka-0", confluent("kafka", "kafka")),
        [
            ("data0-kafka-controller-0", confluent("kafka-controller", "kraftcontroller")),
            ("txnlog-zookeeper-0", confluent("zookeeper", "zookeeper")),
        ],
    ),
    "Confluent's Helm chart": (
        None,
        "prod-cp-kafka.{}.svc:9092",
        ("datadir-0-prod-cp-kafka-0", {"app": "cp-kafka", "release": "prod"}),
        [("datadir-prod-cp-zookeeper-0", {"app": "cp-zookeeper", "release": "prod"})],
    ),
    "Koperator": (
        "koperator",
        "kafka-all-broker.{}.svc:29092",
        ("kafka-0-storage-0-x7k21", koperator("0")),
        [("kafka-1-storage-0-abcd0", koperator("1"))],
    ),
    "Redpanda": (
        "redpanda",
        "redpanda.{}.svc:9093",
        ("datadir-redpanda-0", redpanda()),
        [
            ("tiered-storage-dir-redpanda-0", redpanda()),
            ("data-postgres-0", helm("postgresql", "primary", "redpanda")),
        ],
    ),
    "StatefulSet": (
        None,
        "kafka.{}.svc:9092",
        ("data-kafka-0", helm("kafka", "kafka")),
        [("logs-kafka-0", helm("kafka", "kafka")), ("data-kafka-zookeeper-0", ZOOKEEPER)],
    ),
}


@pytest.mark.parametrize("installer", LAYOUTS)
def test_the_policy_and_the_example_find_the_brokers_claim(kube, kafka, product, installer):
    example, address, (name, labels), others = LAYOUTS[installer]
    kube.create_claim(name, "2Gi", labels)
    for other, other_labels in others:
        kube.create_claim(other, "1Gi", other_labels)
    printed = product.run("init").stdout
    assert installer in printed
    assert "narrow it" not in printed
    spec = kube.create(yaml.safe_load(printed))["spec"]
    assert spec["dryRun"] is True
    assert spec["kafka"]["bootstrapServers"] == [address.format(kube.namespace)]
    for storage in [spec["storage"], *([example_storage(example)] if example else [])]:
        volume = planned_volume(product, kafka, storage)
        assert (volume["claim"], volume["capacityBytes"]) == (name, 2 * GIB)


def create_bitnami_pool(kube, pool, component, min_id, roles=None):
    labels = bitnami(component, "bus")
    kube.create_claim(f"data-kafka-bus-{pool}-0", "1Gi", labels)

    def container(name, variable, value):
        env = [{"name": variable, "value": value}] if value else []
        return {"name": name, "image": "kafka", "env": env}

    pod = {
        "initContainers": [container("prepare-config", "KAFKA_MIN_ID", min_id)],
        "containers": [container("kafka", "KAFKA_CFG_PROCESS_ROLES", roles)],
    }
    template = {"metadata": {"labels": labels}, "spec": pod}
    spec = {"replicas": 0, "selector": {"matchLabels": labels}, "template": template}
    metadata = {"name": f"kafka-bus-{pool}"}
    kube.create(
        {"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": metadata, "spec": spec}
    )


def offsets_by_component(product):
    sources = yaml.safe_load(product.run("init").stdout)["spec"]["storage"]["claims"]
    return {
        each["selector"]["matchLabels"]["app.kubernetes.io/component"]: each.get(
            "brokerIdOffset", 0
        )
        for each in sources
    }


@pytest.mark.parametrize(("brokers", "controllers"), [(100, 0), (0, 50)])
def test_bitnamis_offsets_are_each_pools_min_id(kube, product, brokers, controllers):
    create_bitnami_pool(kube, "broker", "broker", str(brokers), "broker")
    create_bitnami_pool(
        kube, "controller", "controller-eligible", str(controllers), "controller,broker"
    )
    assert offsets_by_component(product) == {"broker": brokers, "controller-eligible": controllers}


@pytest.mark.parametrize("roles", ["controller", None], ids=["in a variable", "in a ConfigMap"])
def test_bitnamis_controller_only_nodes_get_no_selector(kube, product, roles):
    create_bitnami_pool(kube, "broker", "broker", "0")
    create_bitnami_pool(kube, "controller", "controller-eligible", "100", roles)
    if not roles:
        data = {"server.properties": "# KRaft\nprocess.roles=controller\nlog.dir=/data"}
        metadata = {"name": "kafka-bus-controller-configuration"}
        kube.create({"kind": "ConfigMap", "metadata": metadata, "data": data})
    assert offsets_by_component(product) == {"broker": 0}


def test_a_min_id_that_cannot_be_read_is_the_charts_default_with_a_comment(kube, product):
    kube.create_claim("data-kafka-broker-0", "1Gi", bitnami("broker"))
    assert offsets_by_component(product) == {"broker": 100}
    assert "broker.minId" in product.run("init").stdout


def test_redpandas_node_pools_are_one_cluster(kube, product):
    kube.create_claim("datadir-bus-0", "1Gi", redpanda(name="bus"))
    kube.create_claim("datadir-bus-blue-0", "1Gi", redpanda("-blue", "bus"))
    assert offsets_by_component(product) == {"bus-statefulset": 0, "bus-blue-statefulset": 0}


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
    kube.create_claim("data-prod-brokers-0", "1Gi", strimzi("kafka", cluster="prod"))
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
    user = product.json("doctor", "--print-acls")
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
