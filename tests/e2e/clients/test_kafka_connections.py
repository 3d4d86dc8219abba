"""controller/kafka/ on a secured cluster: each way to log in, each ACL, and brokers that fail."""

import base64
import json
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from confluent_kafka import ElectionType
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import pkcs12

from harness.kafka_driver import LATEST, KafkaDriver
from labkit.pki import Authority
from labkit.ports import free_port
from labkit.security import PLAIN_USERS, unsecured_jwt
from labkit.wait import eventually

KAFKA = {
    "brokers": 2,
    "secured": True,
    "properties": {
        "auto.create.topics.enable": "true",
        "listener.name.sasl_plaintext.scram-sha-256.connections.max.reauth.ms": 1500,
    },
}
PASSWORD = PLAIN_USERS["alice"]
MECHANISMS = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]


@pytest.fixture(scope="module")
def kafka(module_kafka):
    """Shared by the whole file. Alice may see the topic "open", and not "hidden"."""
    module_kafka.create_topics(["open", "hidden"], replicas=2)
    module_kafka.security.set_scram_user("alice", PASSWORD)
    module_kafka.security.allow("alice", "topic", "open", "Describe", "DescribeConfigs")
    return module_kafka


def listener(kafka, name, **more):
    protocol = name if name.startswith("SASL") else "SSL"
    settings = {"bootstrap.servers": kafka.security.bootstrap(name), "security.protocol": protocol}
    if protocol.endswith("SSL"):
        settings["ssl.ca.pem"] = kafka.security.ca.read_text()
    settings |= {key.replace("_", "."): value for key, value in more.items()}
    return {key: value for key, value in settings.items() if value is not None}


def login(kafka, mechanism, name="SASL_SSL", user="alice", password=PASSWORD):
    credentials = {"sasl_username": user, "sasl_password": password}
    return listener(kafka, name, sasl_mechanism=mechanism, **credentials)


def assert_is_alice(client):
    assert list(client("metadata")[0]["topics"]) == ["open"]
    allowed, denied = client("topic_configs", ["open", "hidden"], keys=["retention.ms"])
    assert "retention.ms" in allowed
    assert denied == 'denied: missing ACL: DescribeConfigs on Topic "hidden"'


def assert_logs_in(settings, *files, env=None):
    with KafkaDriver(settings, *files, env=env) as client:
        assert_is_alice(client)
        return client.log()


def failure(settings):
    with KafkaDriver(settings) as client:
        error = client.attempt("metadata")["error"]
        reply = client.attempt("topic_configs", ["open"], keys=["retention.ms"])
        assert reply["results"][0].split(":")[0] == error.split(":")[0]
        return error


@pytest.mark.parametrize("mechanism", MECHANISMS)
@pytest.mark.parametrize("name", ["SASL_SSL", "SASL_PLAINTEXT"])
def test_passwords(kafka, name, mechanism):
    log = assert_logs_in(login(kafka, mechanism, name))
    assert PASSWORD not in log
    error = failure(login(kafka, mechanism, name, password="not-hers"))
    assert error.startswith("denied") and f"SASL {mechanism}: Authentication failed" in error
    assert "not-hers" not in error


def test_a_wrong_ca_or_host_name_is_refused(kafka, tmp_path):
    stranger = Authority(tmp_path, "stranger").cert.read_text()
    for settings in (listener(kafka, "SSL"), *(login(kafka, m) for m in MECHANISMS)):
        error = failure(settings | {"ssl.ca.pem": stranger})
        assert error.startswith("denied") and "certificate is not trusted" in error
    error = failure(listener(kafka, "WRONG_HOST"))
    assert error.startswith("denied") and "127.0.0.1" in error.partition("not trusted")[2]
    unchecked = listener(kafka, "WRONG_HOST", ssl_endpoint_identification_algorithm="none")
    with KafkaDriver(unchecked) as client:
        assert "flush.ms" in client("topic_configs", ["open"], keys=["flush.ms"])[0]


