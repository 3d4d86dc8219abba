"""Idle groups of every kind, commits that carry a retention time, sidecars and their ledgers."""

import struct
from pathlib import Path

from confluent_kafka import TopicPartition

from harness import streams
from labkit import kafka_wire
from labkit.kafka import kafka_version
from labkit.wait import eventually

LEDGER = "KafkaOffsetLedger"


def group_kinds():
    kinds = {"classic": (0, 0), "assign": (0, 0), "consumer": (4, 0), "streams": (4, 1)}
    return [kind for kind, since in kinds.items() if kafka_version() >= since]


def idle_group(kafka, kind, group, topic, offset):
    """Leaves an empty group of that kind, with a commit on partition 0."""
    if kind in ("classic", "consumer"):
        kafka.consume(group, topic, offset, group_protocol=kind)
        return
    if kind == "streams":
        kafka.committed(group, topic)  # waits for the coordinator
        streams.join(kafka, group, topic)
        streams.leave(kafka, group)
    kafka.commit(group, topic, offset)


def commit_with_retention(kafka, group, topic, offset, retention_ms):
    """OffsetCommit v4, the last version with that field, to a single broker."""

    def text(value):
        return struct.pack(">h", len(value.encode())) + value.encode()

    body = text(group) + struct.pack(">i", -1) + text("") + struct.pack(">qi", retention_ms, 1)
    body += text(topic) + struct.pack(">iiq", 1, 0, offset) + text("")

    def send():
        reply = kafka_wire._call(("127.0.0.1", kafka.brokers[0].port), 8, 4, body)
        reply.array(lambda: (reply.text(), reply.array(lambda: (reply.number(4), reply.check()))))
        return True

    eventually(send, retry_on=(kafka_wire.BrokerError,))


def start_sidecar(product, kafka, *flags, groups=("billing",), env=None, save="100ms"):
    """Flags come last, so they may replace the ones given here."""
    named = [f"--group={group}" for group in groups]
    servers = [] if "--bootstrap-servers" in flags else ["--bootstrap-servers", kafka.bootstrap]
    timing = ["--save-interval", save, "--check-interval", "200ms"]
    return product.start("sidecar", *servers, *named, *timing, *flags, listen=True, env=env)


def offsets_of(spec, topic="orders"):
    """A ledger's offsets on one topic, by partition."""
    return {
        int(position.split()[0]): int(position.split()[1])
        for entry in spec["topics"]
        if entry["name"] == topic
        for position in entry["positions"]
    }


def ledger(kube, group="billing"):
    """KeyError if the group has none."""
    return {item["spec"].get("group"): item for item in kube.list(LEDGER)}[group]


def saved(kube, group="billing", topic="orders"):
    return offsets_of(ledger(kube, group)["spec"], topic)


def save_once(product, kafka, *flags, groups=("billing",)):
    start_sidecar(product, kafka, *flags, groups=groups).wait_ready().stop()


def events(kube, reason):
    return [event["message"] for event in kube.list("Event") if event["reason"] == reason]


def commits_written(kafka):
    """Grows with each commit to any group, and with each rebalance."""
    count = len(kafka.describe_topic("__consumer_offsets").partitions)
    return sum(kafka.watermarks("__consumer_offsets", index)[1] for index in range(count))


def allow_sidecars(kube):
    """Gives the namespace's default service account the Role that docs/offsets.md lists."""
    rules = [
        {
            "apiGroups": ["kafkaretention.io"],
            "resources": ["kafkaoffsetledgers"],
            "verbs": ["get", "list", "create", "patch"],
        },
        {"apiGroups": ["events.k8s.io"], "resources": ["events"], "verbs": ["create", "patch"]},
    ]
    kube.create({"kind": "Role", "metadata": {"name": "sidecar"}, "rules": rules})
    kube.kubectl(
        *("create", "rolebinding", "sidecar", "--role=sidecar"),
        f"--serviceaccount={kube.namespace}:default",
    )


def consumer_pod_spec(kafka, group, topic, count, sidecar=True):
    """A consumer that reads `count` records and ends."""
    program = str(Path(__file__).with_name("consumer.py"))
    app = {"name": "app", "image": "app", "command": ["python", program]}
    app["args"] = [kafka.bootstrap, group, topic, str(count)]
    values = {"BOOTSTRAP_SERVERS": kafka.bootstrap, "GROUP": group, "LISTEN": "127.0.0.1:9465"}
    env = [{"name": f"KAFKA_RETENTION_{key}", "value": value} for key, value in values.items()]
    for field in ("name", "uid"):
        source = {"fieldRef": {"fieldPath": f"metadata.{field}"}}
        env.append({"name": f"KAFKA_RETENTION_POD_{field.upper()}", "valueFrom": source})
    keeper = {
        "name": "offsets",
        "image": "kafka-retention",
        "args": ["sidecar"],
        "env": env,
        "ports": [{"containerPort": 9465}],
        "restartPolicy": "Always",
        "startupProbe": {"httpGet": {"path": "/readyz", "port": 9465}, "failureThreshold": 9999},
    }
    inits = [keeper] if sidecar else []
    return {"initContainers": inits, "containers": [app], "restartPolicy": "Never"}


def records_read(pod):
    assert pod.wait_finished() == "Succeeded"
    lines = pod["app"].process.output().splitlines()
    return [int(line.split()[1]) for line in lines if line.startswith("read ")]


def extension_ends_ms(kafka, group):
    """When the group's last commit with a retention time ends, by the broker's own log."""
    consumer = kafka.consumer("log-reader", enable_partition_eof=True)
    count = len(kafka.describe_topic("__consumer_offsets").partitions)
    consumer.assign([TopicPartition("__consumer_offsets", index, 0) for index in range(count)])
    prefix = struct.pack(">hh", 1, len(group.encode())) + group.encode()
    ends_ms = None
    while count:
        message = consumer.poll(60)
        count -= bool(message.error())
        if not message.error() and message.key().startswith(prefix):
            value = message.value() or b""
            # Only version 1 of the record has an expiry time, which is its last field.
            ends_ms = int.from_bytes(value[-8:]) if value[:2] == b"\0\1" else None
    return ends_ms
