"""What the sidecar saves and restores. Deleting a group leaves the broker as an expiry does."""

import json

import pytest

from harness.offsets import (
    LEDGER,
    commits_written,
    events,
    ledger,
    offsets_of,
    save_once,
    saved,
    start_sidecar,
)
from harness.policies import metric
from labkit.kafka_wire import Position
from labkit.wait import consistently, eventually

ODD_GROUPS = [
    "with space",
    "with-space",
    "With Space",
    "a/b/../c",
    'quo"te\\',
    "com,ma",
    "two\nlines",
    "группа-消费者",
    "%2F?x=1#",
    "\x1b[31m",
    "x" * 255,
    "x" * 254 + "y",
]


@pytest.fixture
def orders(kafka):
    kafka.create_topic("orders", partitions=2)
    kafka.produce("orders", 1000, size=1)
    kafka.commit("billing", "orders", 500)


def outcomes(sidecar, outcome):
    return metric(sidecar, "sidecar_positions_total", outcome=outcome)


def join(kafka, group, topic):
    consumer = kafka.consumer(group, [topic])
    eventually(lambda: (consumer.poll(0.1), consumer.assignment())[1])
    return consumer


def test_restores_before_the_gate_opens_with_epoch_and_metadata(kube, kafka, product, orders):
    kafka.commit("billing", "orders", 500, 'é "x"\0', leader_epoch=0)
    kafka.commit("billing", "orders", {1: 0})
    save_once(product, kafka)
    table = kube.kubectl("get", "kol").stdout.split()
    assert table[:6] == ["NAME", "GROUP", "PARTITIONS", "SAVED", "BY", "AGE"]
    assert table[7:9] == ["billing", "2"]
    kafka.delete_group("billing")

    sidecar = start_sidecar(product, kafka).wait_ready()
    expected = {0: Position(500, 0, 'é "x"\0'), 1: Position(0, None, "")}
    assert kafka.positions("billing", "orders") == expected
    assert sidecar.wait_log("restored positions")["partitions"] == 2
    assert outcomes(sidecar, "restored") == 2
    assert "orders/0 at 500" in eventually(lambda: events(kube, "OffsetsRestored"))[0]


def test_o2_a_group_with_members_opens_the_gate_at_once(kube, kafka, proxy, product, orders):
    save_once(product, kafka)
    join(kafka, "billing", "orders")
    written = eventually(lambda: commits_written(kafka))
    proxy.hang(times=None)
    sidecar = start_sidecar(product, kafka, env=proxy.env).wait_ready()
    proxy.heal()
    proxy.cut()
    sidecar.stop()
    assert commits_written(kafka) == written  # no commit, and no rebalance
    assert not [write for write in proxy.writes() if "ledgers" in write.path]


@pytest.mark.parametrize("held", [900, 100])
def test_o3_the_brokers_position_wins(kube, kafka, product, orders, held):
    save_once(product, kafka)
    kafka.commit("billing", "orders", held)
    written = commits_written(kafka)
    start_sidecar(product, kafka).wait_ready()
    eventually(lambda: saved(kube) == {0: held})
    assert commits_written(kafka) == written


def test_only_the_missing_partitions_are_filled_in(kube, kafka, product, orders):
    kafka.commit("billing", "orders", {1: 0})
    save_once(product, kafka)
    kafka.delete_group("billing")
    kafka.commit("billing", "orders", 100)
    start_sidecar(product, kafka).wait_ready()
    assert kafka.committed("billing", "orders") == {0: 100, 1: 0}


def test_o4_a_recreated_topic_is_not_restored(kube, kafka, product, orders):
    save_once(product, kafka)
    kafka.delete_topics(["orders"])
    kafka.delete_group("billing")
    sidecar = start_sidecar(product, kafka).wait_ready()
    sidecar.wait_log(outcome="topic_missing", topic="orders", offset=500)
    consistently(lambda: outcomes(sidecar, "topic_missing") == 1, 1)
    sidecar.stop()
    assert saved(kube) == {0: 500}

    kafka.create_topic("orders")
    kafka.produce("orders", 800, size=1)
    sidecar = start_sidecar(product, kafka).wait_ready()
    assert kafka.groups() == []
    assert outcomes(sidecar, "topic_recreated") == 1
    eventually(lambda: any("re-created" in text for text in events(kube, "OffsetsNotRestored")))
    eventually(lambda: saved(kube) == {})


def test_o5_a_mistyped_name_creates_no_group(kube, kafka, product, orders):
    sidecar = start_sidecar(product, kafka, groups=["biling"]).wait_ready()
    sidecar.wait_log("check its name")
    sidecar.stop()
    assert kafka.groups() == ["billing"]
    assert kube.list(LEDGER) == []


