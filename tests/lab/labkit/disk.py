"""A small file system for a log directory, which really fills."""

import contextlib
import os
import re
import shutil
import subprocess
import threading
import time
from pathlib import Path

UNITS = {"": 1, "Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30}
SAMPLE_SECONDS = 0.02
WALK_SHARE = 0.1  # of one core, where each sample has to walk the directory


def parse_size(size: str | int) -> int:
    """Bytes, from a number of them or from a size such as 400Mi."""
    found = re.fullmatch(r"([1-9][0-9]*)(Ki|Mi|Gi|)", str(size))
    if not found:
        raise ValueError(f"{size!r} is not a size such as 400Mi or 1Gi")
    return int(found[1]) * UNITS[found[2]]


class Disk:
    """A tmpfs on `path`, whose use is sampled until `close`. `process.destroy` unmounts it.

    Where the machine cannot mount, `mount_error` says why. The directory is then measured against
    the same size, and nothing stops a write past it.
    """

    def __init__(self, path: Path, size_bytes: int) -> None:
        self.path, self.size_bytes = path, size_bytes
        path.mkdir(parents=True)
        self.mount_error = self._mount("mode=0755")
        self._peak_bytes = 0
        self._filled = False
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def _mount(self, option: str) -> str | None:
        if os.environ.get("LAB_NO_MOUNT"):
            return "LAB_NO_MOUNT is set"
        options = f"{option},size={self.size_bytes}"
        command = ["mount", "-t", "tmpfs", "-o", options, "kafka-retention-lab", str(self.path)]
        try:
            done = subprocess.run(command, capture_output=True, text=True)
        except OSError as error:
            return str(error)
        return (done.stderr.strip() or "mount failed") if done.returncode else None

    def _watch(self) -> None:
        pause = SAMPLE_SECONDS
        # The lab may remove the directory first.
        with contextlib.suppress(FileNotFoundError):
            while not self._closed.wait(pause) and self.path.exists():
                started = time.thread_time()
                self.used_bytes()
                pause = max(SAMPLE_SECONDS, (time.thread_time() - started) / WALK_SHARE)

    def _measure(self) -> int:
        if not self.mount_error:
            return shutil.disk_usage(self.path).used
        total = 0
        for folder, _, names in self.path.walk():
            for name in names:
                with contextlib.suppress(FileNotFoundError):
                    total += (folder / name).stat().st_blocks * 512
        return total

    def used_bytes(self) -> int:
        with self._lock:
            used = self._measure()
            self._peak_bytes = max(self._peak_bytes, used)
            self._filled |= used >= self.size_bytes
        return used

    def used_percent(self) -> float:
        return 100 * self.used_bytes() / self.size_bytes

    def peak_percent(self) -> float:
        """The highest use since `reset_peak`."""
        self.used_bytes()
        return 100 * self._peak_bytes / self.size_bytes

    def reset_peak(self) -> None:
        with self._lock:
            self._peak_bytes = 0

    def has_filled(self) -> bool:
        """Whether it has been full since it was last erased or resized."""
        self.used_bytes()
        return self._filled

    def resize(self, size: str | int) -> None:
        """Keeps the contents, and works under a running broker."""
        with self._lock:
            before, self.size_bytes = self.size_bytes, parse_size(size)
            if not self.mount_error and (error := self._mount("remount")):
                self.size_bytes = before
                raise RuntimeError(f"could not resize {self.path} to {size}: {error}")
            self._peak_bytes, self._filled = 0, False

    def erase(self) -> None:
        with self._lock:
            for entry in self.path.iterdir():
                if entry.is_dir():
                    shutil.rmtree(entry)
                else:
                    entry.unlink()
            self._peak_bytes, self._filled = 0, False

    def close(self) -> None:
        self._closed.set()
        self._watcher.join()
