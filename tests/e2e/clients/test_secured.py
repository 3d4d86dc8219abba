"""The controller on a cluster with TLS, SASL and an authorizer, and the example policies."""

import base64
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml

from harness.mirrors import SYNCS, write_syncs
from harness.owners import days, keep, leave_marker, leave_unread
from harness.policies import DAY_MS, GIB, KIND, MIB, Policy, about, limit, storage
from labkit.lab import ROOT
from labkit.pki import Authority
from labkit.security import PLAIN_USERS, unsecured_jwt
from labkit.wait import eventually

KAFKA = {"secured": True}
PASSWORD = PLAIN_USERS["alice"]


def documented_acls():
    """The table of docs/permissions.md, as (resource, operation)."""
    page = (ROOT / "docs/permissions.md").read_text()
    return re.findall(r"^\| (cluster|topic|group) \| (\w+) \|", page, re.MULTILINE)


def grant(kafka, user, without=()):
    for kind in ("cluster", "topic", "group"):
        operations = [o for k, o in documented_acls() if k == kind and (k, o) not in without]
        if operations:
            kafka.security.allow(user, kind, "*", *operations)


def ref(key, name="login"):
    return {"name": name, "key": key}


def listener(kafka, name, **sasl):
    protocol = name if name.startswith("SASL") else "SSL"
    spec = {"bootstrapServers": [kafka.security.bootstrap(name)], "securityProtocol": protocol}
    if protocol.endswith("SSL"):
        spec["tls"] = {"caSecretRef": ref("ca.crt")}
    if name == "MTLS":
        spec["tls"] |= {"certSecretRef": ref("user.crt"), "keySecretRef": ref("user.key")}
    return spec | ({"sasl": sasl} if sasl else {})


def with_password(kafka, mechanism="PLAIN", name="SASL_SSL"):
    login = {"usernameSecretRef": ref("user"), "passwordSecretRef": ref("password")}
    return listener(kafka, name, mechanism=mechanism, **login)


def credentials(kafka):
    alice = kafka.security.authority.issue("alice")
    return {
        "ca.crt": kafka.security.ca.read_text(),
        "user.crt": alice.cert.read_text(),
        "user.key": alice.key.read_text(),
        "user": "alice",
        "password": PASSWORD + "\n",
        "token": unsecured_jwt("alice") + "\n",
    }


@pytest.fixture
def token_url():
    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            login = base64.b64decode(self.headers["Authorization"].split()[1]).decode()
            known = login == f"alice:{PASSWORD}"
            answer = {"access_token": unsecured_jwt("alice")} if known else {"error": login}
            self.send_response(200 if known else 401)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/token"
        server.shutdown()


def test_k2_each_mechanism_follows_its_secret_and_shows_it_nowhere(
    kube, kafka, product, token_url, tmp_path
):
    oauth = {"tokenEndpointUrl": token_url, "clientId": "alice", "clientSecretRef": ref("password")}
    ways = {
        "tls": listener(kafka, "SSL"),
        "mtls": listener(kafka, "MTLS"),
        "plain": with_password(kafka),
        "scram256": with_password(kafka, "SCRAM-SHA-256", "SASL_PLAINTEXT"),
        "scram512": with_password(kafka, "SCRAM-SHA-512"),
        "oauth": listener(kafka, "SASL_SSL", mechanism="OAUTHBEARER", oauth=oauth),
        "token": listener(kafka, "SASL_SSL", mechanism="OAUTHBEARER", tokenSecretRef=ref("token")),
    }
    kafka.create_topics(list(ways))
    # A cut goes ahead only once the syncs are read, which the other of our two clients does.
    for name in ways:
        kafka.produce(name, 1, timestamp_ms=int(time.time() * 1000) - 3 * DAY_MS)
        write_syncs(kafka, name, 0)
    kafka.security.set_scram_user("alice", PASSWORD)
    grant(kafka, "alice")
    good = credentials(kafka)
    kube.apply_secret("login", good)
    flags = ["-n", kube.namespace, "--log-level", "debug"]
    controller = product.start("controller", *flags, listen=True)
    policies = {
        n: Policy(kube, kafka, n, kafka=way, topics=keep("2d", n)) for n, way in ways.items()
    }
    shown = []

    def expect(failing, limit_days=None):
        for name, policy in policies.items():
            if limit_days:
                policy.edit(topics=keep(f"{limit_days}d", name))
        for name, policy in policies.items():
            policy.wait("Ready", *(("False", "AccessDenied") if name in failing else ()))
        shown.extend([kube.list(KIND), controller.get("/metrics")])

    expect(failing=[])
    assert [days(kafka, name) for name in ways] == [2] * len(ways)

    stranger = Authority(tmp_path, "stranger")
    forged = stranger.issue("alice")
    bad = {
        "user.crt": forged.cert.read_text(),
        "user.key": forged.key.read_text(),
        "password": "not-the-password",
        "token": unsecured_jwt("alice", -3600),
    }
    kube.apply_secret("login", good | bad)
    expect(failing=set(ways) - {"tls"})
    kube.apply_secret("login", good | {"ca.crt": stranger.cert.read_text()})
    expect(failing=set(ways) - {"scram256"})
    renewed = credentials(kafka)
    kube.apply_secret("login", renewed)
    expect(failing=[], limit_days=3)
    assert [days(kafka, name) for name in ways] == [3] * len(ways)

    for name in ("mtls", "scram512", "token"):
        done = product.run("snapshot", "-f", "-", stdin=json.dumps(policies[name].get()))
        shown += [done.stdout, done.stderr]
    # The state has what `release` needs to log in.
    policies["scram512"].delete()
    shown += [kube.list("ConfigMap"), product.run("release", "--policy", "scram512").stdout]
    assert kafka.overrides("scram512") == {}
    everything = str([shown, controller.output(), kube.list("Event")])
    for values in (good, bad, renewed):
        key_line = values["user.key"].splitlines()[1]
        for secret in (values["password"].strip(), values["token"].strip(), key_line):
            assert secret not in everything
            assert base64.b64encode(secret.encode()).decode()[:-4] not in everything


