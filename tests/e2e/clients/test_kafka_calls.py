"""Each call of controller/kafka/ against a real broker."""

import base64
import time
from pathlib import Path

import pytest
from confluent_kafka import Producer

from harness import streams
from harness.kafka_driver import EARLIEST, LATEST, KafkaDriver
from harness.policies import DAY_MS
from labkit.wait import eventually


@pytest.fixture
def client(kafka):
    with KafkaDriver({"bootstrap.servers": kafka.bootstrap}) as driver:
        yield driver


def test_metadata(kafka, client):
    kafka.create_topic("orders", partitions=3)
    kafka.commit("billing", "orders", 0)
    [cluster] = client("metadata")
    assert (cluster["id"], cluster["brokers"], cluster["describe"]) == (kafka.cluster_id, [0], True)
    orders = cluster["topics"]["orders"]
    assert orders["partitions"] == [[0, [0]]] * 3
    expected_id = base64.b64decode(f"{kafka.describe_topic('orders').topic_id}==")
    assert orders["id"] == base64.urlsafe_b64encode(expected_id).decode().rstrip("=")
    assert not orders["internal"]
    assert cluster["topics"]["__consumer_offsets"]["internal"]

    assert client("metadata", [])[0]["topics"] == {}
    named = client("metadata", ["orders", "typo"])[0]["topics"]
    assert named["orders"] == orders
    assert named["typo"]["error"].startswith("not found")


def test_topic_configs_tell_overrides_from_what_is_inherited(kafka, client):
    overrides = {"retention.ms": 5000, "segment.ms": 6000, "retention.bytes": 7000}
    kafka.create_topic("set", config=overrides)
    inherited = kafka.config(kafka.create_topic("plain"))
    keys = [*overrides, "no.such.key"]
    own, plain, typo = client("topic_configs", ["set", "plain", "typo"], keys=keys)
    assert own == {k: [str(v), "topic", None, False] for k, v in overrides.items()}
    assert plain == {k: [inherited[k], "default", None, False] for k in overrides}
    assert typo.startswith("not found")


def test_one_bad_change_fails_alone_and_other_keys_stay(kafka, client):
    kafka.create_topics(["a", "b", "c"], config={"flush.ms": 9, "segment.ms": 60000})
    change = {"retention.ms": "1234", "segment.ms": None}
    bad = {"retention.ms": "soon", "retention.bytes": "5"}
    a, b, typo, empty = client(
        "alter_topics", [["a", change], ["b", bad], ["typo", change], ["", change]]
    )
    assert a is None
    assert b.startswith("invalid") and "retention.ms" in b
    assert typo.startswith("not found")
    assert empty.startswith("invalid")
    eventually(lambda: kafka.overrides("a") == {"flush.ms": "9", "retention.ms": "1234"})
    assert kafka.overrides("b") == kafka.overrides("c")


def test_more_changed_keys_than_one_request_may_hold(kafka, client):
    # Topics that do not exist cost the broker nothing, and still fill batches.
    names = [f"t{index}" for index in range(2600)]
    kafka.create_topics(names[::500])
    change = dict.fromkeys(("retention.ms", "retention.bytes", "segment.ms", "flush.ms"), "2000000")
    reply = client.attempt("alter_topics", [[name, change] for name in names])
    assert [n for n, error in zip(names, reply["results"], strict=True) if not error] == names[
        ::500
    ]
    assert 1 < reply["writes"] < 20
    eventually(lambda: all(kafka.overrides(name) == change for name in names[::500]))


def test_broker_configs_and_cluster_defaults(kafka, client):
    keys = ["offsets.retention.minutes", "log.retention.ms"]
    assert client("broker_configs", keys=keys) == [{keys[0]: ["1", "static", "1", True]}]
    assert client("cluster_configs", keys=keys) == [{}]

    kafka.create_topic("orders", config={"retention.ms": 5})
    client("alter_cluster", {"log.retention.ms": "777000"})
    eventually(lambda: kafka.cluster_defaults() == {"log.retention.ms": "777000"})
    assert client("cluster_configs", keys=keys)[0][keys[1]][:2] == ["777000", "cluster"]
    [orders] = client("topic_configs", ["orders"], keys=["retention.ms"])
    assert orders["retention.ms"][:2] == ["5", "topic"]

    refused = client.attempt("alter_cluster", {keys[0]: "5"})["error"]
    assert refused.startswith("invalid") and keys[0] in refused
    client("alter_cluster", {"log.retention.ms": None})
    eventually(lambda: kafka.cluster_defaults() == {})


