"""Turns a Pod's spec into commands, environments and folders.

Processes have no file system or network of their own. So mount paths and declared ports are
rewritten, in arguments and in the environment, to a private folder and to free loopback ports.
"""

import base64
import re
from pathlib import Path

from harness.product import BINARY, clean_environment
from labkit.kube_client import NotFound
from labkit.ports import free_port

SERVICE_ACCOUNT_DIR = "/var/run/secrets/kubernetes.io/serviceaccount"
BINARY_NAME = "kafka-retention"
PROBES = ("startupProbe", "readinessProbe", "livenessProbe")


def expand(text, variables):
    """$(NAME) as Kubernetes reads it: $$ is one $, and an unknown name stays as written."""
    return re.sub(
        r"\$\$|\$\(([^)]*)\)", lambda m: "$" if m[0] == "$$" else variables.get(m[1], m[0]), text
    )


def declared_ports(container):
    ports = [port["containerPort"] for port in container.get("ports", [])]
    for probe in (container.get(kind, {}) for kind in PROBES):
        ports.append((probe.get("httpGet") or probe.get("tcpSocket") or {}).get("port"))
    return [port for port in ports if isinstance(port, int)]


class PodSpec:
    def __init__(self, kube, pod, directory, api_port):
        self.kube, self.pod, self.directory, self.api_port = kube, pod, directory, api_port
        self.spec, self.metadata = pod["spec"], pod["metadata"]
        self.containers = self.spec.get("initContainers", []) + self.spec["containers"]
        self.ports = {port: free_port() for c in self.containers for port in declared_ports(c)}

    def port(self, container, port):
        """The real port for a container's port number or name."""
        names = {p.get("name"): p["containerPort"] for p in container.get("ports", [])}
        return self.ports[names.get(port, port)]

    def volume(self, name):
        return self.directory / "volumes" / name

    def write_volumes(self):
        """Call it again to renew tokens and pick up changed Secrets, as the kubelet would."""
        for volume in self.spec.get("volumes", []):
            folder = self.volume(volume["name"])
            folder.mkdir(parents=True, exist_ok=True)
            for source in volume.get("projected", {}).get("sources", [volume]):
                for name, content in self._files(source).items():
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / "..new").write_bytes(content)
                    (folder / "..new").replace(folder / name)

    def _files(self, source):
        for key, kind in (("secret", "Secret"), ("configMap", "ConfigMap")):
            if reference := source.get(key):
                data = self._data(kind, reference)
                if "items" not in reference:
                    return data
                return {
                    item["path"]: data[item["key"]]
                    for item in reference["items"]
                    if item["key"] in data or not reference.get("optional")
                }
        if "downwardAPI" in source:
            items = source["downwardAPI"]["items"]
            return {item["path"]: self._field(item["fieldRef"]).encode() for item in items}
        if token := source.get("serviceAccountToken"):
            return {token["path"]: self._token(token).encode()}
        if "emptyDir" in source:
            return {}
        raise NotImplementedError(f"volume {source}")

    def _data(self, kind, reference):
        name = reference.get("secretName") or reference["name"]
        try:
            data = self.kube.get(kind, name, self.metadata["namespace"]).get("data", {})
        except NotFound:
            if reference.get("optional"):
                return {}
            raise
        decode = base64.b64decode if kind == "Secret" else str.encode
        return {key: decode(value) for key, value in data.items()}

    def _token(self, projection):
        request = {
            "expirationSeconds": projection["expirationSeconds"],
            "audiences": [projection["audience"]] if "audience" in projection else [],
            "boundObjectRef": {"apiVersion": "v1", "kind": "Pod", "name": self.metadata["name"]},
        }
        name = f"{self.spec['serviceAccountName']}/token"
        path = self.kube.path("ServiceAccount", name, self.metadata["namespace"])
        return self.kube.request("POST", path, {"spec": request})["status"]["token"]

    def _field(self, reference):
        path = reference["fieldPath"]
        if keyed := re.fullmatch(r"metadata\.(\w+)\['(.*)'\]", path):
            return self.metadata.get(keyed[1], {}).get(keyed[2], "")
        section, name = path.split(".")
        return "127.0.0.1" if section == "status" else self.pod[section][name]

    def _value(self, variable, variables):
        """None for an optional value that is missing."""
        source = variable.get("valueFrom")
        if not source:
            return expand(variable.get("value", ""), variables)
        if "fieldRef" in source:
            return self._field(source["fieldRef"])
        for key, kind in (("secretKeyRef", "Secret"), ("configMapKeyRef", "ConfigMap")):
            if reference := source.get(key):
                data = self._data(kind, reference)
                if reference["key"] not in data and reference.get("optional"):
                    return None
                return data[reference["key"]].decode()
        raise NotImplementedError(f"variable {variable}")

    def _variables(self, container):
        variables = {
            "HOSTNAME": self.metadata["name"],
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": str(self.api_port),
        }
        for source in container.get("envFrom", []):
            kind, key = (
                ("Secret", "secretRef") if "secretRef" in source else ("ConfigMap", "configMapRef")
            )
            for name, value in self._data(kind, source[key]).items():
                variables[source.get("prefix", "") + name] = value.decode()
        for variable in container.get("env", []):
            if (value := self._value(variable, variables)) is not None:
                variables[variable["name"]] = value
        return variables

    def _localize(self, container, text):
        mounts = {
            mount["mountPath"].rstrip("/"): self.volume(mount["name"]) / mount.get("subPath", "")
            for mount in container.get("volumeMounts", [])
        }
        # With no token mounted, the product must not find that of a pod that the tests run in.
        mounts.setdefault(SERVICE_ACCOUNT_DIR, self.directory / "no-service-account")
        paths = "|".join(map(re.escape, sorted(mounts, key=len, reverse=True)))
        text = re.sub(rf"(?<![\w./-])({paths})(?![\w.-])", lambda m: str(mounts[m[1]]), text)
        return re.sub(
            r"(?<![\w.\]-])(?:0\.0\.0\.0|\[::\]|127\.0\.0\.1|localhost)?:(\d+)\b",
            lambda m: f"127.0.0.1:{self.ports[int(m[1])]}" if int(m[1]) in self.ports else m[0],
            text,
        )

    def launch(self, container, command=None):
        """The command and the environment of a container, or of a `command` run inside it."""
        variables = self._variables(container)
        if not command:
            if "command" not in container and BINARY_NAME not in container["image"]:
                raise ValueError(f"container {container['name']} needs a command")
            command = container.get("command", [BINARY_NAME]) + container.get("args", [])
        command = [self._localize(container, expand(word, variables)) for word in command]
        variables.setdefault("KAFKA_RETENTION_SERVICE_ACCOUNT_DIR", SERVICE_ACCOUNT_DIR)
        if Path(command[0]).name == BINARY_NAME:
            command[0] = str(BINARY)
            # Left to its default address, it would bind beyond loopback and clash with other pods.
            for port in declared_ports(container)[:1]:
                variables.setdefault("KAFKA_RETENTION_LISTEN", f":{port}")
        env = {name: self._localize(container, value) for name, value in variables.items()}
        return command, clean_environment() | {"HOME": str(self.directory)} | env
