"""The three ways to add the sidecar, each with a real consumer."""

import base64
import json
import os
import ssl
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml

from harness.charts import Release
from harness.offsets import saved
from labkit.kube_client import ApiError
from labkit.lab import ROOT
from labkit.wait import eventually

LABEL = {"kafkaretention.io/inject": "true"}
GROUPS = {"kafkaretention.io/groups": "billing,audit"}
SIDECAR = ROOT / "deploy/sidecar"
# Reads five records, prints their offsets, commits, and waits for SIGTERM.
CONSUMER = """
import signal, sys
from confluent_kafka import Consumer
consumer = Consumer({"bootstrap.servers": sys.argv[1], "group.id": "billing",
                     "auto.offset.reset": "earliest", "enable.auto.commit": False})
consumer.subscribe(["orders"])
offsets = [message.offset() for message in consumer.consume(5, 60)]
consumer.commit(asynchronous=False)
consumer.close()
print("read", offsets, flush=True)
signal.pause()
"""


def pod_template(bootstrap="unused", labels=LABEL, annotations=GROUPS, **spec):
    app = {
        "name": "app",
        "image": "consumer",
        "command": ["python", "-c", CONSUMER, bootstrap],
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    spec = {
        "serviceAccountName": "billing",
        "automountServiceAccountToken": False,
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [app],
    } | spec
    metadata = {"labels": {"app": "billing"} | labels, "annotations": annotations}
    return {"metadata": metadata, "spec": spec}


def deployment(template):
    selector = {"matchLabels": {"app": "billing"}}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "consumer", "labels": LABEL},
        "spec": {"selector": selector, "template": template},
    }


def admit(kube, template):
    """The spec of the pod that the API server would make."""
    pod = template | {"metadata": template["metadata"] | {"name": "trial"}}
    return kube.request("POST", kube.path("Pod") + "?dryRun=All", pod)["spec"]


def init_names(spec):
    return [container["name"] for container in spec.get("initContainers", [])]


@pytest.fixture(autouse=True)
def account(kube):
    kube.create({"kind": "ServiceAccount", "metadata": {"name": "billing"}})


@pytest.fixture
def injector(kube, account):
    def refuses():
        try:
            admit(kube, pod_template(annotations={}))
        except ApiError as error:
            return "kafkaretention.io/groups" in str(error)
        return False

    release = Release(kube)
    accounts = [{"namespace": kube.namespace, "name": "billing"}]
    release.apply(replicas=0, sidecar={"inject": True, "serviceAccounts": accounts})
    eventually(lambda: init_names(admit(kube, pod_template())) and refuses())
    yield
    release.uninstall()
    eventually(lambda: not refuses() and not init_names(admit(kube, pod_template())))


def bind_role(kube):
    subject = f"--serviceaccount={kube.namespace}:billing"
    kube.kubectl("create", "rolebinding", "sidecar", "--role=kafka-retention-sidecar", subject)


def by_admission(request, kube, kafka, workdir):
    request.getfixturevalue("injector")
    annotations = GROUPS | {"kafkaretention.io/connection-secret": "own"}
    kube.create(deployment(pod_template(kafka.bootstrap, annotations=annotations)))
    return "own"


def by_component(request, kube, kafka, workdir):
    plain = deployment(pod_template()) | {"metadata": {"name": "plain"}}
    plain["spec"]["replicas"] = 0
    workloads = [deployment(pod_template(kafka.bootstrap)), plain]
    (workdir / "app.yaml").write_text(yaml.safe_dump_all(workloads))
    overlay = {"resources": ["app.yaml"], "components": [os.path.relpath(SIDECAR, workdir)]}
    (workdir / "kustomization.yaml").write_text(yaml.safe_dump(overlay))
    kube.kubectl("apply", "-k", workdir)
    assert not init_names(kube.get("Deployment", "plain")["spec"]["template"]["spec"])
    bind_role(kube)
    return "kafka-retention-connection"


def by_snippet(request, kube, kafka, workdir):
    snippet = yaml.safe_load((SIDECAR / "patch.yaml").read_text())["spec"]["template"]["spec"]
    kube.kubectl("apply", "-f", SIDECAR / "role.yaml")
    bind_role(kube)
    kube.create(deployment(pod_template(kafka.bootstrap, labels={}, **snippet)))
    return "kafka-retention-connection"


