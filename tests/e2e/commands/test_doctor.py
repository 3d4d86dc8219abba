"""`doctor`, on a cluster with an authorizer."""

import json
import shlex
import subprocess

import pytest
import yaml
from confluent_kafka.admin import (
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)

from harness.accounts import CONFIG_MAPS, POLICIES, create_account
from harness.policies import (
    CLAIM_LABELS,
    DAY_MS,
    MIB,
    Policy,
    create_claims,
    manifest,
    metric,
    storage,
)
from labkit.ports import free_port
from labkit.security import PLAIN_USERS
from labkit.wait import eventually

KAFKA = {"secured": True}
RULES = [{"match": ["orders.*", "payments"], "retention": "1d"}]


@pytest.fixture
def spec(kube, kafka):
    kube.apply_secret("alice", {"password": PLAIN_USERS["alice"]})
    password = {"name": "alice", "key": "password"}
    connection = {
        "bootstrapServers": [kafka.security.bootstrap("SASL_PLAINTEXT")],
        "securityProtocol": "SASL_PLAINTEXT",
        "sasl": {"mechanism": "PLAIN", "username": "alice", "passwordSecretRef": password},
    }
    return {"kafka": connection, "storage": storage(whenFull="KeepUnread"), "topics": RULES}


@pytest.fixture
def doctor(kafka, product):
    def run(spec, *flags, **options):
        policy = manifest(kafka)
        policy["spec"] |= spec
        return product.run("doctor", "-f", "-", *flags, stdin=json.dumps(policy), **options)

    return run


def findings(done, verdict="Failed"):
    checks = json.loads(done.stdout)["checks"]
    assert all("fix" in check for check in checks if check["verdict"] == "Failed")
    assert done.returncode == (3 if any(check["verdict"] == "Failed" for check in checks) else 0)
    return [check["message"] for check in checks if check["verdict"] == verdict]


def grants_of(kafka_user):
    """Each is a type, a name, an operation, and whether the name is a prefix."""
    return {
        (resource["type"], resource.get("name", ""), op, resource.get("patternType") == "prefix")
        for rule in kafka_user["spec"]["authorization"]["acls"]
        for resource in [rule["resource"]]
        for op in rule["operations"]
    }


def stored_grants(kafka):
    anything = AclBindingFilter(
        ResourceType.ANY,
        None,
        ResourcePatternType.ANY,
        "User:alice",
        None,
        AclOperation.ANY,
        AclPermissionType.ALLOW,
    )
    return {
        (
            acl.restype.name.lower().replace("broker", "cluster"),
            acl.name.replace("kafka-cluster", ""),
            acl.operation.name.title().replace("_", ""),
            acl.resource_pattern_type == ResourcePatternType.PREFIXED,
        )
        for acl in kafka.admin.describe_acls(anything).result(60)
    }


def test_the_printed_acls_are_enough_for_the_controller(kube, kafka, controller, spec, doctor):
    create_claims(kube, "40Mi")
    kafka.create_topics(["orders.eu", "payments", "other"])
    count = kafka.produce_bytes("orders.eu", 38 * MIB)  # more than a segment over its share
    kafka.commit("billing", "orders.eu", count - 10)
    assert "no Describe on the cluster" in doctor(spec, check=False).stdout

    script = doctor(spec, "--print-acls").stdout
    commands = [shlex.split(line, True) for line in script.replace("\\\n", "").splitlines()]
    tools = [
        subprocess.Popen(["kafka-acls", "--bootstrap-server", kafka.bootstrap, *command[5:]])
        for command in filter(None, commands)
    ]
    assert [tool.wait(180) for tool in tools] == [0] * 6
    eventually(lambda: findings(doctor(spec, "-o", "json", check=False)) == [])
    assert kafka.overrides("orders.eu") == {}

    stored = stored_grants(kafka)
    assert stored == grants_of(yaml.safe_load(doctor(spec, "--print-acls", "-o", "yaml").stdout))
    assert {name for _, name, op, _ in stored if op == "Delete"} == {"orders.", "payments"}

    kafka.commit("billing", "orders.eu", count - 10)  # it may have expired meanwhile
    policy = Policy(kube, kafka, **spec)
    policy.wait()
    assert kafka.config("payments")["retention.ms"] == str(DAY_MS)
    eventually(lambda: kafka.watermarks("orders.eu")[0] > 0)
    eventually(lambda: metric(controller, "offset_extensions_total") >= 1)
    assert metric(controller, "offset_extension_failures_total") == 0
    for safe in "DiskSafe", "RecordsSafe":
        assert policy.condition(safe)["status"] != "Unknown"
    assert "ACL" not in json.dumps(policy.reconcile()) + controller.output()