def test_the_system_store_counts_only_without_a_private_ca(kafka, tmp_path):
    settings = login(kafka, "PLAIN")
    del settings["ssl.ca.pem"]
    assert "not trusted" in failure(settings)
    system = {"SSL_CERT_FILE": str(kafka.security.ca)}
    assert_logs_in(settings, env=system)
    stranger = {"ssl.ca.location": Authority(tmp_path, "stranger").cert}
    with KafkaDriver(settings | stranger, env=system) as client:
        assert "not trusted" in client.attempt("metadata")["error"]


def test_client_certificates(kafka, tmp_path):
    alice = kafka.security.authority.issue("alice")
    pems = {"ssl_certificate_pem": alice.cert.read_text(), "ssl_key_pem": alice.key.read_text()}
    assert_logs_in(listener(kafka, "MTLS", **pems))

    locked = kafka.security.authority.issue("alice", password="sesame")
    files = listener(
        kafka, "MTLS", ssl_certificate_location=locked.cert, ssl_key_location=locked.key
    )
    assert_logs_in(files | {"ssl.key.password": "sesame"})
    assert "cannot use the client certificate or key" in failure(files)

    store = tmp_path / "alice.p12"
    key = serialization.load_pem_private_key(alice.key.read_bytes(), None)
    cert = x509.load_pem_x509_certificate(alice.cert.read_bytes())
    lock = serialization.BestAvailableEncryption(b"sesame")
    store.write_bytes(pkcs12.serialize_key_and_certificates(b"alice", key, cert, None, lock))
    assert_logs_in(
        listener(kafka, "MTLS", ssl_keystore_location=store, ssl_keystore_password="sesame")
    )

    forged = Authority(tmp_path, "stranger").issue("alice")
    for identity in ({}, {"ssl_certificate_location": forged.cert, "ssl_key_location": forged.key}):
        with KafkaDriver(listener(kafka, "MTLS", **identity)) as client:
            assert "client certificate" in client.attempt("metadata")["error"]


def test_a_java_properties_file(kafka, tmp_path):
    def inline(path):
        return " \\\n    ".join(path.read_text().splitlines())

    alice = kafka.security.authority.issue("alice")
    path = tmp_path / "client.properties"
    text = f"""\ufeff# for kafka-topics.sh
bootstrap.servers = {kafka.security.bootstrap("MTLS")}
security.protocol: SSL
ssl.truststore.type=PEM
ssl.truststore.certificates={inline(kafka.security.ca)}
ssl.keystore.type=PEM
ssl.keystore.certificate.chain={inline(alice.cert)}
ssl.keystore.key={inline(alice.key)}
"""
    path.write_text(text, newline="\r\n")
    assert_logs_in({}, path)


def test_the_wrong_protocol_is_named(kafka):
    def at(name, settings):
        return failure(settings | {"bootstrap.servers": kafka.security.bootstrap(name)})

    assert "must be SSL or SASL_SSL" in at("SSL", {})
    assert "need SASL" in at("SASL_PLAINTEXT", {})
    assert "TLS handshake failed" in at("SASL_PLAINTEXT", login(kafka, "PLAIN"))
    assert "does not use SASL" in at("SSL", login(kafka, "PLAIN"))


def test_a_token_file_is_reread(kafka, tmp_path):
    path = tmp_path / "token"
    settings = listener(kafka, "SASL_SSL", sasl_mechanism="OAUTHBEARER")
    with KafkaDriver(settings | {"sasl.oauthbearer.token.location": path}) as client:
        assert str(path) in client.attempt("metadata")["error"]
        expired = unsecured_jwt("alice", -60)
        path.write_text(expired)
        error = client.attempt("metadata")["error"]
        assert error.startswith("denied") and "invalid_token" in error and expired not in error
        path.write_text(unsecured_jwt("alice") + "\r\n")
        assert_is_alice(client)