def test_a_connection_that_cannot_work_says_why(kube, kafka, controller):
    kafka.create_topic("orders")
    kube.apply_secret("login", credentials(kafka))
    kube.new_namespace().apply_secret("theirs", {"ca.crt": kafka.security.ca.read_text()})
    plain = {"bootstrapServers": [kafka.bootstrap]}
    secure = listener(kafka, "SSL")
    cases = {
        "not trusted": listener(kafka, "WRONG_HOST"),
        '"theirs" not found': secure | {"tls": {"caSecretRef": ref("ca.crt", "theirs")}},
        'has no key "ca.pem"': secure | {"tls": {"caSecretRef": ref("ca.pem")}},
        "is not PEM": secure | {"tls": {"caSecretRef": ref("password")}},
    }
    for name in (
        "plugin.library.paths",
        "sasl.kerberos.kinit.cmd",
        "ssl.ca.location",
        "sasl.oauthbearer.token.location",
        "security.protocol",
    ):
        cases[f"{name} may not be set"] = plain | {"config": {name: "unused"}}
    policies = {
        words: Policy(kube, kafka, f"p{number}", kafka=way, topics=keep("2d"))
        for number, (words, way) in enumerate(cases.items())
    }
    for words, policy in policies.items():
        message = policy.wait("Ready", "False")["message"]
        assert words in message and PASSWORD not in message
    assert kafka.overrides("orders") == {}
    allowed = plain | {"config": {"client.id": "retention", "socket.timeout.ms": "20000"}}
    Policy(kube, kafka, kafka=allowed).wait()


@pytest.fixture
def as_alice(kube, kafka, controller):
    kube.apply_secret("login", credentials(kafka))
    return lambda **spec: Policy(kube, kafka, kafka=with_password(kafka), **spec)


def fill_and_read(kafka):
    """More than its share of a 40Mi disk, and all read."""
    kafka.create_topic("orders", config={"segment.bytes": 4 * MIB})
    kafka.produce_bytes("orders", 30 * MIB)
    kafka.commit("billing", "orders", kafka.watermarks("orders")[1])
    return storage(capacity="40Mi", thresholdPercent=50, whenFull="KeepUnread")


def test_trims_need_delete_and_the_documented_acls_suffice(kafka, as_alice):
    disk = fill_and_read(kafka)
    grant(kafka, "alice", without=[("topic", "Delete"), ("cluster", "AlterConfigs")])
    policy = as_alice(topics=keep("30d"), storage=disk, brokerDefaults={"cleanerBackoff": "30s"})
    assert "grant Delete" in policy.wait_topic("orders", "Held", "TrimDenied")["message"]
    assert (days(kafka, "orders"), kafka.watermarks("orders")[0]) == (30, 0)
    policy.wait("Ready", "False", "DefaultsFailed")
    assert "AlterConfigs on the Cluster" in policy.status()["brokerDefaults"][0]["message"]

    grant(kafka, "alice")
    policy.reconcile()
    eventually(lambda: kafka.watermarks("orders")[0] > 0)
    for condition in ("Ready", "DiskSafe", "RecordsSafe"):
        policy.wait(condition)
    assert kafka.cluster_defaults() == {"log.cleaner.backoff.ms": "30000"}


