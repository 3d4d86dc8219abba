"""A real MirrorMaker 2, in dedicated mode."""

import os
from pathlib import Path

from labkit.kafka import Kafka
from labkit.process import Process


def start_mirror(
    directory: Path, source: Kafka, target: Kafka, topics: str, **settings: object
) -> Process:
    """Copies the topics from `main` to `backup`. In a setting's name, "_" stands for "."."""
    properties: dict[str, object] = {
        "clusters": "main, backup",
        "main.bootstrap.servers": source.bootstrap,
        "backup.bootstrap.servers": target.bootstrap,
        "main->backup.enabled": "true",
        "main->backup.topics": topics,
        "emit.heartbeats.enabled": "false",
        "offset.storage.partitions": 1,
        "status.storage.partitions": 1,
        # A worker that was killed keeps its tasks for this long.
        "scheduled.rebalance.max.delay.ms": 0,
    }
    for topic in ("", "offset-syncs.topic.", "heartbeats.topic.", "checkpoints.topic."):
        properties[f"{topic}replication.factor"] = 1
    for store in ("offset", "status", "config"):
        properties[f"{store}.storage.replication.factor"] = 1
    properties |= {key.replace("_", "."): value for key, value in settings.items()}
    path = directory / "mirror.properties"
    path.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
    command = ["connect-mirror-maker", str(path), "--clusters", "backup"]
    return Process(command, directory / "mirror.log", os.environ)