@pytest.fixture
def token_endpoint(kafka):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.forms.append(self.rfile.read(int(self.headers["Content-Length"])))
            known = self.headers["Authorization"] == f"Basic {base64.b64encode(b'id:s3').decode()}"
            granted = {"access_token": unsecured_jwt("alice"), "expires_in": 3600}
            body = json.dumps(granted if known else {"error": "invalid_client"}).encode()
            self.send_response(200 if known else 401)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(kafka.security.authority.issue("login", ["127.0.0.1"]).bundle)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.forms = []
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def test_client_credentials(kafka, token_endpoint):
    settings = listener(kafka, "SASL_SSL", sasl_mechanism="OAUTHBEARER") | {
        "sasl.oauthbearer.token.endpoint.url": f"https://127.0.0.1:{token_endpoint.server_port}/t",
        "sasl.oauthbearer.client.id": "id",
        "sasl.oauthbearer.client.secret": "s3",
        "sasl.oauthbearer.scope": "a&b c",
        "sasl.oauthbearer.extensions": "logicalCluster=one, pool=two",
    }
    assert "OAuth token endpoint: its certificate is not trusted" in failure(settings)
    settings["https.ca.location"] = kafka.security.ca
    assert_logs_in(settings)
    assert token_endpoint.forms == [b"grant_type=client_credentials&scope=a%26b%20c"]
    error = failure(settings | {"sasl.oauthbearer.client.secret": "wrong"})
    assert error == "denied: OAuth token endpoint: HTTP 401 invalid_client"


def test_calls_outlast_a_session(kafka):
    with KafkaDriver(login(kafka, "SCRAM-SHA-256", "SASL_PLAINTEXT")) as client:
        assert_is_alice(client)
        for _ in range(4):
            # The pause is the subject here: sessions on this listener last 1.5 s.
            threading.Event().wait(0.8)
            # A write gets no second try, so it shows that the connection was fit to use.
            assert client("trim", [["open", 0, 0]]) == [
                'denied: missing ACL: Delete on Topic "open"'
            ]
            assert "AlterConfigs" in client("alter_topics", [["open", {"flush.ms": "1"}]])[0]


def test_each_missing_acl_is_named(kafka):
    security = kafka.security
    kafka.commit("billing", "open", 0)
    position = [["open", 0, 0, -1, ""]]
    keys = ["retention.ms", "log.retention.hours"]
    calls = [
        ("offsets", [["open", 0, LATEST]], "topic", "Describe"),
        ("topic_configs", ["open"], "topic", "DescribeConfigs"),
        ("alter_topics", [["open", {"flush.ms": "9"}]], "topic", "AlterConfigs"),
        ("trim", [["open", 0, 0]], "topic", "Delete"),
        ("positions", ["billing"], "group", "Describe"),
        ("commit", [["billing", position, 0]], "group", "Read"),
        ("commit", [["billing", position, 60_000]], "topic", "Read"),
        ("log_dirs", None, "cluster", "Describe"),
        ("broker_configs", None, "cluster", "DescribeConfigs"),
        ("alter_cluster", {"log.retention.ms": None}, "cluster", "AlterConfigs"),
    ]
    resources = {"topic": 'Topic "open"', "group": 'Group "billing"', "cluster": "the Cluster"}

    def errors(call, items):
        reply = client.attempt(call, items, keys=keys)
        return {error for error in [*reply["results"], reply["error"]] if isinstance(error, str)}

    with KafkaDriver(login(kafka, "PLAIN", user="bob", password=PLAIN_USERS["bob"])) as client:
        assert not client("metadata")[0]["describe"]
        assert errors("describe_groups", ["billing"]) == {
            'denied: missing ACL: Describe on Group "billing"'
        }
        for call, items, kind, operation in calls:
            assert errors(call, items) == {f"denied: missing ACL: {operation} on {resources[kind]}"}
            if (kind, operation) == ("topic", "Read"):
                assert errors("tails", [["open", 0, 0]]) == errors(call, items)
            security.allow("bob", kind, "billing" if kind == "group" else "open", operation)
            assert "missing ACL: Read on Topic" in str(errors(call, items)) or not errors(
                call, items
            )
        assert not any(errors(call, items) for call, items, _, _ in calls)
        [cluster] = client("metadata")
        assert cluster["describe"] and "hidden" not in cluster["topics"]
        assert all("hidden-0" in directory["sizes"] for [directory] in client("log_dirs"))


def test_asking_creates_no_topic(kafka):
    with KafkaDriver({"bootstrap.servers": kafka.bootstrap}) as client:
        client("metadata", ["typo"])
        client("offsets", [["typo", 0, LATEST]])
        client("topic_configs", ["typo"], keys=["retention.ms"])
    kafka.create_topic("later")
    assert "typo" not in kafka.topics()


