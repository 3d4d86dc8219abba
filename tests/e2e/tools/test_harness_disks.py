"""A small disk fills, with or without the right to mount one, and `hack/lab up` offers it."""

import contextlib
import os
import shutil
import sys

import pytest

import labkit.__main__ as command
import labkit.lab
from harness.policies import MIB
from labkit.disk import Disk
from labkit.kafka_client import KafkaClient
from labkit.process import mounts_under
from labkit.wait import eventually

KAFKA = {"disk": "32Mi"}


def test_a_full_disk_fails_the_test_and_the_next_one_gets_a_working_cluster(kafka, disk):
    kafka.create_topic("orders")
    kafka.produce_bytes("orders", 16 * MIB)
    assert disk.used_percent() == pytest.approx(50, abs=2)
    kafka.assert_no_disk_filled()

    with contextlib.suppress(RuntimeError):
        kafka.produce_bytes("orders", 20 * MIB, message_timeout_ms=5000)
    with pytest.raises(AssertionError, match="a disk filled"):
        kafka.assert_no_disk_filled()
    if not disk.mount_error:
        assert kafka.brokers[0].process.wait() != 0

    kafka.reset()
    assert kafka.topics() == []
    assert disk.peak_percent() < 2
    kafka.produce(kafka.create_topic("orders"), [b"a"])
    assert kafka.consume("billing", "orders", 1)[0].value() == b"a"


@pytest.fixture
def no_right_to_mount(workdir, monkeypatch):
    (workdir / "mount").write_text("#!/bin/sh\necho must be superuser >&2\nexit 32\n")
    (workdir / "mount").chmod(0o755)
    monkeypatch.setenv("PATH", f"{workdir}:{os.environ['PATH']}")
    monkeypatch.delenv("LAB_NO_MOUNT", raising=False)


@pytest.mark.usefixtures("no_right_to_mount")
def test_a_directory_is_measured_against_the_size_where_nothing_can_be_mounted(workdir):
    with contextlib.closing(Disk(workdir / "data", 4 * MIB)) as disk:
        assert disk.mount_error == "must be superuser"
        (disk.path / "first").write_bytes(os.urandom(3 * MIB))
        eventually(lambda: disk.used_percent() == pytest.approx(75, abs=2))
        assert not disk.has_filled()
        (disk.path / "second").write_bytes(os.urandom(2 * MIB))
        eventually(disk.has_filled)
        (disk.path / "second").unlink()
        assert disk.has_filled()
        assert disk.peak_percent() == pytest.approx(125, abs=2)


def test_a_disk_keeps_its_peak_and_grows_with_its_contents(workdir):
    with contextlib.closing(Disk(workdir / "data", 4 * MIB)) as disk:
        (disk.path / "kept").write_bytes(os.urandom(MIB))
        (disk.path / "gone").write_bytes(os.urandom(2 * MIB))
        eventually(lambda: disk._peak_bytes >= 3 * MIB, what="the watcher, with nobody asking")
        (disk.path / "gone").unlink()
        assert (disk.used_percent(), disk.peak_percent()) == pytest.approx((25, 75), abs=2)
        disk.resize("8Mi")
        (disk.path / "more").write_bytes(os.urandom(5 * MIB))
        assert disk.peak_percent() == pytest.approx(75, abs=2)


@pytest.fixture
def hack_lab(workdir, monkeypatch):
    """Runs hack/lab with its state in this test's folder, away from a developer's own lab."""
    monkeypatch.setattr(labkit.lab, "STATE", workdir)
    monkeypatch.setattr(command, "STATE", workdir)
    monkeypatch.setattr(command, "ENV_FILE", workdir / "up/env")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["hack/lab", *arguments])
        command.main()

    yield run
    run("down")


def test_lab_up_takes_settings_and_a_disk(hack_lab, workdir, disk, capsys):
    settings = ["--set", "log.retention.check.interval.ms=7000", "--set", "num.partitions=3"]
    hack_lab("up", *settings, *([] if disk.mount_error else ["--disk", "48Mi"]))
    hack_lab("env")
    bootstrap = capsys.readouterr().out.partition("KAFKA_BOOTSTRAP=")[2].split()[0]
    client = KafkaClient(bootstrap)
    config = client.config(0)
    client.disconnect()
    assert (config["log.retention.check.interval.ms"], config["num.partitions"]) == ("7000", "3")
    sizes = [shutil.disk_usage(mount).total for mount in mounts_under(workdir)]
    assert sizes == ([] if disk.mount_error else [48 * MIB])

    hack_lab("down")
    assert mounts_under(workdir) == []
    assert not (workdir / "up").exists()


@pytest.mark.usefixtures("no_right_to_mount")
def test_lab_up_refuses_a_disk_that_would_not_fill(hack_lab, workdir):
    with pytest.raises(SystemExit, match="--disk needs the right to mount.*must be superuser"):
        hack_lab("up", "--disk", "48Mi")
    assert not (workdir / "up").exists()


@pytest.mark.parametrize(
    ("option", "value", "complaint"),
    [("--disk", "400MB", "such as 400Mi"), ("--disk", "0", "such as"), ("--set", "a", "KEY=VALUE")],
)
def test_lab_up_names_a_bad_option(hack_lab, capsys, option, value, complaint):
    with pytest.raises(SystemExit):
        hack_lab("up", option, value)
    assert complaint in capsys.readouterr().err
