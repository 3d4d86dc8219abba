"""Nothing outlives a lab, and no misbehaviour of the product goes unnoticed."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from harness import product as harness
from labkit.process import mounts_under
from labkit.wait import eventually

OWNER = """
import time
from labkit.disk import Disk
from labkit.lab import Lab
from labkit.process import Process
with Lab() as lab:
    disk = Disk(lab.directory / "a disk", 1 << 20)
    in_use = (disk.path / "segment").open("w")
    print(Process(["sleep", "600"], lab.directory / "server.log").pid, lab.directory, flush=True)
    for _ in range(6000):  # Python misses a signal that comes just before a sleep, until that ends
        time.sleep(0.1)
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_lab_ends_with_its_owner(ending):
    # A shell ignores SIGINT in what it runs in the background, and children inherit that.
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{OWNER}"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as owner:
        pid, directory = owner.stdout.readline().rstrip("\n").split(" ", 1)
        server = psutil.Process(int(pid))
        os.killpg(owner.pid, ending)

    def server_ended():
        try:
            return server.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    eventually(lambda: server_ended() and not Path(directory).exists())
    assert mounts_under(Path(directory)) == []


@pytest.mark.parametrize(
    ("on_sigterm", "complaint"),
    [
        ("exit 3", "exit code 3"),
        ("echo ==1==ERROR: LeakSanitizer: detected memory leaks >&2; exit 0", "sanitizer report"),
        ("echo plan.c:7:3: runtime error: overflow >&2; exit 0", "sanitizer report"),
    ],
)
def test_an_unclean_stop_fails_the_test(workdir, monkeypatch, on_sigterm, complaint):
    monkeypatch.setattr(harness, "BINARY", Path("/bin/sh"))
    product = harness.Product(workdir, {})
    script = (
        f"""trap '{on_sigterm}' TERM; echo '{{"msg": "up"}}' >&2; while sleep 0.01; do :; done"""
    )
    product.start("-c", script).wait_log(msg="up")
    with pytest.raises(AssertionError, match=complaint):
        product.close()