def test_offsets_by_time_and_trimming(kafka, client):
    kafka.create_topic("orders", partitions=2)
    now = int(time.time() * 1000)
    kafka.produce("orders", 4, timestamp_ms=[now, now + 10, now + 20, now + 30])
    assert client("trim", [["orders", 0, 1]]) == [1]
    assert kafka.watermarks("orders") == (1, 4)

    times = [EARLIEST, LATEST, now + 11, now + 30, now + 31, now + 11]
    assert client("offsets", [["orders", 0, at] for at in times] + [["orders", 1, LATEST]]) == [
        [1, -1],
        [4, -1],
        [2, now + 20],
        [3, now + 30],
        [-1, -1],
        [2, now + 20],
        [0, -1],
    ]
    unknown = client("offsets", [["orders", 2, LATEST], ["typo", 0, LATEST]])
    assert all(error.startswith("not found") for error in unknown)
    refused = client("trim", [["orders", 0, -1], ["orders", 0, 5]])
    assert all(error.startswith("invalid") for error in refused)
    assert kafka.watermarks("orders") == (1, 4)


def test_a_transaction_marker_is_not_a_record(kafka, client):
    kafka.create_topic("orders", partitions=3)
    producer = Producer(kafka.client_config(transactional_id="r8", compression_type="zstd"))
    producer.init_transactions(60)
    producer.list_topics("orders", 60)
    producer.begin_transaction()
    for partition in range(3):
        producer.produce("orders", b"x", partition=partition)
    producer.commit_transaction(60)
    eventually(lambda: all(kafka.watermarks("orders", p) == (0, 2) for p in range(3)))
    kafka.produce("orders", partition=1)
    kafka.produce("orders", partition=2, size=200_000)

    tails = [[0, 0], [0, 1], [0, 2], [1, 1], [2, 1], [2, 2], [2, 3], [0, 3]]
    *answers, past_the_end = client("tails", [["orders", *tail] for tail in tails])
    assert answers == [True, False, False, True, True, True, False]
    assert past_the_end.startswith("invalid")
    assert kafka.groups() == []


def test_log_dirs_match_the_files(kafka, client):
    kafka.create_topic("orders", partitions=2)
    kafka.produce("orders", 50, partition=1)
    [[directory]] = client("log_dirs")
    on_disk = sum(f.stat().st_size for f in Path(directory["path"]).glob("orders-1/*.log"))
    assert directory["sizes"]["orders-1"] == on_disk > 5000
    assert directory["sizes"]["orders-0"] == 0
    assert 0 < directory["usable"] <= directory["total"]


@pytest.mark.kafka_since(4, 0)
def test_groups_with_members_refuse_commits(kafka, client):
    kafka.create_topic("orders")
    kafka.commit("assigned", "orders", 0)
    members = [
        kafka.consumer("old", ["orders"]),
        kafka.consumer("new", ["orders"], group_protocol="consumer"),
    ]
    for member in members:
        eventually(lambda member=member: not member.poll(0.05) and member.assignment())
    listed = [
        ["assigned", "classic", "", "Empty"],
        ["new", "consumer", "consumer", "Stable"],
        ["old", "classic", "consumer", "Stable"],
    ]
    eventually(lambda: client("list_groups") == listed)
    assert client("describe_groups", ["assigned", "new", "old", "typo"]) == [
        ["classic", 0],
        ["consumer", 1],
        ["classic", 1],
        None,
    ]
    position = [["orders", 0, 0, -1, ""]]
    commits = [[group, position, keep] for group in ("old", "new") for keep in (0, DAY_MS)]
    assert client("commit", commits) == ["conflict: the group has members"] * 4
    assert client("positions", ["old", "new", "typo"]) == [[], [], []]
    assert kafka.groups() == ["assigned", "new", "old"]


