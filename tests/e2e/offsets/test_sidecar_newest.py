"""The sidecar restores the newest position that it has seen, whatever its ledger has."""

import contextlib
import json
import os
import subprocess

import pytest

from harness.offsets import offsets_of, save_once, saved, start_sidecar
from harness.policies import metric
from labkit.wait import eventually


@pytest.fixture(autouse=True)
def orders(kafka):
    kafka.create_topic("orders")
    kafka.produce("orders", 1000, size=1)
    kafka.commit("billing", "orders", 100)


def wait_checks(sidecar, count=2):
    """Of two more reads of the positions, the second began after this call."""

    def reads():
        return len(sidecar.logs(msg="asked Kafka", request="OffsetFetch"))

    goal = reads() + count
    eventually(lambda: reads() >= goal)


def start(product, kafka, *flags, **options):
    return start_sidecar(product, kafka, "--log-level=debug", *flags, **options)


def show(kafka, sidecar, offset, topic="orders"):
    kafka.commit("billing", topic, offset)
    wait_checks(sidecar, 3)


def restored_after_expiry(kafka, topic="orders"):
    kafka.delete_group("billing")
    return eventually(lambda: kafka.committed("billing", topic))[0]


def test_a_move_backwards_is_saved_at_once_and_restored(kube, kafka, product):
    sidecar = start(product, kafka, save="1h").wait_ready()
    eventually(lambda: saved(kube) == {0: 100})
    show(kafka, sidecar, 0)
    assert restored_after_expiry(kafka) == 0
    eventually(lambda: saved(kube) == {0: 0})


def test_a_move_back_to_what_this_pod_last_saved_is_saved_too(kube, kafka, product):
    sidecar = start(product, kafka, save="1h").wait_ready()
    eventually(lambda: saved(kube) == {0: 100})
    show(kafka, sidecar, 500)
    save_once(product, kafka)
    assert saved(kube) == {0: 500}
    show(kafka, sidecar, 100)
    assert restored_after_expiry(kafka) == 100
    eventually(lambda: saved(kube) == {0: 100})


def test_a_position_whose_save_is_not_due_is_restored_unless_forgotten(kube, kafka, product):
    sidecar = start(product, kafka, save="1h").wait_ready()
    eventually(lambda: saved(kube) == {0: 100})
    show(kafka, sidecar, 800)
    assert restored_after_expiry(kafka) == 800
    assert saved(kube) == {0: 100}

    product.run("offsets", "forget", "billing")
    kafka.delete_group("billing")
    wait_checks(sidecar, 4)
    assert kafka.groups() == []


def test_an_unsaved_position_is_not_restored_to_its_topics_successor(kube, kafka, product):
    sidecar = start(product, kafka, save="1h").wait_ready()
    eventually(lambda: saved(kube) == {0: 100})
    kafka.create_topic("refunds")
    show(kafka, sidecar, 0, "refunds")
    assert restored_after_expiry(kafka, "refunds") == 0
    kafka.delete_topics(["refunds"])
    sidecar.wait_log(outcome="topic_missing")
    kafka.create_topic("refunds")
    sidecar.wait_log(outcome="topic_recreated")
    assert kafka.committed("billing", "refunds") == {}


def test_what_it_sees_while_the_ledger_is_unreadable_counts(kube, kafka, proxy, product):
    save_once(product, kafka)
    proxy.fail(403, times=None, path="ledgers")
    sidecar = start(product, kafka, env=proxy.env)
    show(kafka, sidecar, 800)
    kafka.delete_group("billing")
    wait_checks(sidecar)
    proxy.heal()
    sidecar.wait_ready()
    assert kafka.committed("billing", "orders") == {0: 800}


class FileLedger:
    """On a disk that really fills, or else with a folder in the way of the file's draft."""

    def __init__(self, workdir, stack):
        disk = workdir / "disk"
        disk.mkdir()
        self.path, self.filler = disk / "ledger.json", disk / "ledger.json.new"
        self.flags, self.env = ["--ledger-file", self.path], None
        if os.environ.get("LAB_NO_MOUNT"):
            return
        with contextlib.suppress(FileNotFoundError, subprocess.CalledProcessError):
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64k", "tmpfs", disk], check=True)
            stack.callback(subprocess.run, ["umount", "--lazy", disk], check=True)
            self.filler = disk / "filler"

    def refuse_saves(self):
        self.filler.mkdir()
        if self.path.parent.is_mount():
            with pytest.raises(OSError, match="No space left"):
                (self.filler / "bytes").write_bytes(bytes(1 << 20))

    def heal(self):
        (self.filler / "bytes").unlink(missing_ok=True)
        self.filler.rmdir()

    def saved(self):
        return offsets_of(json.loads(self.path.read_text())["ledgers"][0])


class ResourceLedger:
    def __init__(self, kube, proxy):
        self.flags, self.env, self.heal = [], proxy.env, proxy.heal
        self.refuse_saves = lambda: proxy.fail(403, times=None, verb="PATCH", path="ledgers")
        self.saved = lambda: saved(kube)


@pytest.fixture(params=["file", "resource"])
def store(request, kube, proxy, workdir):
    with contextlib.ExitStack() as stack:
        yield FileLedger(workdir, stack) if request.param == "file" else ResourceLedger(kube, proxy)


def test_a_save_that_fails_costs_no_position_and_stays_reported(kafka, store, product):
    sidecar = start(product, kafka, *store.flags, env=store.env).wait_ready()
    eventually(lambda: metric(sidecar, "sidecar_saves_total") == 1)
    store.refuse_saves()
    kafka.commit("billing", "orders", 800)
    sidecar.wait_log("cannot save positions")
    assert restored_after_expiry(kafka) == 800

    # With nothing left to save, it still has no reason to think that it could.
    show(kafka, sidecar, 100)
    wait_checks(sidecar, 4)
    assert not sidecar.logs(msg="saving works again")
    assert metric(sidecar, "sidecar_healthy") == 0
    assert store.saved() == {0: 100}

    show(kafka, sidecar, 900)
    store.heal()
    sidecar.wait_log("saving works again")
    assert store.saved() == {0: 900}
    sidecar.stop()
