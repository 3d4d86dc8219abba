"""For random settings that a broker takes, it takes every plan too."""

import pytest
from confluent_kafka import KafkaException

from harness.policies import DAY_MS, GIB, HOUR_MS, MIB, Policy, metric, storage
from harness.seed import seeded_random
from labkit.kafka import kafka_version
from labkit.kafka_wire import BrokerError
from labkit.wait import eventually

KAFKA = {"tiered": True, "properties": {"replica.fetch.max.bytes": 5 * MIB}}
pytestmark = pytest.mark.kafka_since(3, 9)
TOPICS, POLICIES = 30, 6
TIMES = [-1, HOUR_MS, DAY_MS, 3 * DAY_MS, 30 * DAY_MS]
SIZES = [-1, 8 * MIB, 100 * MIB, GIB, 50 * GIB]
# From a topic's key to the brokers' default for it, and the values to choose from.
SETTINGS = {
    "retention.ms": ("log.retention.ms", TIMES),
    "retention.bytes": ("log.retention.bytes", SIZES),
    "local.retention.ms": ("log.local.retention.ms", [-2, *TIMES]),
    "local.retention.bytes": ("log.local.retention.bytes", [-2, *SIZES]),
    "segment.ms": ("log.roll.ms", TIMES[1:]),
    "segment.bytes": ("log.segment.bytes", SIZES[1:-1]),
    "segment.jitter.ms": ("log.roll.jitter.ms", [0, DAY_MS]),
    "max.message.bytes": ("message.max.bytes", [100_000, 6 * MIB]),
    "file.delete.delay.ms": ("log.segment.delete.delay.ms", [0, HOUR_MS]),
    "cleanup.policy": (None, ["delete", "delete", "compact", "compact,delete"]),
    "remote.log.copy.disable": (None, ["true", "false"]),
}
if kafka_version() >= (4, 4):
    SETTINGS["remote.copy.lag.ms"] = ("log.remote.copy.lag.ms", [0, *TIMES])
    SETTINGS["remote.copy.lag.bytes"] = ("log.remote.copy.lag.bytes", [0, *SIZES])


def set_random_defaults(kafka, rng):
    for default, values in SETTINGS.values():
        if default and rng.random() < 0.3:
            try:
                kafka.set_cluster_defaults({default: rng.choice(values)})
            except BrokerError:
                continue  # the broker is the judge of what is valid


def create_random_topic(kafka, rng, name):
    while True:
        config = {key: rng.choice(row[1]) for key, row in SETTINGS.items() if rng.random() < 0.5}
        config["remote.storage.enable"] = rng.choice(["true", "true", "true", "false"])
        try:
            return kafka.create_topic(name, config=config)
        except KafkaException as error:
            if error.args[0].name() != "INVALID_CONFIG":
                raise


def random_rule(rng, name):
    choices = {
        "retention": ["10m", "2h", "2d", "90d", "forever", "untilFull"],
        "segmentBytes": ["1Mi", "64Mi"],
        "maxBytes": ["1Mi", "200Mi"],
    }
    rule = {key: rng.choice(values) for key, values in choices.items() if rng.random() < 0.6}
    if rule.get("retention") == "forever":
        rule = {"retention": "forever"}
    return {"match": [name]} | rule


def test_the_broker_accepts_every_plan_and_the_way_back(kube, kafka, controller, product):
    rng = seeded_random()
    set_random_defaults(kafka, rng)
    names = [create_random_topic(kafka, rng, f"topic-{index}") for index in range(TOPICS)]
    found = {name: kafka.overrides(name) for name in names}
    policy = Policy(kube, kafka)
    for _ in range(POLICIES):
        policy.edit(
            storage=storage(capacity=rng.choice(["4Gi", "30Gi", "2Ti"])),
            topics=[random_rule(rng, name) for name in names if rng.random() < 0.8],
        )
        eventually(lambda: policy.condition("Ready")["reason"] != "Measuring")
        policy.reconcile()
        assert not policy.events("WriteFailed")
        policy.wait()
    assert metric(controller, "topic_write_failures_total") == 0
    assert "refuses smaller segments" not in controller.output()
    assert found != {name: kafka.overrides(name) for name in names}
    product.run("release")
    assert found == {name: kafka.overrides(name) for name in names}
