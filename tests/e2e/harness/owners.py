"""Rules, unread records and stored originals: the scenes in which a limit changes hands."""

import base64
import json
import time

from confluent_kafka import Producer

from harness.policies import DAY_MS, KIND, retention
from labkit.wait import eventually


def keep(kept, *topics):
    """The rules of a policy that gives those topics, or all, one time limit."""
    return [{"match": list(topics) or ["*"], "retention": kept}]


def days(kafka, topic):
    return retention(kafka, topic) / DAY_MS


def leave_unread(kafka, topic, group, age_days):
    """Ten records of that age, of which the group has read one."""
    kafka.produce(topic, 10, timestamp_ms=int(time.time() * 1000 - age_days * DAY_MS))
    kafka.commit(group, topic, 1)


def topic_id(kafka, topic):
    """As Kafka's tools and Strimzi print it."""
    uuid = kafka.describe_topic(topic).topic_id
    halves = uuid.get_most_significant_bits(), uuid.get_least_significant_bits()
    raw = b"".join((half % 2**64).to_bytes(8) for half in halves)
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


def annotate(policy, **annotations):
    named = {f"kafkaretention.io/{k.replace('_', '-')}": v for k, v in annotations.items()}
    policy.kube.patch(KIND, policy.name, {"metadata": {"annotations": named}})


def originals(kube, policy="main"):
    """What a policy's state holds, from each topic to its keys."""
    name = f"kafka-retention-{policy}-state-0"
    stored = [item for item in kube.list("ConfigMap") if item["metadata"]["name"] == name]
    sections = json.loads(stored[0]["data"]["state.json"])["sections"] if stored else {}
    return {
        topic: entry.get("keys", entry)
        for section, entries in sections.items()
        if section.startswith("originals/")
        for topic, entry in entries.items()
    }


def leave_marker(kafka, topic, group):
    """The group has read the one record of an empty topic, and only its commit marker follows."""
    producer = Producer(kafka.client_config(transactional_id="writer"))
    producer.init_transactions(60)
    producer.begin_transaction()
    producer.produce(topic, b"x")
    producer.commit_transaction(60)
    eventually(lambda: kafka.watermarks(topic) == (0, 2))
    kafka.commit(group, topic, 1)
