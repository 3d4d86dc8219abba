"""The product's controller, as the demo and the benchmarks run it."""

import os
from pathlib import Path
from typing import Any

from labkit import web
from labkit.kafka_client import KafkaClient
from labkit.kube import Kube
from labkit.kube_client import Json
from labkit.lab import ROOT, Lab
from labkit.ports import free_port
from labkit.process import Process
from labkit.wait import eventually

BINARY = Path(os.environ.get("KAFKA_RETENTION_BIN", ROOT / "build/kafka-retention"))
POLICY_KIND = "KafkaRetentionPolicy"


def policy_manifest(kafka: KafkaClient, name: str = "main", **spec: Any) -> Json:
    return {
        "apiVersion": "kafkaretention.io/v1alpha1",
        "kind": POLICY_KIND,
        "metadata": {"name": name},
        "spec": {"kafka": {"bootstrapServers": kafka.bootstrap.split(",")}} | spec,
    }


def wait_until_ready(kube: Kube, name: str = "main", timeout: float = 120) -> Any:
    """Returns the policy's status once it is Ready for its current spec."""

    def check() -> Any:
        policy = kube.get(POLICY_KIND, name)
        status = policy["status"]
        ready = {item["type"]: item["status"] for item in status["conditions"]}["Ready"] == "True"
        return ready and status["observedGeneration"] == policy["metadata"]["generation"] and status

    return eventually(check, timeout)


class Controller(Process):
    """Watches the namespace of `kube`, and ends with the lab."""

    def __init__(self, lab: Lab, kube: Kube, *flags: str) -> None:
        self.port = free_port()
        command: list[str | Path] = [BINARY, "controller", "--kubeconfig", kube.kubeconfig]
        command += ["--namespace", kube.namespace, "--listen", f"127.0.0.1:{self.port}"]
        super().__init__([*command, *flags], lab.folder("controller") / "controller.log")
        self.wait_until(lambda: self.get("/readyz"))

    def get(self, path: str) -> str:
        return web.get(self.port, path)

    def samples(self, name: str, label: str) -> dict[str, float]:
        """The metric kafka_retention_NAME, summed for each value of one label."""
        return web.sums(self.get("/metrics"), f"kafka_retention_{name}", label)