@pytest.mark.parametrize("expired", [True, False])
def test_a_position_below_the_start_is_lifted(kube, kafka, product, orders, expired):
    save_once(product, kafka)
    if expired:
        kafka.delete_group("billing")
    kafka.delete_records("orders", 700)
    sidecar = start_sidecar(product, kafka).wait_ready()
    assert kafka.committed("billing", "orders") == {0: 700}
    assert metric(sidecar, "sidecar_records_lost_total") == 200
    assert "orders/0 lost offsets 500 to 699" in eventually(lambda: events(kube, "RecordsLost"))[0]
    assert kafka.consume("billing", "orders", 1, auto_offset_reset="latest")[0].offset() == 700


def test_the_brokers_position_is_not_lifted_once_the_gate_is_open(kube, kafka, product, orders):
    start_sidecar(product, kafka).wait_ready()
    kafka.delete_records("orders", 700)
    consistently(lambda: kafka.committed("billing", "orders") == {0: 500}, 1)


def test_a_position_past_the_end_is_never_restored(kube, kafka, product, orders):
    kafka.commit("billing", "orders", {0: 1000, 1: 5})
    save_once(product, kafka)
    kafka.delete_group("billing")
    sidecar = start_sidecar(product, kafka, save="1h").wait_ready()
    sidecar.wait_log(outcome="past_end", partition=1, offset=5, logEnd=0)
    eventually(lambda: saved(kube) == {0: 1000})
    kafka.produce("orders", 10, partition=1)
    consistently(lambda: kafka.committed("billing", "orders") == {0: 1000}, 1)


def test_positions_from_another_cluster_are_kept_apart(kube, kafka, product, workdir, orders):
    path = workdir / "ledger.json"
    save_once(product, kafka, "--ledger-file", path)
    path.write_text(path.read_text().replace(kafka.cluster_id, "elsewhere"))
    kafka.delete_group("billing")
    sidecar = start_sidecar(product, kafka, "--ledger-file", path).wait_ready()
    sidecar.wait_log("another cluster", savedOn="elsewhere")
    assert kafka.groups() == []
    kafka.commit("billing", "orders", 7)
    sidecar.stop()
    stored = {item["clusterId"]: item for item in json.loads(path.read_text())["ledgers"]}
    assert offsets_of(stored["elsewhere"]) == {0: 500}
    assert offsets_of(stored[kafka.cluster_id]) == {0: 7}


def test_a_topic_that_a_live_group_has_left_leaves_the_ledger(kube, kafka, product, orders):
    kafka.create_topic("refunds")
    kafka.commit("billing", "refunds", 0)
    save_once(product, kafka)
    kafka.delete_group("billing")
    consumer = join(kafka, "billing", "orders")
    sidecar = start_sidecar(product, kafka).wait_ready()
    # Until it commits, nothing says what it has stopped using.
    consistently(lambda: saved(kube, topic="refunds") == {0: 0}, 1)
    eventually(lambda: consumer.poll(0.1))
    consumer.commit(asynchronous=False)
    eventually(lambda: saved(kube, topic="refunds") == {})
    assert saved(kube) == kafka.committed("billing", "orders")
    assert outcomes(sidecar, "restored") == 0


def test_it_saves_at_sigterm_and_otherwise_once_an_interval(kube, kafka, proxy, product, orders):
    sidecar = start_sidecar(product, kafka, env=proxy.env, save="1h").wait_ready()
    eventually(lambda: saved(kube) == {0: 500})
    kafka.commit("billing", "orders", 600)
    requests = len(proxy.seen())
    consistently(lambda: len(proxy.seen()) == requests, 1)
    sidecar.stop()
    assert saved(kube) == {0: 600}


def test_with_nothing_to_save_it_leaves_the_api_server_alone(kube, kafka, proxy, product, orders):
    sidecar = start_sidecar(product, kafka, env=proxy.env).wait_ready()
    eventually(lambda: metric(sidecar, "sidecar_saves_total") == 1)
    requests = len(proxy.seen())
    consistently(lambda: len(proxy.seen()) == requests, 1.5)


def test_odd_group_names_work_and_never_collide(kube, kafka, product, orders):
    for offset, group in enumerate(ODD_GROUPS):
        kafka.commit(group, "orders", offset)
    save_once(product, kafka, groups=ODD_GROUPS)
    assert len(kube.list(LEDGER)) == len(ODD_GROUPS)
    for group in ODD_GROUPS:
        assert len(ledger(kube, group)["metadata"]["name"]) <= 63
        kafka.delete_group(group)
    sidecar = start_sidecar(product, kafka, groups=ODD_GROUPS).wait_ready()
    for offset, group in enumerate(ODD_GROUPS):
        assert kafka.committed(group, "orders") == {0: offset}
        sidecar.wait_log("restored positions", group=group)
        label = group.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        assert metric(sidecar, "sidecar_positions_total", group=label) == 1
    assert "\x1b" not in sidecar.output()


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--group=g", "--save-interval", "1ms"], "at least 100ms"),
        ([], "--group"),
    ],
)
def test_bad_flags_are_refused(kafka, product, workdir, flags, complaint):
    common = ["--bootstrap-servers", kafka.bootstrap, "--ledger-file", workdir / "ledger.json"]
    done = product.run("sidecar", *common, *flags, check=False)
    assert (done.returncode, complaint in done.stderr) == (2, True), done.stderr