def test_each_missing_acl_is_named(kube, kafka, spec, doctor):
    create_claims(kube, "1Gi")
    kafka.create_topics(["orders.eu", "payments", "other"])
    kafka.commit("billing", "payments", 0)
    kafka_user = json.loads(doctor(spec, "--print-acls", "-o", "json").stdout)
    for rule in kafka_user["spec"]["authorization"]["acls"]:
        resource = rule["resource"]
        kafka.security.allow(
            "alice",
            resource["type"],
            resource.get("name", ""),
            *rule["operations"],
            prefixed=resource.get("patternType") == "prefix",
        )
    kafka.security.deny("alice", "cluster", "", "DescribeConfigs")
    kafka.security.deny("alice", "topic", "payments", "AlterConfigs", "Read")
    kafka.security.deny("alice", "topic", "orders.eu", "Delete", "DescribeConfigs")
    kafka.security.deny("alice", "topic", "other", "Describe")
    kafka.security.deny("alice", "group", "billing", "Read")
    kafka.security.deny("alice", "group", "kafka-retention-probe-", "Describe", prefixed=True)
    reads = ["DescribeConfigs on the cluster", "Describe on topic other"]
    reads += ["DescribeConfigs on topic orders.eu", "Describe on group *"]
    writes = ["AlterConfigs on topic payments", "Delete on topic orders.eu"]
    writes += ["Read on topic payments", "Read on group billing"]

    def missing(done, verdict):
        return [text[3:].partition(",")[0] for text in findings(done, verdict) if "needed" in text]

    on_groups_last = reads[:-1] + writes[:-1] + [reads[-1], writes[-1]]
    assert missing(doctor(spec, "-o", "json", check=False), "Failed") == on_groups_last
    trial = doctor(spec | {"dryRun": True}, "-o", "json", check=False)
    assert (missing(trial, "Failed"), missing(trial, "Warning")) == (reads, writes)
    printed = doctor(spec | {"dryRun": True}, "--print-acls", "-o", "json").stdout
    grants = grants_of(json.loads(printed))
    assert {grant[1:3] for grant in grants if "Describe" not in grant[2]} == {
        ("mm2-offset-syncs", "Read")
    }


def test_each_missing_rbac_rule_is_named(kube, kafka, spec, doctor, proxy):
    create_claims(kube, "1Gi")
    rights = {POLICIES: ["get", "list", "watch"], CONFIG_MAPS: ["get", "list", "create"]}
    account = create_account(kube, "operator", rights)
    flags = ["-o", "json", "--service-account", f"{kube.namespace}:operator"]
    asked_about = doctor(spec, *flags, check=False, env=proxy.env)
    for done in asked_about, doctor(spec, "-o", "json", check=False, env=account):
        failed = "\n".join(findings(done))
        for rule in "update configmaps", "get secrets alice", "list persistentvolumeclaims":
            assert f"may not {rule}" in failed
        assert " kafkaretentionpolicies\n" not in failed
        assert PLAIN_USERS["alice"] not in done.stdout + done.stderr
    assert {write.path.endswith("reviews") for write in proxy.writes()} == {True}


def test_claims_and_connections_get_their_fix(kube, kafka, spec, doctor):
    as_admin = {"storage": storage()}
    failed = findings(doctor(as_admin, "-o", "json", check=False))
    assert ["no selector matches a claim" in text for text in failed] == [True]
    kube.create_claim("data-kafka-7", "1Gi", CLAIM_LABELS)
    screen = " ".join(doctor(as_admin).stdout.split())
    assert "broker 0 has no bound claim" in screen
    assert "brokerIdOffset" in screen
    assert "claim data-kafka-7 belongs to no broker" in screen
    create_claims(kube, "2Gi")
    kube.create_claim("logs-kafka-0", "1Gi", CLAIM_LABELS)
    screen = " ".join(doctor(as_admin).stdout.split())
    assert "broker 0 has 2Gi on data-kafka-0" in screen
    assert "as a budget on a disk of" in screen
    assert "claim logs-kafka-0 belongs to no log directory" in screen

    kube.apply_secret("alice", {"password": "wrong"})
    assert "check the credentials" in doctor(spec, check=False).stdout
    closed = ["--bootstrap-servers", f"127.0.0.1:{free_port()}", "--timeout", "1s"]
    assert "cannot connect" in doctor(as_admin, *closed, check=False).stdout
