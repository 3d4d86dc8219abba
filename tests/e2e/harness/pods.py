"""A stand-in for the kubelet: runs a Pod's containers as processes, and reports its status.

It keeps the order of init containers and native sidecars, startup and readiness probes, restarts,
and the order of termination. Liveness probes run only when a test calls `probe`.
"""

import contextlib
import signal
import subprocess
import threading
import time

from harness.pod_spec import PodSpec
from harness.product import BINARY, Running, assert_no_sanitizer_report, http_get
from labkit.kube_client import NotFound
from labkit.ports import is_listening
from labkit.wait import eventually

TICK_SECONDS = 0.1  # probes run this often, whatever their period
RESTART_DELAY_SECONDS = 0.5


class Container:
    """`process` is the current run, or None before the first. All runs share one log."""

    def __init__(self, pod, spec, is_init):
        self._pod, self.spec, self.name = pod, spec, spec["name"]
        self.is_init = is_init
        self.is_sidecar = is_init and spec.get("restartPolicy") == "Always"
        self.process = None
        self.restarts = 0
        self.started = self.is_product = False
        self._seen_running = self._launched = 0

    def port(self, port):
        return self._pod.spec.port(self.spec, port)

    def get(self, port, path):
        return http_get(self.port(port), path)

    def probe(self, kind):
        """Runs "startupProbe", "readinessProbe" or "livenessProbe". An absent one passes."""
        probe = self.spec.get(kind, {})
        if action := probe.get("httpGet"):
            return 200 <= self.get(action["port"], action["path"])[0] < 400
        if action := probe.get("tcpSocket"):
            return is_listening(self.port(action["port"]))
        if action := probe.get("exec"):
            command, env = self._pod.spec.launch(self.spec, action["command"])
            return subprocess.run(command, env=env, capture_output=True).returncode == 0
        return True

    @property
    def running(self):
        return self.process is not None and self.process.running

    @property
    def finished(self):
        """Whether it has ended and will not be restarted."""
        if self.process is None or self.process.running or self.is_sidecar:
            return False
        policy = self._pod.spec.spec["restartPolicy"]
        succeeded = self.process.exit_code == 0
        return policy == "Never" or (succeeded and (self.is_init or policy == "OnFailure"))

    def tend(self):
        now = time.monotonic()
        if self.running:
            self._seen_running = now
            self.started = self.started or self.probe("startupProbe")
            if not self.started:
                probe = self.spec["startupProbe"]
                allowed = probe["failureThreshold"] * probe["periodSeconds"]
                if now - self._launched > probe.get("initialDelaySeconds", 0) + allowed:
                    self.process.send_signal(signal.SIGTERM)
        elif not self.finished and now - self._seen_running > RESTART_DELAY_SECONDS:
            command, env = self._pod.spec.launch(self.spec)
            self.restarts += self.process is not None
            self.started, self.is_product = False, command[0] == str(BINARY)
            self._launched = self._seen_running = now
            log = self._pod.spec.directory / f"{self._pod.name}-{self.name}.log"
            self.process = Running(command, log, env)
            self._pod.events.append(("start", self.name))