@pytest.mark.parametrize("add", [by_admission, by_component, by_snippet])
def test_a_consumer_resumes_after_its_offsets_are_gone(request, kube, kafka, pods, workdir, add):
    restricted = {"pod-security.kubernetes.io/enforce": "restricted"}
    kube.patch("Namespace", kube.namespace, {"metadata": {"labels": restricted}})
    kafka.create_topic("orders")
    kafka.produce("orders", 10)
    secret = add(request, kube, kafka, workdir)
    kube.apply_secret(secret, {"client.properties": f"bootstrap.servers={kafka.bootstrap}\n"})

    def run_consumer():
        pod = pods.run_pending("app=billing")[0].wait_ready()
        eventually(lambda: "read" in pod["app"].process.output())
        assert "volumeMounts" not in pod["app"].spec, "the consumer gets no token"
        pod.delete()
        return pod["app"].process.output()

    assert "read [0, 1, 2, 3, 4]" in run_consumer()
    assert saved(kube) == {0: 5}
    kafka.delete_group("billing")
    assert "read [5, 6, 7, 8, 9]" in run_consumer()
    reporter = "kafkaretention.io/sidecar"
    events = [event for event in kube.list("Event") if event["reportingComponent"] == reporter]
    assert {event["involvedObject"]["name"] for event in events} == {pods.started[1].name}


class Mesh(BaseHTTPRequestHandler):
    """A webhook that appends a proxy as a native sidecar."""

    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        proxy = {"name": "proxy", "image": "proxy", "restartPolicy": "Always"}
        patch = json.dumps([{"op": "add", "path": "/spec/initContainers/-", "value": proxy}])
        review["response"] = {
            "uid": review.pop("request")["uid"],
            "allowed": True,
            "patchType": "JSONPatch",
            "patch": base64.b64encode(patch.encode()).decode(),
        }
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(review).encode())


@pytest.fixture
def mesh(kube):
    server = HTTPServer(("127.0.0.1", 0), Mesh)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(kube.serving.bundle)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    rule = {
        "apiGroups": [""],
        "apiVersions": ["v1"],
        "operations": ["CREATE"],
        "resources": ["pods"],
    }
    webhook = {
        "name": "mesh.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "objectSelector": {"matchLabels": {"mesh": "true"}},
        "rules": [rule],
        "clientConfig": {
            "url": f"https://127.0.0.1:{server.server_port}",
            "caBundle": base64.b64encode(kube.ca.read_bytes()).decode(),
        },
    }
    kind = "MutatingWebhookConfiguration"
    kube.create({"kind": kind, "metadata": {"name": "mesh"}, "webhooks": [webhook]})
    yield
    kube.delete(kind, "mesh")
    server.shutdown()
    server.server_close()


@pytest.mark.usefixtures("injector", "mesh")
def test_injection_is_idempotent_comes_last_and_spares_other_pods(kube):
    injected = admit(kube, pod_template())
    snippet = yaml.safe_load((SIDECAR / "patch.yaml").read_text())["spec"]["template"]["spec"]
    snippet["initContainers"][0]["imagePullPolicy"] = "IfNotPresent"
    assert injected == admit(kube, pod_template(labels={}, **snippet))
    assert admit(kube, pod_template(**injected)) == injected

    for labels in {}, {"kafkaretention.io/inject": "false"}:
        spec = admit(kube, pod_template(labels=labels))
        assert not spec.keys() & {"initContainers", "volumes"}

    meshed = pod_template(
        labels=LABEL | {"mesh": "true"},
        initContainers=[{"name": "migrate", "image": "migrate"}],
        automountServiceAccountToken=True,
    )
    eventually(lambda: "proxy" in init_names(admit(kube, meshed)))
    spec = admit(kube, meshed)
    assert init_names(spec) == ["migrate", "proxy", "kafka-retention"]
    assert spec["initContainers"][-1] == injected["initContainers"][0]


@pytest.mark.usefixtures("injector")
def test_injection_shares_the_mount_that_has_the_consumers_position_files(kube):
    def mounts(source):
        template = pod_template(
            annotations=GROUPS | {"kafkaretention.io/positions-from": source},
            volumes=[{"name": name, "emptyDir": {}} for name in ("data", "other")],
            initContainers=[{"name": "migrate", "image": "migrate"}],
        )
        template["spec"]["containers"][0]["volumeMounts"] = [
            {"name": "other", "mountPath": "/da"},
            {"name": "data", "mountPath": "/data", "subPath": "app"},
        ]
        sidecar = admit(kube, template)["initContainers"][-1]
        return [item for item in sidecar["volumeMounts"] if item["name"] in ("data", "other")]

    shared = [{"name": "data", "mountPath": "/data", "subPath": "app"}]
    assert mounts("spark:/data/a:b") == mounts("librdkafka:/data") == shared
    assert mounts("spark:/elsewhere") == mounts("nonsense") == []
