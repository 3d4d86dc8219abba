"""A policy on the API server and its effects, as a test sees them."""

import itertools

import pytest

from labkit.wait import eventually

KIND = "KafkaRetentionPolicy"
CLAIM_LABELS = {"app": "kafka"}
MIB = 1 << 20
GIB = 1 << 30
HOUR_MS = 3_600_000
DAY_MS = 24 * HOUR_MS


def storage(**fields):
    """Selects the claims that `create_claims` makes, unless given a capacity."""
    source = (
        {} if "capacity" in fields else {"claims": [{"selector": {"matchLabels": CLAIM_LABELS}}]}
    )
    return source | {"whenFull": "DropUnread"} | fields


def create_claims(kube, *capacities):
    for broker, capacity in enumerate(capacities):
        kube.create_claim(f"data-kafka-{broker}", capacity, CLAIM_LABELS)


def manifest(kafka, name="main", **spec):
    spec = {"kafka": {"bootstrapServers": kafka.bootstrap.split(",")}, "interval": "1s"} | spec
    return {
        "apiVersion": "kafkaretention.io/v1alpha1",
        "kind": KIND,
        "metadata": {"name": name},
        "spec": spec,
    }


class Policy:
    """Creates the policy. Keyword arguments are fields of its spec."""

    def __init__(self, kube, cluster, name="main", **spec):
        self.kube, self.name = kube, name
        self._requests = itertools.count()
        document = manifest(cluster, name)
        document["spec"] |= spec
        kube.create(document)

    def get(self):
        return self.kube.get(KIND, self.name)

    def edit(self, **spec):
        """A merge patch: None removes a field."""
        self.kube.patch(KIND, self.name, {"spec": spec})

    def delete(self):
        self.kube.delete(KIND, self.name)

    def status(self):
        """Fails, so that `eventually` waits, until the status is about the current spec."""
        policy = self.get()
        assert policy["status"]["observedGeneration"] == policy["metadata"]["generation"]
        return policy["status"]

    def condition(self, kind):
        return {item["type"]: item for item in self.status()["conditions"]}[kind]

    def wait(self, kind="Ready", status="True", reason=None, timeout=60):
        def check():
            condition = self.condition(kind)
            assert condition["status"] == status, condition
            assert reason in (None, condition["reason"]), condition
            return condition

        return eventually(check, timeout)

    def topic(self, name):
        return {item["name"]: item for item in self.status()["topics"]}[name]

    def wait_topic(self, name, state, reason=None, timeout=60):
        def check():
            entry = self.topic(name)
            assert entry["state"] == state, entry
            assert reason in (None, entry["reason"]), entry
            return entry

        return eventually(check, timeout)

    def reconcile(self):
        """Asks for a pass, and returns the status once one has finished."""
        request = str(next(self._requests))
        annotations = {"kafkaretention.io/reconcile-requested-at": request}
        self.kube.patch(KIND, self.name, {"metadata": {"annotations": annotations}})
        eventually(lambda: self.status()["lastHandledReconcileAt"] == request)
        return self.status()

    def events(self, reason):
        """The texts of this policy's events with that reason."""
        return [
            event["message"]
            for event in self.kube.list("Event")
            if event["involvedObject"]["name"] == self.name and event["reason"] == reason
        ]


def limit(kafka, topic):
    return int(kafka.config(topic)["retention.bytes"])


def retention(kafka, topic):
    return int(kafka.config(topic)["retention.ms"])


def about(expected):
    """Kafka's own topics come off the budget, and may hold a little from earlier tests."""
    return pytest.approx(expected, rel=0.01)


def metric(running, name, **labels):
    """The sum of the samples of kafka_retention_NAME that have these labels; KeyError if none."""
    wanted = [f'{key}="{value}"' for key, value in labels.items()]
    values = [
        float(line.rpartition(" ")[2])
        for line in running.get("/metrics")[1].splitlines()
        if line.startswith(f"kafka_retention_{name}{{") and all(label in line for label in wanted)
    ]
    if not values:
        raise KeyError(name)
    return sum(values)


def wait_passes(running, count, timeout=60):
    """Waits until the controller has finished that many more passes.

    A pass writes its status before its events, its report and its metrics, and counts only then.
    """
    start = eventually(lambda: [metric(running, "passes_total")])[0]
    eventually(lambda: metric(running, "passes_total") >= start + count, timeout)
