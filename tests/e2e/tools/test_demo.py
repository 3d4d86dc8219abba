"""hack/demo fails unless the product does what its stories say."""

import signal
import subprocess

from labkit.lab import ROOT, STATE
from labkit.process import recorded_processes
from labkit.wait import eventually


def test_the_disk_stays_under_its_ceiling_and_every_record_is_read():
    done = subprocess.run([ROOT / "hack/demo", "disk"], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "stalled" in done.stdout
    assert "and missed 0" in done.stdout


def test_ctrl_c_leaves_nothing_behind():
    # A shell's background job ignores SIGINT, and so would the demo if the tests are run as one.
    command = ["env", "--default-signal=INT", ROOT / "hack/demo", "disk"]
    demo = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    assert any(line.startswith("written") for line in demo.stdout)
    children = (ROOT / f"/proc/{demo.pid}/task/{demo.pid}/children").read_text().split()
    (lab,) = [
        folder
        for folder in STATE.glob("run-*")
        if set(map(str, recorded_processes(folder))) & set(children)
    ]
    demo.send_signal(signal.SIGINT)
    demo.communicate(timeout=60)
    assert demo.returncode == 130
    eventually(
        lambda: not lab.exists() and not any((ROOT / f"/proc/{c}").exists() for c in children)
    )
