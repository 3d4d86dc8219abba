"""The product's sidecar, as the demo and the benchmarks run it."""

from labkit import web
from labkit.controller import BINARY
from labkit.kafka_client import KafkaClient
from labkit.kube import Kube
from labkit.lab import Lab
from labkit.ports import free_port
from labkit.process import Process
from labkit.wait import eventually


class Sidecar(Process):
    """Keeps its ledger in the namespace of `kube`. It is returned once its gate is open."""

    def __init__(
        self, lab: Lab, kube: Kube, kafka: KafkaClient, group: str, *more: str, poll: float = 0.002
    ) -> None:
        self.port = free_port()
        flags = [] if "--bootstrap-servers" in more else ["--bootstrap-servers", kafka.bootstrap]
        flags += ["--group", group]
        flags += ["--kubeconfig", str(kube.kubeconfig), "--listen", f"127.0.0.1:{self.port}"]
        super().__init__([BINARY, "sidecar", *flags, *more], lab.folder("sidecar") / "sidecar.log")
        eventually(self._is_open, 180, interval=poll, retry_on=(OSError,), what="the gate to open")

    def _is_open(self) -> bool:
        web.get(self.port, "/readyz")
        return True
