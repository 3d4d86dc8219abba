"""Strimzi's Topic Operator, with a KafkaTopic for each topic."""

import os
import subprocess
import time
from pathlib import Path

from benchmarks.usage import cpu_seconds
from labkit.kafka import Kafka
from labkit.kube import Kube
from labkit.lab import Lab
from labkit.process import Process

# Never its launch script, which empties /tmp.
MAIN_CLASS = "io.strimzi.operator.topic.Main"
KIND = "KafkaTopic"
# A full batch starts at once. One that is not full waits this long for the rest of the edits.
LINGER_SECONDS = 3
IDLE_LOAD = 0.02  # of a core
ANY_FIELDS = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
CRD = {
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "kafkatopics.kafka.strimzi.io"},
    "spec": {
        "group": "kafka.strimzi.io",
        "scope": "Namespaced",
        "names": {"kind": KIND, "plural": "kafkatopics"},
        "versions": [
            {
                "name": "v1",
                "served": True,
                "storage": True,
                "subresources": {"status": {}},
                "schema": {"openAPIV3Schema": ANY_FIELDS},
            }
        ],
    },
}


class TopicOperator(Process):
    """In its favour, it has no finalizers, logs only warnings and may batch all topics."""

    def __init__(self, lab: Lab, kube: Kube, kafka: Kafka, topics: list[str], jars: str) -> None:
        self._kube, self._topics = kube, topics
        kube.install_crd(CRD)
        for topic in topics:
            kube.create({"kind": KIND, "metadata": {"name": topic}, "spec": {}})
        folder = lab.folder("operator")
        no_server = Path(__file__).with_name("HealthCheckAndMetricsServer.java")
        subprocess.run(["javac", "-proc:none", "-cp", jars, "-d", folder, no_server], check=True)
        env = {
            "PATH": os.environ["PATH"],
            "KUBECONFIG": str(kube.kubeconfig),
            "KUBERNETES_AUTH_TRYSERVICEACCOUNT": "false",
            "STRIMZI_NAMESPACE": kube.namespace,
            "STRIMZI_KAFKA_BOOTSTRAP_SERVERS": kafka.bootstrap,
            "STRIMZI_LOG_LEVEL": "WARN",
            "STRIMZI_USE_FINALIZERS": "false",
            "STRIMZI_FULL_RECONCILIATION_INTERVAL_MS": "3600000",
            "STRIMZI_MAX_QUEUE_SIZE": str(10 * len(topics)),
            "STRIMZI_MAX_BATCH_SIZE": str(len(topics)),
            "STRIMZI_MAX_BATCH_LINGER_MS": str(1000 * LINGER_SECONDS),
        }
        command = ["java", "-cp", f"{folder}:{jars}", MAIN_CLASS]
        super().__init__(command, folder / "operator.log", env)
        self.wait_until_settled()

    def store(self, key: str, value: int) -> None:
        for topic in self._topics:
            self._kube.patch(KIND, topic, {"spec": {"config": {key: value}}})

    def wait_until_settled(self) -> None:
        def settled() -> bool:
            return all(
                item.get("status", {}).get("observedGeneration") == item["metadata"]["generation"]
                for item in self._kube.list(KIND)
            )

        def idle() -> bool:
            """Each status that it writes makes it look at that topic once more."""
            before, seconds = cpu_seconds(self.pid), LINGER_SECONDS + 1
            time.sleep(seconds)
            return cpu_seconds(self.pid) - before < IDLE_LOAD * seconds

        self.wait_until(lambda: idle() and settled(), 600)
