"""A Kubernetes control plane: etcd, the API server and the controller manager. No kubelet."""

import base64
import contextlib
import copy
import os
import secrets
import subprocess
from pathlib import Path
from typing import Any, Self

import yaml

from labkit.kube_client import ApiError, Json, KubeClient
from labkit.pki import Authority
from labkit.ports import free_port, is_listening
from labkit.process import Process
from labkit.wait import eventually

CRDS = Path(__file__).resolve().parents[3] / "crds"

# The rest deal with nodes, networks and clouds, and would only cost CPU.
CONTROLLERS = (
    "clusterrole-aggregation,deployment,disruption,garbagecollector,job,namespace,"
    "persistentvolume-binder,pv-protection,pvc-protection,replicaset,root-ca-cert-publisher,"
    "serviceaccount,statefulset"
)


class Kube(KubeClient):
    """The servers, and an administrator's client for them."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.authority = Authority(directory / "pki")
        super().__init__(free_port(), self.authority.cert, secrets.token_hex(16))
        self.url = f"https://127.0.0.1:{self.port}"
        self.serving = self.authority.issue("kube-apiserver", ["127.0.0.1", "localhost"])
        self._signing = self.authority.issue("service-accounts")
        self._etcd_port = free_port()
        self._processes: dict[str, Process] = {}  # shared with the clients of `new_namespace`
        self.kubeconfig = self.write_kubeconfig()

    def start(self) -> Self:
        client, peer = (f"http://127.0.0.1:{port}" for port in (self._etcd_port, free_port()))
        etcd = self._spawn(
            "etcd",
            f"--data-dir={self.directory}/etcd",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--unsafe-no-fsync",
            "--experimental-watch-progress-notify-interval=5s",
        )
        etcd.wait_until(lambda: is_listening(self._etcd_port))
        self.start_api_server()
        for path in sorted(CRDS.glob("*.yaml")):
            for document in yaml.load_all(path.read_text(), yaml.CSafeLoader):
                if document and document.get("kind") == "CustomResourceDefinition":
                    self.install_crd(document)
        manager = self._spawn(
            "kube-controller-manager",
            f"--kubeconfig={self.kubeconfig}",
            f"--root-ca-file={self.ca}",
            f"--controllers={CONTROLLERS}",
            "--secure-port=0",
            "--leader-elect=false",
            "--pvclaimbinder-sync-period=1s",
            "--kube-api-qps=200",
            f"--flex-volume-plugin-dir={self.directory}/flex",
        )
        manager.wait_until(lambda: self.list("ServiceAccount"))
        return self

    @property
    def api_server(self) -> Process:
        return self._processes["kube-apiserver"]

    def start_api_server(self) -> None:
        """Also brings it back, on the same port, after `api_server.kill()`."""
        tokens = self.directory / "tokens.csv"
        tokens.write_text(f"{self.token},admin,admin,system:masters\n")
        self._spawn(
            "kube-apiserver",
            f"--etcd-servers=http://127.0.0.1:{self._etcd_port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/16",
            f"--tls-cert-file={self.serving.cert}",
            f"--tls-private-key-file={self.serving.key}",
            f"--client-ca-file={self.ca}",
            f"--token-auth-file={tokens}",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={self._signing.cert}",
            f"--service-account-signing-key-file={self._signing.key}",
            # Streamed lists stall on this etcd, which cannot report progress on demand.
            "--feature-gates=MutatingAdmissionPolicy=true,WatchList=false",
            "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
        )
        self.api_server.wait_until(self._ready)

    def _ready(self) -> bool:
        with contextlib.suppress(ApiError):
            return bool(self.request("GET", "/readyz") == "ok")
        return False

    def _spawn(self, program: str, *arguments: str) -> Process:
        # Go's default collects the garbage of such small heaps all the time.
        log, env = self.directory / f"{program}.log", os.environ | {"GOGC": "300"}
        self._processes[program] = Process([program, *arguments], log, env)
        return self._processes[program]

    def install_crd(self, crd: Json) -> None:
        self.apply(crd)
        kind = crd["spec"]["names"]["kind"]
        eventually(lambda: self.list(kind) is not None, what=f"{kind} to be served")

    def uninstall_crd(self, crd: Json) -> None:
        kind, name = "CustomResourceDefinition", crd["metadata"]["name"]
        self.delete(kind, name)
        eventually(lambda: all(item["metadata"]["name"] != name for item in self.list(kind)))
        self._resources.clear()

    def write_kubeconfig(self, *, token: str = "", server: str = "") -> Path:
        """A kubeconfig for this namespace; by default the administrator's."""
        cluster = {
            "server": server or self.url,
            "certificate-authority-data": base64.b64encode(self.ca.read_bytes()).decode(),
        }
        context = {"cluster": "lab", "user": "lab", "namespace": self.namespace}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "lab", "user": {"token": token or self.token}}],
            "contexts": [{"name": "lab", "context": context}],
        }
        path = self.directory / f"kubeconfig-{secrets.token_hex(4)}"
        path.touch(0o600)
        path.write_text(yaml.safe_dump(config))
        return path

    def new_namespace(self, name: str = "") -> Self:
        """Creates a namespace, and returns a client whose calls and kubeconfig default to it."""
        scoped = copy.copy(self)
        scoped.namespace = name or f"test-{secrets.token_hex(4)}"
        scoped.kubeconfig = scoped.write_kubeconfig()
        self.create({"kind": "Namespace", "metadata": {"name": scoped.namespace}})
        eventually(lambda: scoped.get("ServiceAccount", "default"), interval=0.01)
        return scoped

    def kubectl(
        self, *arguments: str | Path, stdin: str = "", check: bool = True
    ) -> subprocess.CompletedProcess[str]:
        flags = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.directory}/kubectl"]
        done = subprocess.run(
            ["kubectl", *flags, *arguments], input=stdin, capture_output=True, text=True
        )
        if check and done.returncode != 0:
            raise RuntimeError(f"kubectl {arguments} failed: {done.stderr}")
        return done

    def service_account_token(self, name: str, namespace: str | None = None) -> str:
        path = self.path("ServiceAccount", f"{name}/token", namespace)
        return str(self.request("POST", path, {"spec": {}})["status"]["token"])

    def apply_secret(self, name: str, values: dict[str, str]) -> Any:
        data = {key: base64.b64encode(value.encode()).decode() for key, value in values.items()}
        return self.apply({"kind": "Secret", "metadata": {"name": name}, "data": data})

    def create_claim(
        self, name: str, capacity: str, labels: dict[str, str] | None = None, request: str = ""
    ) -> Any:
        """A claim bound to a volume of `capacity`. It may `request` less than it gets."""
        volume = f"{self.namespace}-{name}-{secrets.token_hex(2)}"
        common = {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}
        volume_spec = {
            "capacity": {"storage": capacity},
            "hostPath": {"path": "/unused"},
            "claimRef": {"namespace": self.namespace, "name": name},
        }
        claim_spec = {
            "volumeName": volume,
            "resources": {"requests": {"storage": request or capacity}},
        }
        self.create(
            {"kind": "PersistentVolume", "metadata": {"name": volume}, "spec": common | volume_spec}
        )
        kind, metadata = "PersistentVolumeClaim", {"name": name, "labels": labels or {}}
        self.create({"kind": kind, "metadata": metadata, "spec": common | claim_spec})
        eventually(lambda: self.get(kind, name)["status"]["phase"] == "Bound", interval=0.02)
        return self.get(kind, name)

    def resize_claim(self, name: str, capacity: str) -> None:
        """Does what a storage driver does once a volume has grown."""
        size = {"capacity": {"storage": capacity}}
        volume = self.get("PersistentVolumeClaim", name)["spec"]["volumeName"]
        self.patch("PersistentVolume", volume, {"spec": size})
        self.patch("PersistentVolumeClaim", f"{name}/status", {"status": size})
