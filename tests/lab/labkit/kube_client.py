"""A small Kubernetes client, quick enough to poll with."""

import http.client
import json
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

type Json = dict[str, Any]


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status


class NotFound(ApiError, LookupError):
    """A LookupError, so `eventually` waits for the object to appear."""


class KubeClient:
    """Kinds are named as in a manifest ("Secret"). Safe to share between threads."""

    def __init__(self, port: int, ca: Path, token: str, namespace: str = "default") -> None:
        self.port, self.ca, self.token, self.namespace = port, ca, token, namespace
        self._tls = ssl.create_default_context(cafile=ca)
        self._idle: list[http.client.HTTPSConnection] = []
        self._resources: dict[str, tuple[str, str, bool]] = {}

    def request(
        self, method: str, path: str, body: object = None, headers: dict[str, str] | None = None
    ) -> Any:
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
            **(headers or {}),
        }
        status, kind, data = self._exchange(
            method, path, None if body is None else json.dumps(body), headers
        )
        answer = json.loads(data) if "json" in kind else data.decode()
        if status >= 400:
            message = answer.get("message", "") if isinstance(answer, dict) else answer
            raise (NotFound if status == 404 else ApiError)(status, message)
        return answer

    def _exchange(
        self, method: str, path: str, body: str | None, headers: dict[str, str]
    ) -> tuple[int, str, bytes]:
        while True:
            try:
                connection, reused = self._idle.pop(), True
            except IndexError:
                reused = False
                connection = http.client.HTTPSConnection(
                    "127.0.0.1", self.port, context=self._tls, timeout=60
                )
            try:
                connection.request(method, path, body, headers)
                response = connection.getresponse()
                answer = response.status, response.getheader("Content-Type", ""), response.read()
            except ConnectionError, ssl.SSLEOFError:
                connection.close()
                if reused:  # the server closed it while it was idle
                    continue
                raise
            self._idle.append(connection)
            return answer

    def _resource(self, kind: str) -> tuple[str, str, bool]:
        """The API version, the plural, and whether it is namespaced."""
        if kind not in self._resources:
            accept = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
            for root in ("/api", "/apis"):  # the core group first: it has an Event too
                for group in self.request("GET", root, headers={"Accept": accept})["items"]:
                    for version in group["versions"]:
                        api = f"{group['metadata'].get('name', '')}/{version['version']}"
                        for item in version.get("resources", []):
                            self._resources.setdefault(
                                item["responseKind"]["kind"],
                                (api.lstrip("/"), item["resource"], item["scope"] == "Namespaced"),
                            )
        return self._resources[kind]

    def path(
        self, kind: str, name: str = "", namespace: str | None = None, api_version: str = ""
    ) -> str:
        """The namespace "" means all of them. `name` may end in a subresource: "main/status"."""
        preferred, plural, namespaced = self._resource(kind)
        api_version = api_version or preferred
        namespace = self.namespace if namespace is None else namespace
        parts = ["apis" if "/" in api_version else "api", api_version]
        parts += ["namespaces", namespace] if namespaced and namespace else []
        return "/" + "/".join(filter(None, [*parts, plural, name]))

    def _path_of(self, manifest: Json, name: str = "") -> str:
        namespace = manifest["metadata"].get("namespace")
        return self.path(manifest["kind"], name, namespace, manifest.get("apiVersion", ""))

    def _complete(self, manifest: Json) -> Json:
        return {"apiVersion": self._resource(manifest["kind"])[0], **manifest}

    def create(self, manifest: Json) -> Any:
        """As in `apply`, apiVersion and the namespace may be left out."""
        path = self._path_of(manifest) + "?fieldValidation=Strict"
        return self.request("POST", path, self._complete(manifest))

    def apply(self, manifest: Json, manager: str = "lab") -> Any:
        path = self._path_of(manifest, manifest["metadata"]["name"])
        query = urlencode({"fieldManager": manager, "force": "true"})
        headers = {"Content-Type": "application/apply-patch+yaml"}
        return self.request("PATCH", f"{path}?{query}", self._complete(manifest), headers)

    def get(self, kind: str, name: str, namespace: str | None = None) -> Any:
        return self.request("GET", self.path(kind, name, namespace))

    def list(self, kind: str, namespace: str | None = None, selector: str = "") -> Any:
        query = urlencode({"labelSelector": selector})
        return self.request("GET", f"{self.path(kind, '', namespace)}?{query}")["items"]

    def patch(self, kind: str, name: str, changes: Json, namespace: str | None = None) -> Any:
        """A JSON merge patch: None removes a field."""
        headers = {"Content-Type": "application/merge-patch+json"}
        return self.request("PATCH", self.path(kind, name, namespace), changes, headers)

    def delete(self, kind: str, name: str = "", namespace: str | None = None) -> None:
        """Without a name, deletes all of that kind in the namespace."""
        self.request("DELETE", self.path(kind, name, namespace))
