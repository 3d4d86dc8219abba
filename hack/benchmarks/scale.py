"""`plan --snapshot` on made-up clusters of two sizes, with a broker for each 2,000 partitions and a
group for each 200. The plan must set limits on every topic."""

import json
import random
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.cluster import DAY_MS, STORAGE
from benchmarks.figures import heading, ratio, row, spread
from benchmarks.usage import Run, run_program
from labkit.controller import BINARY, policy_manifest
from labkit.kafka_client import KafkaClient
from labkit.kube_client import Json

SIZES = (20_000, 200_000)
WIDTHS = (1, 10, 100)
ROUNDS = 3
NOW_MS = 1_800_000_000_000
VOLUME_BYTES, RECORD_BYTES = 4 << 40, 1000
BROKER_CONFIG = {
    "log.retention.check.interval.ms": "300000",
    "log.segment.delete.delay.ms": "60000",
    "log.segment.bytes": "1073741824",
    "offsets.retention.minutes": "10080",
}
TOPIC_CONFIG = {
    "cleanup.policy": "delete",
    "retention.ms": "604800000",
    "retention.bytes": "-1",
    "segment.bytes": "1073741824",
    "segment.ms": "604800000",
    "max.message.bytes": "1048588",
}


def make_partition(index: int, volumes: list[Json], chance: random.Random) -> Json:
    """Two days of records on two volumes, which it charges for them."""
    end = 1000 + int(chance.lognormvariate(11, 1))
    homes = chance.sample(volumes, 2)
    for volume in homes:
        volume["usableBytes"] -= end * RECORD_BYTES
    return {
        "index": index,
        "replicas": {volume["id"]: end * RECORD_BYTES for volume in homes},
        "start": 0,
        "end": end,
        "previousEnd": end - end * 30_000 // (2 * DAY_MS),
        "bytesPerSecond": end * RECORD_BYTES * 1000 // (2 * DAY_MS),
        "oldestMs": NOW_MS - 2 * DAY_MS,
    }


def make_snapshot(partitions: int, width: int, seed: int) -> Json:
    chance = random.Random(seed)
    sizes = dict.fromkeys(["claimBytes", "totalBytes", "usableBytes"], VOLUME_BYTES)
    volumes: list[Json] = [
        {"id": f"v{n}", "broker": n, "claim": f"data-kafka-{n}", "otherBytes": 0} | sizes
        for n in range(partitions // 2000)
    ]
    groups: list[Json] = [
        {"name": f"group-{n}", "members": 1, "offsets": {}} for n in range(partitions // 200)
    ]
    topics = []
    for number in range(partitions // width):
        name = f"topic-{chance.getrandbits(32):08x}-{number}"
        parts = [make_partition(index, volumes, chance) for index in range(width)]
        topics.append({"name": name, "id": name, "config": TOPIC_CONFIG, "partitions": parts})
        offsets = {part["index"]: part["end"] - chance.randrange(100) for part in parts}
        chance.choice(groups)["offsets"][name] = offsets
    head = {"version": 1, "clusterId": "made-up", "nowMs": NOW_MS, "previousMs": NOW_MS - 30_000}
    return head | {
        "brokerConfig": BROKER_CONFIG,
        "volumes": volumes,
        "topics": topics,
        "groups": groups,
    }


def plan(policy: Path, snapshot: Path, topics: int) -> Run:
    done = run_program([BINARY, "plan", "-f", policy, "--snapshot", snapshot, "-o", "json"])
    planned = json.loads(done.output)["topics"]
    if sum("retention.bytes" in topic.get("set", {}) for topic in planned) != topics:
        raise RuntimeError(f"the plan does not size every topic: {planned[0]}")
    return done._replace(output="")


def measure(folder: Path, width: int, seed: int) -> list[tuple[Run, ...]]:
    """The runs at each size. The sizes take turns, so that a busy spell slows both."""
    policy = folder / "policy.json"
    rules = [{"match": ["*"], "retention": "3d"}]
    nowhere = KafkaClient("kafka.invalid:9092")
    policy.write_text(json.dumps(policy_manifest(nowhere, storage=STORAGE, topics=rules)))
    files = {size: folder / f"{size}.json" for size in SIZES}
    for size, path in files.items():
        path.write_text(json.dumps(make_snapshot(size, width, seed), separators=(",", ":")))
    rounds = [[plan(policy, files[size], size // width) for size in SIZES] for _ in range(ROUNDS)]
    return list(zip(*rounds, strict=True))


def run(bench: Bench) -> None:
    folder = bench.lab.folder("snapshots")
    sizes = [f"{size:,} partitions" for size in SIZES]
    heading("partitions in a topic", *sizes, "time grows", "peak RSS", "memory grows")
    for width in WIDTHS:
        results = measure(folder, width, bench.options.seed)
        few, many = ([done.seconds for done in runs] for runs in results)
        low, high = (max(done.peak_rss_mb for done in runs) for runs in results)
        memory = f"{low:,.0f} and {high:,.0f} MB"
        row(width, spread(few), spread(many), ratio(many, few), memory, ratio([high], [low]))
