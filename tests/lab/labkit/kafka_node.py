"""One Kafka server process."""

import base64
import contextlib
import os
import shutil
import subprocess
import uuid
from collections.abc import Mapping
from pathlib import Path

from labkit.disk import Disk
from labkit.process import Process


def random_id() -> str:
    """A Kafka UUID. Its first character is fixed, since a dash would read as an option."""
    return "L" + base64.urlsafe_b64encode(uuid.uuid4().bytes).decode()[1:22]


class Node:
    """A broker, a controller or both. A change to `properties` applies at the next start."""

    process: Process

    def __init__(self, node_id: int, directory: Path, log_dirs: int, port: int) -> None:
        self.id, self.directory, self.port = node_id, directory, port
        self.address = f"127.0.0.1:{port}"
        self.log_dirs = [directory / f"data{index}" for index in range(log_dirs)]
        self.disks: list[Disk] = []  # one for each log directory, if the cluster has small disks
        # The metadata log is kept apart, so that log directories hold only topics.
        self._metadata_dir = directory / "metadata"
        self._log_start = 0
        self.properties: dict[str, object] = {
            "node.id": node_id,
            "metadata.log.dir": self._metadata_dir,
            "log.dirs": ",".join(map(str, self.log_dirs or [self._metadata_dir])),
        }

    def format(self, cluster_id: str) -> None:
        if "controller" in str(self.properties["process.roles"]):
            command = ["kafka-storage", "format", "-t", cluster_id, "-c", str(self._write_config())]
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode != 0:
                raise RuntimeError(f"kafka-storage failed:\n{done.stdout}{done.stderr}")
            return
        # A plain broker needs only this file, which saves starting a JVM.
        for folder in [self._metadata_dir, *self.log_dirs]:
            identity = {"cluster.id": cluster_id, "node.id": self.id, "directory.id": random_id()}
            _write_properties(folder / "meta.properties", {"version": 1, **identity})

    def erase(self) -> None:
        """Kills it and deletes its data. It needs `format` before the next start."""
        self.kill()
        for disk in self.disks:
            disk.erase()
        for folder in [self._metadata_dir, *([] if self.disks else self.log_dirs)]:
            shutil.rmtree(folder)

    def _write_config(self) -> Path:
        return _write_properties(self.directory / "server.properties", self.properties)

    def start(self, *, wait: bool = True) -> None:
        log = self.directory / f"kafka-{self.id}.log"
        self._log_start = log.stat().st_size if log.exists() else 0
        command = ["kafka-server-start", str(self._write_config())]
        self.process = Process(command, log, os.environ | {"KAFKA_LOG_LEVEL": "INFO"})
        if wait:
            self.wait_ready()

    def wait_ready(self) -> None:
        log = self.process.log
        self.process.wait_until(
            lambda: b"Kafka Server started" in log.read_bytes()[self._log_start :]
        )

    def stop(self) -> None:
        """A controlled shutdown, which hands over leadership first."""
        self.process.stop()

    def kill(self) -> None:
        self.process.kill()

    def freeze(self) -> None:
        self.process.freeze()

    def thaw(self) -> None:
        self.process.thaw()

    def disk_bytes(self, log_dir: int | None = None, topic: str | None = None) -> int:
        """Bytes in one log directory or in all, of one topic or of everything.

        Indexes are sparse files, and count only for the blocks that they hold.
        """
        total = 0
        for root in self.log_dirs if log_dir is None else [self.log_dirs[log_dir]]:
            for folder, _, names in root.walk():
                if topic is not None and folder.name.rpartition("-")[0] != topic:
                    continue
                for name in names:
                    with contextlib.suppress(FileNotFoundError):
                        info = (folder / name).stat()
                        total += min(info.st_size, info.st_blocks * 512)
        return total


def _write_properties(path: Path, properties: Mapping[str, object]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
    return path