def test_a_topics_missing_acl_holds_only_that_topic(kafka, as_alice):
    kafka.create_topics(["orders", "unwritable", "unreadable"])
    grant(kafka, "alice")
    kafka.security.deny("alice", "topic", "unwritable", "AlterConfigs")
    kafka.security.deny("alice", "topic", "unreadable", "DescribeConfigs")
    policy = as_alice(topics=keep("2d"), storage=storage(capacity="1Gi"))
    for topic, acl in (("unwritable", "AlterConfigs"), ("unreadable", "DescribeConfigs")):
        assert f'{acl} on Topic "{topic}"' in policy.wait_topic(topic, "Failed")["message"]
        assert kafka.overrides(topic) == {}
    assert days(kafka, "orders") == 2
    policy.wait("DiskSafe", "False", "NotEnforced")


def test_without_read_a_transaction_marker_counts_as_unread(kafka, as_alice):
    kafka.create_topic("orders")
    leave_marker(kafka, "orders", "billing")
    grant(kafka, "alice", without=[("topic", "Read")])
    policy = as_alice(topics=keep("1s"))
    assert "grant Read on the topic" in policy.wait_topic("orders", "Held", "Unread")["message"]
    kafka.security.allow("alice", "topic", "*", "Read")
    policy.wait_topic("orders", "Applied")


def test_a_mirror_that_cannot_be_read_holds_the_cuts(kafka, as_alice):
    kafka.create_topic("orders")
    kafka.produce("orders", 1, timestamp_ms=int(time.time() * 1000) - 3 * DAY_MS)
    write_syncs(kafka, "orders", 0)
    grant(kafka, "alice", without=[("topic", "Read")])
    policy = as_alice(topics=keep("1d"))
    held = policy.wait_topic("orders", "Held", "GroupUnreadable")
    assert f'Read on Topic "{SYNCS}"' in held["message"]
    assert policy.condition("RecordsSafe")["status"] == "Unknown"
    kafka.security.allow("alice", "topic", SYNCS, "Read")
    policy.wait_topic("orders", "Applied")


def test_hidden_topics_make_neither_a_disk_nor_a_default_look_safe(kafka, as_alice):
    kafka.create_topics(["orders", "hidden"])
    kafka.produce_bytes("hidden", 20 * MIB)
    grant(kafka, "alice")
    kafka.security.deny("alice", "topic", "hidden", "Describe")
    policy = as_alice(storage=storage(capacity="100Mi"), brokerDefaults={"retention": "1d"})
    unknown = policy.wait("DiskSafe", "Unknown", "HiddenTopics")
    assert 'Describe on Topic "hidden"' in unknown["message"]
    assert 50 * MIB < limit(kafka, "orders") <= 60 * MIB
    assert policy.status()["brokerDefaults"][0]["reason"] == "TopicsUnknown"
    assert kafka.cluster_defaults() == {}


def test_a_hidden_group_holds_every_cut_but_no_raise(kafka, as_alice):
    kafka.create_topics(["orders", "raised"])
    leave_unread(kafka, "orders", "hidden", age_days=3)
    grant(kafka, "alice")
    kafka.security.deny("alice", "group", "hidden", "Describe", "Read")
    policy = as_alice(topics=keep("30d", "raised") + keep("1d"))
    held = policy.wait_topic("orders", "Held", "GroupUnreadable")
    assert 'Describe on Group "hidden"' in held["message"]
    assert (days(kafka, "orders"), days(kafka, "raised")) == (7, 30)
    assert policy.condition("RecordsSafe")["status"] == "Unknown"


def test_the_list_of_groups_counts_only_with_describe_on_all_of_them(kafka, as_alice):
    kafka.create_topic("orders")
    leave_unread(kafka, "orders", "billing", age_days=3)
    kafka.commit("billing", "orders", 10)
    grant(kafka, "alice", without=[("group", "Describe"), ("group", "Read")])
    kafka.security.allow("alice", "group", "billing", "Describe", "Read")
    kafka.security.deny("alice", "topic", "__consumer_offsets", "Describe")
    policy = as_alice(topics=keep("1d"))
    held = policy.wait_topic("orders", "Held", "GroupsUnknown")
    assert 'grant Describe on Group "*"' in held["message"]
    assert days(kafka, "orders") == 7
    kafka.security.allow("alice", "group", "*", "Describe")
    eventually(lambda: days(kafka, "orders") == 1)


