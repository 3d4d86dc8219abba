"""offsets show, export, import and forget."""

import csv
import io
import json

import pytest

from harness.offsets import LEDGER, ledger, save_once, saved, start_sidecar
from labkit.kafka_wire import Position
from labkit.lab import ROOT
from labkit.wait import consistently, eventually

ODD = 'a "b",\n消费者\x1b[31m'


@pytest.fixture
def orders(kube, kafka, product):
    kafka.create_topic("orders", partitions=2)
    kafka.produce("orders", 1000, size=1)
    kafka.commit("billing", "orders", {0: 500, 1: 0}, "note", leader_epoch=0)
    kafka.commit(ODD, "orders", 3)
    save_once(product, kafka, groups=["billing", ODD])


@pytest.fixture
def load(kafka, product):
    def run(text, *flags, check=True):
        servers = ["--bootstrap-servers", kafka.bootstrap]
        return product.run("offsets", "import", "-", *servers, *flags, stdin=text, check=check)

    return run


def rows(done):
    return [line.split() for line in done.stdout.splitlines()]


def test_show(kube, kafka, product, orders):
    listing = product.run("offsets", "show")
    assert ["billing", "1", "2"] in [row[:3] for row in rows(listing)]
    assert "\x1b" not in listing.stdout
    assert ["orders", "0", "500", "0", "note"] in rows(product.run("offsets", "show", "billing"))
    unknown = product.run("offsets", "show", "biling", check=False)
    assert (unknown.returncode, 'no ledger of group "biling"' in unknown.stderr) == (1, True)

    kube.patch(LEDGER, ledger(kube, ODD)["metadata"]["name"], {"spec": {"formatVersion": 9}})
    partial = product.run("offsets", "show", check=False)
    assert (partial.returncode, "billing" in partial.stdout) == (1, True)
    assert "version 9" in partial.stderr
    assert product.run("offsets", "export", check=False).stdout == ""


def test_json_comes_back_whole_and_only_when_told_to(kube, kafka, product, orders, load):
    backup = product.run("offsets", "export").stdout
    product.run("offsets", "forget", "billing", ODD)
    for group in kafka.groups():
        kafka.delete_group(group)
    assert ["billing", "orders", "0", "-", "500", "set"] in rows(load(backup))
    assert (kafka.groups(), kube.list(LEDGER)) == ([], [])
    load("\ufeff" + backup.replace("\n", "\r\n"), "--apply")
    assert kafka.positions("billing", "orders")[0] == Position(500, 0, "note")
    assert saved(kube, ODD) == kafka.committed(ODD, "orders") == {0: 3}

    foreign = load(backup.replace(kafka.cluster_id, "elsewhere"), "--apply", check=False)
    assert (foreign.returncode, "from cluster elsewhere" in foreign.stderr) == (2, True)


def test_csv_goes_both_ways_with_kafkas_own_tool(kafka, product, workdir, orders, load):
    both = product.run("offsets", "export", "-o", "csv").stdout
    assert [ODD, "orders", "0", "3"] in list(csv.reader(io.StringIO(both)))
    # Kafka's tool splits the file at line breaks first, so it cannot take a name that has one.
    quoted = 'a "b", c/d'
    kafka.commit(quoted, "orders", 3)
    save_once(product, kafka, groups=[quoted])
    kafka.commit("billing", "orders", 9)
    kafka.commit(quoted, "orders", 9)
    reset = ["kafka-consumer-groups", "--reset-offsets", "--group=billing"]
    path = workdir / "plan.csv"
    path.write_text(product.run("offsets", "export", "billing", quoted, "-o", "csv").stdout)
    kafka.cli(*reset, f"--group={quoted}", "--from-file", path, "--execute")
    assert [kafka.committed(name, "orders")[0] for name in ("billing", quoted)] == [500, 3]

    path.write_text(product.run("offsets", "export", "billing", "-o", "csv").stdout)
    assert path.read_text() == "orders,0,500\norders,1,0\n"
    theirs = kafka.cli(*reset, "--from-file", path, "--dry-run", "--export")
    load(theirs, "--group=copy", "--apply", "--save=false")
    assert kafka.committed("copy", "orders") == {0: 500, 1: 0}
    kafka.delete_group(ODD)
    load(both, "--apply")
    assert kafka.committed(ODD, "orders") == {0: 3}


def test_import_moves_a_position_only_with_overwrite(kube, kafka, orders, load):
    assert "1 kept" in load("billing,orders,0,100", "--apply").stdout
    assert kafka.committed("billing", "orders")[0] == 500
    done = load(
        "orders,0,100\norders,1,5\ngone,0,1", "-gbilling", "--overwrite", "--apply", check=False
    )
    assert (done.returncode, "1 set, 0 kept, 2 skipped" in done.stdout) == (3, True)
    assert saved(kube) == kafka.committed("billing", "orders") == {0: 100, 1: 0}

    consumer = kafka.consumer("billing", ["orders"])
    eventually(lambda: consumer.poll(0.1))
    live = load("billing,orders,0,7", "--overwrite", "--apply", check=False)
    assert (live.returncode, "stop its consumers" in live.stderr) == (1, True)


def test_a_bad_line_changes_nothing(kafka, orders, load):
    done = load("new,orders,0,1\nnew,orders,x,1\n", "--apply", check=False)
    assert (done.returncode, "line 2" in done.stderr) == (2, True)
    assert "new" not in kafka.groups()


def test_a_forgotten_group_stays_deleted_beside_a_running_sidecar(kube, kafka, product, orders):
    sidecar = start_sidecar(product, kafka).wait_ready()
    product.run("offsets", "forget", "billing")
    kafka.delete_group("billing")
    consistently(lambda: "billing" not in kafka.groups(), 1.5)
    sidecar.stop()
    assert [item["spec"]["group"] for item in kube.list(LEDGER)] == [ODD]
    assert product.run("offsets", "forget", ODD, "--topic=other", check=False).returncode == 1
    product.run("offsets", "forget", ODD, "--topic=orders")
    assert saved(kube, ODD) == {}


def test_the_stored_samples_are_read_whole(kube, product):
    stored = ROOT / "tests/data/stored"
    file = stored / "ledger-file-v1.json"
    assert json.loads(product.run("offsets", "export", "--ledger-file", file).stdout) == json.loads(
        file.read_text()
    )
    resource = json.loads((stored / "ledger-resource-v1.json").read_text())
    kube.create(resource)
    exported = json.loads(product.run("offsets", "export", "billing").stdout)
    assert exported["ledgers"] == [resource["spec"]]


def test_a_ledger_of_30000_partitions_fits_and_a_larger_one_is_refused(
    kube, kafka, product, orders
):
    resource = ledger(kube)
    positions = [f"{n} {10**15 + n} 1000 {'A' * 12}".replace("A", "e") for n in range(30_000)]
    topics = [*resource["spec"]["topics"], {"name": "wide", "positions": positions}]
    kube.patch(LEDGER, resource["metadata"]["name"], {"spec": {"topics": topics}})
    kafka.commit("billing", "orders", 600)
    save_once(product, kafka)
    assert (saved(kube)[0], len(saved(kube, topic="wide"))) == (600, 30_000)

    kafka.create_topic("notes", partitions=40)
    kafka.commit("billing", "notes", dict.fromkeys(range(40), 0), "x" * 4096)
    start_sidecar(product, kafka).wait_ready().wait_log("use --ledger-file")
    assert len(saved(kube, topic="wide")) == 30_000