class Pod:
    """`pod["name"]` is a container. `events` lists ("start" or "term", container) in order."""

    def __init__(self, kube, manifest, directory, api_port):
        self._kube = kube
        self.name, self.namespace = (manifest["metadata"][key] for key in ("name", "namespace"))
        self.spec = PodSpec(kube, manifest, directory, api_port)
        self.spec.write_volumes()
        inits = self.spec.spec.get("initContainers", [])
        self._inits = [Container(self, spec, True) for spec in inits]
        self._apps = [Container(self, spec, False) for spec in self.spec.spec["containers"]]
        self.containers = self._inits + self._apps
        self.events = []
        self.phase, self.ready = "Pending", False
        self._faults = []
        self._halt = threading.Event()
        self._thread = threading.Thread(target=self._supervise, daemon=True)
        self._thread.start()

    def __getitem__(self, name):
        return {container.name: container for container in self.containers}[name]

    def wait_ready(self, timeout=60):
        eventually(lambda: self.ready or not self._thread.is_alive(), timeout, what="a ready pod")
        self._raise_faults()
        assert self.ready, f"the pod ended as {self.phase}"
        return self

    def wait_finished(self, timeout=60):
        """Waits until it has run to its end or was deleted, and returns its phase."""
        self._thread.join(timeout)
        assert not self._thread.is_alive(), f"the pod is still {self.phase}"
        self._raise_faults()
        return self.phase

    def delete(self):
        """As `kubectl delete pod`: SIGTERM to the apps, then to the sidecars from last to first."""
        with contextlib.suppress(NotFound):
            self._kube.delete("Pod", self.name, self.namespace)
        self.wait_finished(self.spec.spec["terminationGracePeriodSeconds"] + 30)

    def kill(self):
        """As if the node had lost power. The Pod object is removed too."""
        self._halt.set()
        self._thread.join()
        for container in self.containers:
            if container.process:
                container.process.kill()
        self._remove()

    def _raise_faults(self):
        if self._faults:
            raise self._faults.pop(0)

    def _remove(self):
        path = self._kube.path("Pod", self.name, self.namespace)
        if self._current():
            with contextlib.suppress(NotFound):
                self._kube.request("DELETE", f"{path}?gracePeriodSeconds=0")

    def _current(self):
        """The object's metadata, unless it is gone or is a successor of the same name."""
        with contextlib.suppress(NotFound):
            metadata = self._kube.get("Pod", self.name, self.namespace)["metadata"]
            if metadata["uid"] == self.spec.metadata["uid"]:
                return metadata
        return None

    def _supervise(self):
        try:
            while not self._halt.wait(TICK_SECONDS):
                with contextlib.suppress(ConnectionError):  # a test may stop the API server
                    if self._step():
                        return
        except Exception as error:
            self._faults.append(error)

    def _step(self):
        """Returns whether the pod is over."""
        metadata = self._current()
        if not metadata or "deletionTimestamp" in metadata:
            self._finish()
            self._remove()
            return True
        for container in self.containers:
            container.tend()
            if container.is_init and self.phase == "Pending":
                if container.finished and container.process.exit_code != 0:
                    return self._finish()
                if not (container.started if container.is_sidecar else container.finished):
                    return False
        if all(container.finished for container in self._apps):
            return self._finish()
        serving = [c for c in self.containers if c.is_sidecar or not c.is_init]
        self._report(
            "Running", all(c.running and c.started and c.probe("readinessProbe") for c in serving)
        )
        return False

    def _finish(self):
        deadline = time.monotonic() + self.spec.spec["terminationGracePeriodSeconds"]
        for group in [self._apps, *([container] for container in reversed(self._inits))]:
            running = [container for container in group if container.running]
            for container in running:
                self.events.append(("term", container.name))
                container.process.terminate()
            for container in running:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    container.process.wait(max(deadline - time.monotonic(), 2))
                if (code := container.process.kill()) != 0 and container.is_product:
                    self._faults.append(AssertionError(f"{container.name}: {code} on SIGTERM"))
        succeeded = all(c.process and c.process.exit_code == 0 for c in self._apps)
        self._report("Succeeded" if succeeded else "Failed", False)
        return True

    def _report(self, phase, ready):
        if (phase, ready) != (self.phase, self.ready) and self._current():
            now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
            condition = {"type": "Ready", "status": str(ready), "lastTransitionTime": now}
            status = {"phase": phase, "podIP": "127.0.0.1", "conditions": [condition]}
            with contextlib.suppress(NotFound):
                self._kube.patch("Pod", f"{self.name}/status", {"status": status}, self.namespace)
        self.phase, self.ready = phase, ready


class Pods:
    def __init__(self, kube, directory):
        self._kube, self._directory = kube, directory
        self.started = []

    def run(self, pod, namespace=None, proxy=None):
        """Runs the Pod of that name, or creates one from a manifest first.

        With `proxy`, its containers reach the API server through that.
        """
        kube = self._kube
        eventually(lambda: kube.get("ConfigMap", "kube-root-ca.crt", namespace))
        manifest = kube.get("Pod", pod, namespace) if isinstance(pod, str) else kube.create(pod)
        name, namespace = (manifest["metadata"][key] for key in ("name", "namespace"))
        # Only a pod on a node is deleted gracefully, with a token that lasts until it has stopped.
        binding = {"metadata": {"name": name}, "target": {"name": "lab"}}
        kube.request("POST", kube.path("Pod", f"{name}/binding", namespace), binding)
        directory = self._directory / f"pod{len(self.started)}"
        manifest = kube.get("Pod", name, namespace)
        self.started.append(Pod(kube, manifest, directory, (proxy or kube).port))
        return self.started[-1]

    def run_pending(self, selector="", count=1, namespace=None, proxy=None):
        """Waits for `count` new pods, as a Deployment or a Job makes them, and runs them."""

        def pending():
            found = self._kube.list("Pod", namespace, selector)
            names = [pod["metadata"]["name"] for pod in found if "nodeName" not in pod["spec"]]
            return len(names) >= count and names[:count]

        names = eventually(pending, what=f"{count} pending pods")
        return [self.run(name, namespace, proxy) for name in names]

    def close(self):
        try:
            for pod in reversed(self.started):
                pod.delete()
        finally:
            for pod in self.started:
                pod.kill()
        for log in self._directory.glob("pod*/*.log"):
            assert_no_sanitizer_report(log.read_text(errors="replace"))