def test_without_describe_on_the_cluster_even_still_sizes(kafka, as_alice):
    kafka.create_topics(["orders", "empty"])
    leave_unread(kafka, "orders", "hidden", age_days=3)
    grant(
        kafka, "alice", without=[("cluster", "Describe"), ("group", "Describe"), ("group", "Read")]
    )
    policy = as_alice(topics=keep("1d"), storage=storage(capacity="1000Mi", strategy="Even"))
    held = policy.wait_topic("orders", "Held", "GroupsUnknown")
    assert "Describe on the Cluster" in held["message"]
    assert (days(kafka, "orders"), days(kafka, "empty")) == (7, 1)
    assert limit(kafka, "empty") == about(400 * MIB)
    assert "Describe on" in policy.wait("DiskSafe", "Unknown", "SizesUnknown")["message"]
    assert policy.condition("RecordsSafe")["status"] == "Unknown"


def test_without_the_brokers_settings_the_disk_is_not_vouched_for(kafka, as_alice):
    kafka.create_topic("orders")
    grant(kafka, "alice", without=[("cluster", "DescribeConfigs"), ("cluster", "AlterConfigs")])
    policy = as_alice(storage=storage(capacity="1Gi"), brokerDefaults={"retention": "30d"})
    assert "DescribeConfigs" in policy.wait("DiskSafe", "Unknown", "SweepUnknown")["message"]
    assert "retention.bytes" in kafka.overrides("orders")
    (default,) = policy.status()["brokerDefaults"]
    assert default["state"] == "Failed" and "DescribeConfigs" in default["message"]


STRIMZI = {"strimzi.io/cluster": "my-cluster", "strimzi.io/name": "my-cluster-kafka"}
BITNAMI = {
    "app.kubernetes.io/instance": "kafka",
    "app.kubernetes.io/component": "controller-eligible",
}
REDPANDA = {"app.kubernetes.io/name": "redpanda", "app.kubernetes.io/instance": "redpanda"}
# The listener, broker 0's claim, and a smaller one that must not be taken for it.
EXAMPLES = {
    "strimzi": (
        "MTLS",
        ("data-0-my-cluster-brokers-0", STRIMZI),
        ("data-my-cluster-controllers-3", STRIMZI),
    ),
    "bitnami": (
        "SASL_PLAINTEXT",
        ("data-kafka-controller-0", BITNAMI),
        ("logs-kafka-controller-0", BITNAMI),
    ),
    "confluent": (
        None,
        ("data0-kafka-0", {"app": "kafka"}),
        ("data0-kraftcontroller-0", {"app": "kraftcontroller"}),
    ),
    "koperator": (
        None,
        ("kafka-0-storage-0-x7k29", {"kafka_cr": "kafka", "brokerId": "0"}),
        ("kafka-1-storage-0-bq4z0", {"kafka_cr": "kafka", "brokerId": "1"}),
    ),
    "redpanda": (
        "SSL",
        ("datadir-redpanda-0", REDPANDA),
        ("datadir-redpanda-10", REDPANDA),
    ),
    "managed": ("SASL_SSL",),
}


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.yaml")), ids=lambda p: p.stem)
def test_each_example_sizes_its_cluster(kube, kafka, product, path):
    name, *claims = EXAMPLES[path.stem]
    for (claim, labels), size in zip(claims, ("10Gi", "1Gi"), strict=False):
        kube.create_claim(claim, size, labels)
    *others, document = yaml.safe_load_all(path.read_text())
    connection = document["spec"]["kafka"]
    connection["bootstrapServers"] = [kafka.security.bootstrap(name) if name else kafka.bootstrap]
    user = connection.get("sasl", {}).get("username", "alice")
    values = credentials(kafka) | {"username": user, "client-passwords": PASSWORD}
    for section in ("tls", "sasl"):
        for field, reference in connection.get(section, {}).items():
            if field.endswith("SecretRef"):
                kube.apply_secret(reference["name"], values)
    if "sasl" in connection:
        kafka.security.set_scram_user(user, PASSWORD)
        grant(kafka, user)
    for acl in (acl for other in others for acl in other["spec"]["authorization"]["acls"]):
        kafka.security.allow(user, acl["resource"]["type"], "*", *acl["operations"])
    kafka.create_topic("orders", 4)
    public_ca = {"SSL_CERT_FILE": kafka.security.ca if path.stem == "managed" else None}
    product.start("controller", "-n", kube.namespace, env=public_ca)
    policy = Policy(kube, kafka, document["metadata"]["name"], **document["spec"])
    policy.wait("DiskSafe")
    assert limit(kafka, "orders") == about(2 * GIB)
    assert policy.status()["volumes"][0].get("claim") == (claims[0][0] if claims else None)
