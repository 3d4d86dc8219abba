"""Background processes, recorded on disk so that another process can end them."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

START_TIMEOUT = 180  # seconds; generous, since several labs may share few cores


class Process:
    """A program in a session of its own, with its output in `log` and its id in a file by it."""

    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        env: Mapping[str, str] | None = None,
        stdout: Path | None = None,
    ) -> None:
        self.log = log
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("ab") as errors, (stdout or log).open("ab") as output:
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                env=env,
                start_new_session=True,
            )
        self.pid = self._child.pid
        log.with_suffix(".pid").write_text(f"{self.pid} {_start_time(self.pid)}")

    @property
    def exit_code(self) -> int | None:
        """None while it runs, and minus the signal's number if one ended it."""
        return self._child.poll()

    @property
    def running(self) -> bool:
        return self.exit_code is None

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def tail(self, lines: int = 40) -> str:
        return "\n".join(self.output().splitlines()[-lines:])

    def wait(self, timeout: float = 60) -> int:
        return self._child.wait(timeout)

    def wait_until(self, ready: Callable[[], object], timeout: float = START_TIMEOUT) -> None:
        """Waits for `ready`. Fails with its last error and the log, at once if the process ends."""
        deadline = time.monotonic() + timeout
        while True:
            ended, cause = not self.running, ""
            try:
                if ready():
                    return
            except OSError as error:
                cause = f" ({error})"
            if ended or time.monotonic() > deadline:
                fate = f"exited with {self.exit_code}" if ended else f"took over {timeout} s"
                raise RuntimeError(f"{self.log.stem} {fate}{cause}:\n{self.tail()}")
            time.sleep(0.1)

    def send_signal(self, number: int) -> None:
        self._child.send_signal(number)

    def freeze(self) -> None:
        self.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.send_signal(signal.SIGCONT)

    def terminate(self) -> None:
        self.thaw()  # first, since a SIGCONT during LeakSanitizer's check at exit hangs it
        self.send_signal(signal.SIGTERM)

    def stop(self, timeout: float = 60) -> int:
        """Sends SIGTERM, and SIGKILL after `timeout`. Returns the exit code."""
        self.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.wait(timeout)
        return self.kill()

    def kill(self) -> int:
        if self.running:
            os.killpg(self.pid, signal.SIGKILL)
        return self._child.wait()


def _start_time(pid: int) -> str | None:
    """Tells a live process from a later one with the same id. None if it has ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    return None if fields[0] == "Z" else fields[19]


def recorded_processes(directory: Path) -> list[int]:
    """The ids of the live processes that were recorded anywhere under `directory`."""
    records = (path.read_text().split() for path in directory.rglob("*.pid"))
    return [int(r[0]) for r in records if len(r) == 2 and _start_time(int(r[0])) == r[1]]


def mounts_under(directory: Path) -> list[Path]:
    # The kernel writes a space in a path as \040.
    points = (
        re.sub(rb"\\([0-7]{3})", lambda escape: bytes([int(escape[1], 8)]), line.split(b" ")[1])
        for line in Path("/proc/self/mounts").read_bytes().splitlines()
    )
    paths = (Path(os.fsdecode(point)) for point in points)
    root = directory.resolve()
    return [path for path in paths if root in path.parents]


def destroy(directory: Path) -> None:
    """Kills the processes recorded under `directory`, unmounts its disks, and removes it."""
    while pids := recorded_processes(directory):
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)
        time.sleep(0.05)
    for mount in mounts_under(directory):
        # Lazily, since somebody's shell may be in there.
        subprocess.run(["umount", "--lazy", mount], check=False)
    shutil.rmtree(directory, ignore_errors=True)


if __name__ == "__main__":
    # A lab's janitor. Its input closes when the lab's owner ends, however that happens.
    if sys.stdin.read() != "keep":
        destroy(Path(sys.argv[1]))
