"""Offsets on a secured cluster of two brokers."""

import pytest

from harness.front import OFFSET_COMMIT, Front
from harness.offsets import save_once, saved, start_sidecar
from harness.policies import Policy, metric
from labkit.wait import eventually

KAFKA = {"brokers": 2, "secured": True}
PASSWORD = "first-password"


@pytest.fixture(autouse=True)
def orders(kafka):
    kafka.create_topic("orders", replicas=2)
    kafka.produce("orders", 10)
    kafka.commit("billing", "orders", 7)
    kafka.security.set_scram_user("app", PASSWORD)


def test_it_names_missing_acls_and_picks_up_a_new_password(kube, kafka, product, workdir):
    save_once(product, kafka)
    kafka.delete_group("billing")
    secret = workdir / "password"
    secret.write_text("stale-password\n")
    sidecar = start_sidecar(
        *(product, kafka, "--bootstrap-servers", kafka.security.bootstrap("SASL_SSL")),
        *("--security-protocol=SASL_SSL", "--tls-ca-file", kafka.security.ca),
        *("--sasl-mechanism=SCRAM-SHA-512", "--sasl-username=app", "--sasl-password-file", secret),
    )
    sidecar.wait_log("cannot check or restore")
    secret.write_text(PASSWORD + "\n")
    for kind, name, operation in [
        ("Group", "billing", "Describe"),
        ("Topic", "orders", "Describe"),
        ("Group", "billing", "Read"),
        ("Topic", "orders", "Read"),
    ]:
        complaint = f'{operation} on {kind} "{name}"'
        eventually(lambda wanted=complaint: wanted in sidecar.get("/readyz")[1])
        kafka.security.allow("app", kind.lower(), name, operation)
    sidecar.wait_ready()
    assert kafka.committed("billing", "orders") == {0: 7}
    assert "-password" not in sidecar.output()


def test_offsets_are_not_called_safe_while_commits_are_refused(kube, kafka, controller):
    kafka.security.allow("app", "cluster", "", "Describe", "DescribeConfigs")
    kafka.security.allow("app", "topic", "*", "Read", "DescribeConfigs")
    kafka.security.allow("app", "group", "*", "Describe")
    kube.apply_secret("login", {"password": PASSWORD})
    sasl = {"mechanism": "SCRAM-SHA-512", "username": "app"}
    connection = {
        "bootstrapServers": kafka.security.bootstrap("SASL_PLAINTEXT").split(","),
        "securityProtocol": "SASL_PLAINTEXT",
        "sasl": sasl | {"passwordSecretRef": {"name": "login", "key": "password"}},
    }
    policy = Policy(kube, kafka, kafka=connection, topics=[{"match": ["*"]}])
    assert 'Read on Group "billing"' in policy.wait("OffsetsSafe", "False", "NotKept")["message"]
    eventually(lambda: metric(controller, "offset_extension_failures_total") >= 1)
    kafka.security.allow("app", "group", "billing", "Read")
    eventually(
        lambda: "retention-probe" in policy.wait("OffsetsSafe", "Unknown", "Verifying")["message"]
    )
    kafka.security.allow("app", "group", "kafka-retention-probe", "Read")
    policy.wait("OffsetsSafe", reason="Extended")


def test_the_coordinator_moves_during_a_restore(kube, kafka, product):
    save_once(product, kafka)
    kafka.delete_group("billing")
    first = kafka.coordinator("billing")
    with Front(kafka) as front:
        front.before[OFFSET_COMMIT] = kafka.brokers[first].stop
        sidecar = start_sidecar(product, front).wait_ready(120)
        kafka.disconnect()
        assert kafka.coordinator("billing") != first
        assert kafka.committed("billing", "orders") == saved(kube) == {0: 7}
        assert metric(sidecar, "sidecar_failures_total") >= 1
        sidecar.stop()