def test_commits_keep_epoch_and_metadata(kafka, client):
    kafka.create_topic("orders", partitions=2)
    kafka.commit("theirs", "orders", {1: 7}, metadata="é\0")  # as Python's client ends it
    name = 'a/b "c"\n名'
    rows = [["orders", 1, 2**53 + 1, 0, "note"], ["typo", 0, 1, -1, ""], ["orders", 0, 3, -1, ""]]
    first, typo, last = client("commit", [[name, rows, 0]])
    assert (first, last) == (None, None)
    assert typo.startswith("not found")
    stored = kafka.positions(name, "orders")[1]
    assert (stored.offset, stored.leader_epoch, stored.metadata) == (2**53 + 1, 0, "note")
    assert client("positions", [name, "theirs"]) == [
        [rows[2], rows[0]],
        [["orders", 1, 7, -1, r"é\xc0\x80"]],
    ]


def test_a_commit_with_a_retention_time_expires_by_it(kafka, client):
    kafka.create_topic("orders", partitions=2)
    eventually(lambda: client("positions", ["g"]) == [[]])
    brief, lasting = [["orders", 0, 5, -1, ""]], [["orders", 1, 6, -1, "kept"]]
    assert client("commit", [["g", lasting, DAY_MS], ["g", brief, 1]]) == [None, None]
    # Sooner than the broker's own minute.
    eventually(lambda: kafka.committed("g", "orders") == {1: 6}, timeout=45)
    assert kafka.positions("g", "orders")[1].metadata == "kept"
    assert client("commit", [["g", lasting, 2**63 - 1]])[0].startswith("invalid")
    assert kafka.committed("g", "orders") == {1: 6}


def test_many_groups_take_few_requests(kafka, client):
    kafka.create_topic("orders")
    kafka.commit("g0", "orders", 0)
    names = [f"g{index}" for index in range(500)]
    commits = [[name, [["orders", 0, i, -1, ""]], 0] for i, name in enumerate(names[:20])]
    assert client("commit", commits) == [None] * 20
    reply = client.attempt("positions", names)
    assert reply["results"] == [rows for _, rows, _ in commits] + [[]] * 480
    assert reply["reads"] <= 6


@pytest.mark.kafka_since(4, 2)
def test_share_groups(kafka, client):
    kafka.create_topic("jobs")
    kafka.produce("jobs", 3)
    kafka.commit("plain", "jobs", 1)
    reset = ["--reset-offsets", "--group=queue", "--topic=jobs", "--to-latest", "--execute"]
    kafka.cli("kafka-share-groups", *reset)
    try:
        assert ["queue", "share", "share", "Empty"] in client("list_groups")
        assert client("describe_groups", ["queue"]) == [["share", 0]]
        [[start]] = client("positions", ["queue"], share=True)
        assert start[:3] == ["jobs", 0, 3]
    finally:
        kafka.delete_group("queue")


@pytest.mark.kafka_since(4, 2)
def test_streams_groups(kafka, client):
    kafka.create_topic("orders")
    kafka.commit("plain", "orders", 0)
    # Kafka's next check for expired offsets would delete a group with no member and no offset.
    kafka.produce("orders", 1)
    kafka.commit("app", "orders", 1)
    streams.join(kafka, "app", "orders")
    assert client("describe_groups", ["app"]) == [["streams", 1]]
    position = [["orders", 0, 0, -1, ""]]
    assert client("commit", [["app", position, DAY_MS]]) == ["conflict: the group has members"]
    streams.leave(kafka, "app")
    try:
        assert ["app", "streams", "streams", "Empty"] in client("list_groups")
        assert client("describe_groups", ["app"]) == [["streams", 0]]
        assert client("commit", [["app", position, DAY_MS]]) == [None]
        assert kafka.committed("app", "orders") == {0: 0}
    finally:
        kafka.delete_group("app")


def test_the_write_hook_stops_every_write(kafka, client):
    kafka.create_topic("orders")
    kafka.produce("orders", 3)
    kafka.commit("g", "orders", 1)
    position = [["orders", 0, 2, -1, ""]]
    for call, items in {
        "alter_topics": [["orders", {"retention.ms": "1"}]],
        "alter_cluster": {"log.retention.ms": "1"},
        "trim": [["orders", 0, 2]],
        "commit": [["g", position, 0], ["g", position, DAY_MS]],
    }.items():
        reply = client.attempt(call, items, refuse=True)
        assert set(reply["results"] or [reply["error"]]) == {"conflict: not the leader"}
        assert reply["writes"] == 0
    assert kafka.overrides("orders") == kafka.cluster_defaults() == {}
    assert kafka.watermarks("orders") == (0, 3)
    assert kafka.committed("g", "orders") == {0: 1}