def test_dead_and_silent_addresses(kafka):
    dead = f"127.0.0.1:{free_port()}"
    refused = f"failed: broker {dead}: cannot connect: Connection refused"
    assert failure({"bootstrap.servers": dead}) == refused
    with socket.create_server(("127.0.0.1", 0)) as server:
        silent = f"127.0.0.1:{server.getsockname()[1]}"
        hasty = {"bootstrap.servers": silent, "socket.connection.setup.timeout.ms": 1000}
        with KafkaDriver(hasty) as client:
            assert (
                client.attempt("metadata")["error"] == f"timeout: broker {silent}: no answer in 1 s"
            )
        # Were either call to wait for that address, it would take an hour.
        patient = {"socket.connection.setup.timeout.ms": 3_600_000}
        with KafkaDriver(patient | {"bootstrap.servers": f"{silent},{dead}"}) as client:
            assert client.attempt("metadata", cancel=True)["error"] == "cancelled: cancelled"
        everything = f"{silent},{dead},{kafka.bootstrap}"
        with KafkaDriver(patient | {"bootstrap.servers": everything}) as client:
            assert client("metadata")[0]["brokers"] == [0, 1]


def test_a_broker_that_freezes_stops_and_returns_fails_only_its_own_items(kafka):
    kafka.create_topic("split", assignment=[[0], [1]])
    groups = [f"g{index}" for index in range(6)]
    for group in groups:
        kafka.commit(group, "open", 1)
    ends = [["split", partition, LATEST] for partition in (0, 1)]
    saved = [[["open", 0, 1, -1, ""]]] * len(groups)
    settings = {"bootstrap.servers": kafka.bootstrap, "socket.timeout.ms": 3000}
    with KafkaDriver(settings) as client, KafkaDriver(settings) as writer:
        assert client("offsets", ends) == [[0, -1]] * 2
        assert client("positions", groups) == writer("positions", groups) == saved
        # With a connection to each broker, it asks the first for a topic's settings.
        assert len(client("broker_configs", keys=["log.retention.bytes"])) == 2

        kafka.brokers[0].freeze()
        try:
            reply = client.attempt("topic_configs", ["split"], keys=["flush.ms"], cancel=True)
            assert reply["error"] == "cancelled: cancelled"
            frozen, alive = client("offsets", ends)
            assert isinstance(frozen, str) and alive == [0, -1]
            assert "flush.ms" in client("topic_configs", ["split"], keys=["flush.ms"])[0]
        finally:
            kafka.brokers[0].thaw()

        eventually(lambda: len(kafka.describe_topic("open").partitions[0].isr) == 2)
        kafka.brokers[0].stop()
        eventually(lambda: client("metadata")[0]["brokers"] == [1])
        assert client("offsets", ends) == ["failed: the partition has no leader", [0, -1]]
        assert len(client("log_dirs")) == 1
        eventually(lambda: client("positions", groups) == saved)

        # The writer still takes the stopped broker for the coordinator of some groups.
        commits = [[group, [["open", 0, 2, -1, ""]], 0] for group in groups]
        outcomes = writer("commit", commits)
        assert any(outcomes)
        for group, error in zip(groups, outcomes, strict=True):
            assert kafka.committed(group, "open") == {0: 1 if error else 2}
        assert writer("commit", commits) == [None] * len(groups)

        # Now the coordinators move back, away from a broker that stays up.
        kafka.brokers[0].start()

        def moved_back():
            kafka.admin.elect_leaders(ElectionType.PREFERRED).result(60)
            return {kafka.coordinator(group) for group in groups} == {0, 1}

        eventually(moved_back)
        eventually(lambda: all(kafka.committed(group, "open") == {0: 2} for group in groups))
        eventually(lambda: client("positions", groups) == [rows for _, rows, _ in commits])
        reply = writer.attempt("commit", commits)
        assert set(reply["results"]) == {None, "failed: Broker: Not coordinator"}
        assert reply["writes"] == len(groups)
        eventually(lambda: writer("commit", commits) == [None] * len(groups))
