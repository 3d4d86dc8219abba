"""A folder of servers that goes away, processes and all, when its owner does."""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Self

from labkit import process
from labkit.kafka import Kafka
from labkit.kube import Kube

ROOT = Path(__file__).resolve().parents[3]
STATE = ROOT / ".lab"


class Lab:
    """Use it in a `with`. A janitor process cleans up even if this one is killed."""

    def __init__(self, name: str = "") -> None:
        STATE.mkdir(mode=0o700, exist_ok=True)
        if name:
            self.directory = STATE / name
            self.directory.mkdir()
        else:
            self.directory = Path(tempfile.mkdtemp(prefix="run-", dir=STATE))
        self._serial = itertools.count()
        self._janitor = subprocess.Popen(
            [sys.executable, "-I", process.__file__, self.directory],
            stdin=subprocess.PIPE,
            start_new_session=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._janitor.returncode is None:
            # Not left to the janitor alone: a forked child may hold its pipe open.
            process.destroy(self.directory)
            self.detach()

    def detach(self) -> None:
        """Leaves the servers running after this process has ended."""
        self._janitor.communicate(b"keep")

    def folder(self, name: str) -> Path:
        """A new folder. A `Process` that logs into it ends with the lab."""
        path = self.directory / f"{name}{next(self._serial)}"
        path.mkdir()
        return path

    def kube(self) -> Kube:
        return Kube(self.folder("kube")).start()

    def kafka(self, brokers: int = 1, **options: Any) -> Kafka:
        """Starts a cluster; the options are those of `Kafka`."""
        return Kafka(self.folder("kafka"), brokers, **options).start()
