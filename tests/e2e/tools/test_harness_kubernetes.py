"""The proxy and the stand-in for the kubelet do what the other tests rely on."""

import http.client
import json
import ssl

import pytest

from harness.pod_spec import expand
from labkit.kube_client import ApiError, KubeClient
from labkit.wait import consistently, eventually

SIDECAR = """
import http.server, os, signal, sys
class Gate(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if os.path.exists(sys.argv[2]) else 503)
        self.end_headers()
signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
host, port = sys.argv[1].split(":")
http.server.HTTPServer((host, int(port)), Gate).serve_forever()
"""


def config_map(name):
    return {"kind": "ConfigMap", "metadata": {"name": name}}


def pod_spec(script, **app):
    sidecar = {
        "name": "gate",
        "image": "python",
        "restartPolicy": "Always",
        "command": ["python", "-c", SIDECAR, ":8080", "/shared/open"],
        "ports": [{"name": "http", "containerPort": 8080}],
        "startupProbe": {"httpGet": {"port": "http", "path": "/"}, "failureThreshold": 100},
        "volumeMounts": [{"name": "shared", "mountPath": "/shared"}],
    }
    return {
        "initContainers": [sidecar],
        "containers": [{"name": "app", "image": "sh", "command": ["sh", "-c", script], **app}],
        "volumes": [
            {"name": "shared", "emptyDir": {}},
            {"name": "login", "secret": {"secretName": "login", "optional": True}},
        ],
    }


def test_a_claim_is_bound_and_can_grow(kube):
    claim = kube.create_claim("data-kafka-0", "2Gi", {"app": "kafka"}, request="1Gi")
    assert claim["status"]["capacity"] == {"storage": "2Gi"}
    kube.resize_claim("data-kafka-0", "3Gi")
    shown = kube.kubectl("get", "pvc", "-o", "jsonpath={.items[*].status.capacity.storage}")
    assert shown.stdout == "3Gi"


def test_the_proxy_fails_chosen_requests(kube, proxy):
    def create(name):
        KubeClient(proxy.port, kube.ca, kube.token).request(
            "POST", kube.path("ConfigMap"), config_map(name)
        )

    proxy.fail(429, verb="POST", path="configmaps", skip=1)
    create("first")
    with pytest.raises(ApiError, match="429"):
        create("refused")
    proxy.drop()
    with pytest.raises(ConnectionError):
        create("dropped")
    proxy.drop_answer()
    with pytest.raises(ConnectionError):
        create("unanswered")

    names = {item["metadata"]["name"] for item in kube.list("ConfigMap")}
    assert names - {"kube-root-ca.crt"} == {"first", "unanswered"}
    assert [request.status for request in proxy.writes()] == [201, 429, None, None]


def test_the_proxy_streams_silences_and_expires_a_watch(kube, proxy):
    def get(path, timeout):
        tls = ssl.create_default_context(cafile=kube.ca)
        connection = http.client.HTTPSConnection("127.0.0.1", proxy.port, context=tls)
        connection.request("GET", path, headers={"Authorization": f"Bearer {kube.token}"})
        connection.sock.settimeout(timeout)
        return connection.getresponse()

    watch = get(kube.path("Secret") + "?watch=true", 60)
    proxy.silence()
    kube.apply_secret("held", {})
    with pytest.raises(TimeoutError):
        get("/version", 0.3)
    proxy.heal()
    assert json.loads(watch.readline())["object"]["metadata"]["name"] == "held"
    proxy.expire_watches()
    assert json.loads(watch.read())["object"]["code"] == 410


def test_variables_expand_as_in_kubernetes():
    assert expand("$(A) $$(A) $(B) $A", {"A": "1"}) == "1 $(A) $(B) $A"


def test_a_pod_waits_for_its_sidecar_which_stops_last(kube, pods):
    kube.apply_secret("login", {"user": "alice"})
    script = (
        "echo $(GREETING) `cat /login/user` `cat $KAFKA_RETENTION_SERVICE_ACCOUNT_DIR/token`;"
        "exec sleep 600"
    )
    env = [
        {"name": "USER", "valueFrom": {"secretKeyRef": {"name": "login", "key": "user"}}},
        {"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
        {"name": "GREETING", "value": "$(USER)@$(POD)"},
    ]
    spec = pod_spec(script, env=env, volumeMounts=[{"name": "login", "mountPath": "/login"}])
    pod = pods.run({"kind": "Pod", "metadata": {"name": "web"}, "spec": spec})
    eventually(lambda: pod["gate"].get("http", "/")[0] == 503)
    consistently(lambda: pod["app"].process is None, 0.3)

    (pod.spec.volume("shared") / "open").touch()
    pod.wait_ready()
    greeting, user, token = eventually(pod["app"].process.output).split()
    assert (greeting, user) == ("alice@web", "alice")
    review = KubeClient(kube.port, kube.ca, token).create(
        {"kind": "SelfSubjectReview", "metadata": {}}
    )
    name = review["status"]["userInfo"]["username"]
    assert name == f"system:serviceaccount:{kube.namespace}:default"

    pod.delete()
    assert pod.events == [("start", "gate"), ("start", "app"), ("term", "app"), ("term", "gate")]
    assert kube.list("Pod") == []


def test_a_job_with_a_sidecar_completes(kube, pods):
    template = {"spec": pod_spec("true") | {"restartPolicy": "Never"}}
    kube.create({"kind": "Job", "metadata": {"name": "once"}, "spec": {"template": template}})
    [pod] = pods.run_pending("job-name=once")
    (pod.spec.volume("shared") / "open").touch()
    assert pod.wait_finished() == "Succeeded"
    eventually(lambda: kube.get("Job", "once")["status"]["succeeded"] == 1)
