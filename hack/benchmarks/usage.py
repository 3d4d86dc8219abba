"""The CPU time and memory of other processes. A MB is a million bytes."""

import ctypes
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

STOPWATCH = [sys.executable, "-I", "-S", str(Path(__file__).with_name("stopwatch.py"))]
TIMED_OUT = 124
_LIBC = ctypes.CDLL(None)


def cpu_seconds(pid: int) -> float:
    """Of all its threads, those that have ended too."""
    clock = ctypes.c_int()
    if _LIBC.clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise ProcessLookupError(pid)
    return time.clock_gettime(clock.value)


def memory_mb(pid: int, field: str) -> float:
    """A field of /proc/PID/status, or 0 once the process has ended."""
    value = Path(f"/proc/{pid}/status").read_text().partition(f"{field}:")[2].split()
    return int(value[0]) * 1024 / 1e6 if value else 0


def peak_rss_mb(pid: int) -> float:
    return memory_mb(pid, "VmHWM")


class Run(NamedTuple):
    output: str
    seconds: float
    cpu_seconds: float
    peak_rss_mb: float


def run_program(command: Sequence[str | Path], limit_seconds: int = 600) -> Run:
    """Raises TimeoutError at the limit."""
    limited = ["timeout", str(limit_seconds), *STOPWATCH, *command]
    done = subprocess.run(limited, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode == TIMED_OUT:
        raise TimeoutError
    if done.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{(done.stdout + done.stderr)[-2000:]}")
    seconds, cpu, peak_kib = map(float, done.stderr.splitlines()[-1].split())
    return Run(done.stdout, seconds, cpu, peak_kib * 1024 / 1e6)
