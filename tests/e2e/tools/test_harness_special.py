"""The lab's options for Kafka, all in one cluster."""

import psutil
import pytest
from confluent_kafka import KafkaException, Producer

from labkit.process import recorded_processes
from labkit.security import PLAIN_USERS, unsecured_jwt
from labkit.wait import eventually

KAFKA = {"brokers": 2, "log_dirs": 2, "secured": True, "tiered": True}


def visible_topics(kafka, listener, protocol, timeout=30, **config):
    settings = kafka.client_config(
        bootstrap_servers=kafka.security.bootstrap(listener),
        security_protocol=protocol,
        ssl_ca_location=str(kafka.security.ca),
        **config,
    )
    client = Producer(settings)
    client.poll(0)  # runs the OAuth callback
    return set(client.list_topics(timeout=timeout).topics)


def test_each_listener_knows_its_user_and_applies_acls(kafka):
    security = kafka.security
    kafka.create_topics(["open", "hidden"])
    security.set_scram_user("alice", PLAIN_USERS["alice"])
    security.allow("alice", "topic", "open", "DescribeConfigs", "Describe")
    security.allow("alice", "cluster", "", "Describe")

    login = {"sasl_username": "alice", "sasl_password": PLAIN_USERS["alice"]}
    logins = [login | {"sasl_mechanism": m} for m in ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")]
    token = (unsecured_jwt("alice"), 4e9)
    logins.append({"sasl_mechanism": "OAUTHBEARER", "oauth_cb": lambda _: token})
    for listener in ("SASL_PLAINTEXT", "SASL_SSL"):
        for login in logins:
            assert visible_topics(kafka, listener, listener, **login) == {"open"}

    alice = security.authority.issue("alice")
    identity = {"ssl_certificate_location": str(alice.cert), "ssl_key_location": str(alice.key)}
    assert visible_topics(kafka, "MTLS", "SSL", **identity) == {"open"}
    assert visible_topics(kafka, "SSL", "SSL") >= {"open", "hidden"}
    security.revoke("alice")
    assert visible_topics(kafka, "MTLS", "SSL", **identity) == set()

    with pytest.raises(KafkaException):
        visible_topics(kafka, "WRONG_HOST", "SSL", timeout=0.5)
    assert visible_topics(kafka, "WRONG_HOST", "SSL", ssl_endpoint_identification_algorithm="none")


def test_a_tiered_topic_moves_to_remote_storage(kafka):
    config = {"remote.storage.enable": "true", "segment.bytes": 1 << 20, "local.retention.bytes": 1}
    kafka.create_topic("archive", assignment=[[0]], config=config)
    count = kafka.produce_bytes("archive", 4 << 20)
    eventually(lambda: kafka.brokers[0].disk_bytes(topic="archive") < 2 << 20)
    assert list(kafka.remote_dir.rglob("*.log"))
    assert kafka.watermarks("archive") == (0, count)


def test_servers_listen_on_loopback_only(lab, kube, kafka):
    servers = [psutil.Process(pid) for pid in recorded_processes(lab.directory)]
    assert len(servers) >= 6
    addresses = {socket.laddr.ip for server in servers for socket in server.net_connections()}
    assert addresses == {"127.0.0.1"}


def test_the_cluster_outlives_its_first_broker(kafka):
    kafka.brokers[0].stop()
    kafka.wait_for_brokers(1)
    kafka.create_topic("orders", assignment=[[1], [1]])
    kafka.produce_bytes("orders", 1 << 20)
    sizes = [kafka.brokers[1].disk_bytes(log_dir, "orders") for log_dir in (0, 1)]
    assert min(sizes) < 1 << 20 < max(sizes)
