"""Made-up snapshots, for commands that need no cluster."""

import json

from harness.policies import DAY_MS, GIB, KIND

NOW_MS = 1_800_000_000_000
RECORD_BYTES = 1000


def topic(name, size_bytes, age_ms, partitions=1, volumes=("v0",)):
    """Each partition has grown to that size at a steady rate."""
    end = size_bytes // RECORD_BYTES
    partition = {
        "replicas": dict.fromkeys(volumes, size_bytes),
        "start": 0,
        "end": end,
        "previousEnd": end - end * 30_000 // age_ms,
        "bytesPerSecond": size_bytes * 1000 / age_ms,
        "oldestMs": NOW_MS - age_ms,
    }
    config = {
        "cleanup.policy": "delete",
        "retention.ms": str(7 * DAY_MS),
        "retention.bytes": "-1",
    }
    indexed = [partition | {"index": index} for index in range(partitions)]
    return {"name": name, "config": config, "partitions": indexed}


def snapshot(topics, groups=None, capacity=100 * GIB, volumes=1):
    """`groups` maps a group to its offsets by topic and partition."""
    return {
        "version": 1,
        "nowMs": NOW_MS,
        "previousMs": NOW_MS - 30_000,
        "volumes": [
            {"id": f"v{i}", "broker": i, "claimBytes": capacity, "otherBytes": 0}
            for i in range(volumes)
        ],
        "topics": topics,
        "groups": [
            {"name": name, "members": 0, "offsets": offsets}
            for name, offsets in (groups or {}).items()
        ],
    }


def write_inputs(folder, cluster, **spec):
    """Returns the flags that name the two files."""
    spec = {"kafka": {"bootstrapServers": ["kafka.invalid:9092"]}} | spec
    policy = {"apiVersion": "kafkaretention.io/v1alpha1", "kind": KIND, "spec": spec}
    (folder / "policy.json").write_text(json.dumps(policy | {"metadata": {"name": "main"}}))
    (folder / "snapshot.json").write_text(json.dumps(cluster))
    return ["-f", folder / "policy.json", "--snapshot", folder / "snapshot.json"]
