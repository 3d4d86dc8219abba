"""sidecar --positions-from: consumers that keep their offsets in files."""

import shutil
import time

import pytest

from harness.offsets import saved, start_sidecar
from harness.owners import keep
from harness.policies import DAY_MS, manifest, metric
from labkit.lab import ROOT
from labkit.wait import consistently, eventually

STAND_IN = "billing.positions"
CHECKPOINT = ROOT / "tests/data/spark"  # two batches, as Spark 4.3.0 wrote them


@pytest.fixture(autouse=True)
def orders(kafka):
    kafka.create_topic("orders", 2)
    for partition in 0, 1:
        old_ms = int(time.time() * 1000) - 3 * DAY_MS
        kafka.produce("orders", 200, partition=partition, timestamp_ms=old_ms)


@pytest.fixture
def watch(kube, kafka, product, workdir):
    def start(kind, name):
        folder = workdir / name
        folder.mkdir(exist_ok=True)
        sidecar = start_sidecar(product, kafka, "--positions-from", f"{kind}:{folder}")
        return sidecar.wait_ready(), folder

    return start


def committed(kafka):
    return kafka.committed(STAND_IN, "orders")


@pytest.mark.parametrize("group", [[], ["billing"]])
def test_a_real_consumer_goes_on_where_it_was_on_an_empty_volume(
    kube, kafka, product, watch, group
):
    def consume(folder, count):
        arguments = [kafka.bootstrap, folder, "orders", 1, count, *group]
        return list(map(int, product.run(*arguments, driver="file_consumer").stdout.split()))

    sidecar, first = watch("librdkafka", "first")
    assert consume(first, 7) == list(range(7))
    eventually(lambda: committed(kafka) == {1: 7})
    planned = product.plan_topics(manifest(kafka, topics=keep("1d")))
    assert f'"{STAND_IN}"' in planned["orders"]["why"]
    assert consume(first, 2) == [7, 8]
    sidecar.stop()
    assert saved(kube, STAND_IN) == {1: 9}

    kafka.delete_group(STAND_IN)
    _, second = watch("librdkafka", "second")
    assert [path.name for path in second.iterdir()] == [path.name for path in first.iterdir()]
    assert consume(second, 2) == [9, 10]


def test_a_file_that_is_not_whole_moves_nothing_and_none_is_overwritten(kafka, watch, workdir):
    kafka.commit(STAND_IN, "orders", {0: 50, 1: 60})
    (workdir / "files").mkdir()
    (workdir / "files/orders-0.offset").write_text("")
    (workdir / "files/gone-0.offset").write_text("5\n")
    (workdir / "files/orders-0-other.offset").write_text("5\n")
    sidecar, folder = watch("librdkafka", "files")
    path = folder / "orders-0.offset"
    assert (path.read_text(), (folder / "orders-1.offset").read_text()) == ("", "60\n")
    for text in "", "12", "7\n3\n", "-1\n", "9" * 100 + "\n":
        path.write_text(text)
        consistently(lambda: committed(kafka) == {0: 50, 1: 60}, 0.4)
    kafka.commit(STAND_IN, "orders", {1: 70})  # by the pod that reads that partition
    path.write_text("120\n")
    eventually(lambda: committed(kafka) == {0: 120, 1: 70})
    consistently(lambda: committed(kafka) == {0: 120, 1: 70}, 0.5)
    assert metric(sidecar, "sidecar_failures_total") == 0


def test_the_gate_stays_shut_while_a_missing_file_cannot_be_written(kube, kafka, product, workdir):
    kafka.commit(STAND_IN, "orders", 5)
    folder = workdir / "unmounted"
    sidecar = start_sidecar(product, kafka, "--positions-from", f"librdkafka:{folder}")
    sidecar.wait_log("cannot write to")
    assert sidecar.get("/readyz")[0] == 503
    folder.mkdir()
    sidecar.wait_ready()
    assert (folder / "orders-0.offset").read_text() == "5\n"


def test_only_sparks_finished_batches_count(kafka, watch):
    sidecar, folder = watch("spark", "checkpoint")
    sidecar.wait_log("no checkpoint yet")
    shutil.copytree(CHECKPOINT / "offsets", folder / "offsets")
    (folder / "commits").mkdir()
    shutil.copy(CHECKPOINT / "commits/0", folder / "commits")
    eventually(lambda: committed(kafka) == {0: 20, 1: 10})

    (folder / "commits/1").touch()
    consistently(lambda: committed(kafka) == {0: 20, 1: 10}, 0.5)
    whole = (folder / "offsets/1").read_text()
    (folder / "offsets/1").write_text(whole[:-3])
    shutil.copy(CHECKPOINT / "commits/1", folder / "commits")
    sidecar.wait_log("offsets/1: line 3")
    assert committed(kafka) == {0: 20, 1: 10}
    (folder / "offsets/1").write_text(whole)
    eventually(lambda: committed(kafka) == {0: 40, 1: 20})
    eventually(lambda: metric(sidecar, "sidecar_healthy") == 1)


@pytest.mark.parametrize(
    "text",
    [
        (CHECKPOINT / "offsets/1").read_text(),
        '\ufeff{"orders": {"1": 20, "0": 40}}\r\n',
        'v2\r\n{}\r\n0:{"orders":{"0":40,"1":90}}\r\n1:{"logOffset":3}\r\n2:{"orders":{"1":20}}',
    ],
)
def test_import_takes_sparks_offsets(kafka, product, text):
    command = ["offsets", "import", "-", "--bootstrap-servers", kafka.bootstrap, "--save=false"]
    assert "add --group" in product.run(*command, stdin=text, check=False).stderr
    product.run(*command, "--group", "billing", "--apply", stdin=text)
    assert kafka.committed("billing", "orders") == {0: 40, 1: 20}


@pytest.mark.parametrize(
    ("flags", "words"),
    [(["flink:/x"], "librdkafka:DIR or spark:DIR"), (["spark:/x", "-g", "b"], "one --group")],
)
def test_a_wrong_flag_is_refused(kafka, product, workdir, flags, words):
    common = ["--bootstrap-servers", kafka.bootstrap, "--ledger-file", workdir / "ledger.json"]
    done = product.run("sidecar", "-g", "a", *common, "--positions-from", *flags, check=False)
    assert done.returncode == 2 and words in done.stderr
