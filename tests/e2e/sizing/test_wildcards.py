"""What a rule with a wildcard takes, and what it leaves alone."""

import pytest

from harness.owners import keep, originals
from harness.policies import DAY_MS, GIB, HOUR_MS, Policy, retention, storage
from labkit.wait import eventually

pytestmark = pytest.mark.usefixtures("controller")
CHOSEN = {
    "events": (-1, "KeptOnPurpose"),
    "schema-history": (5 * 365 * DAY_MS, "KeptOnPurpose"),
    "app-KSTREAM-JOINTHIS-0000000004-store-changelog": (2 * DAY_MS, "Streams"),
}


@pytest.mark.parametrize("topic", CHOSEN)
def test_a_wildcard_leaves_a_chosen_limit_alone_and_gives_it_back(kube, kafka, topic):
    kept_ms, reason = CHOSEN[topic]
    own = {"retention.ms": str(kept_ms)}
    kafka.set_cluster_defaults({"log.retention.bytes": GIB})
    kafka.create_topic(topic, config=own)
    kafka.create_topic("logs", config={"retention.ms": 364 * DAY_MS})
    policy = Policy(kube, kafka, topics=keep("1h"), storage=storage(capacity="10Gi"))
    policy.wait()
    assert retention(kafka, "logs") == HOUR_MS
    assert (kafka.overrides(topic), policy.topic(topic)["reason"]) == (own, reason)
    assert policy.status()["volumes"][0]["replicas"] == 1

    policy.edit(topics=keep("1h", topic, "*"))
    eventually(lambda: retention(kafka, topic) == HOUR_MS)
    # This is also the state that an older controller's wildcard leaves behind.
    policy.edit(topics=keep("1h"))
    eventually(lambda: kafka.overrides(topic) == own and topic not in originals(kube))
    assert retention(kafka, "logs") == HOUR_MS
