"""Each way to reach and log in to a real API server, and rotation with no restart."""

import base64
import contextlib
import json
import re
import select
import shutil
import socket
import socketserver
import threading

import pytest

from harness.api_driver import ApiDriver, Refused
from labkit.pki import Authority

EXEC_VERSION = "client.authentication.k8s.io/v1"


def identity(api):
    """Who the server takes us for. It says so when it refuses."""
    with pytest.raises(Refused, match="^denied: .*cannot get resource") as refusal:
        api("get", "anything")
    return re.search(r'User "(?:[^"]*:)?([^"]*)"', str(refusal.value))[1]


def token_of(kube, account):
    kube.apply({"kind": "ServiceAccount", "metadata": {"name": account}})
    return kube.service_account_token(account)


@pytest.fixture
def kubeconfig(kube, workdir):
    """Writes, or rewrites, a kubeconfig, and returns the environment that names it."""

    def write(user, cluster=None):
        cluster = {"server": kube.url, "certificate-authority": str(kube.ca)} | (cluster or {})
        config = {
            "current-context": "it",
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
            "clusters": [{"name": "it", "cluster": cluster}],
            "users": [{"name": "it", "user": user}],
        }
        (workdir / "kubeconfig").write_text(json.dumps(config))
        return {"KUBECONFIG": workdir / "kubeconfig"}

    return write


@pytest.fixture
def plugin(kubeconfig, workdir):
    """Makes a shell script the kubeconfig's credential plugin."""

    def install(script, **fields):
        (workdir / "plugin").write_text(f'#!/bin/sh\ncd "{workdir}"\n{script}\n')
        (workdir / "plugin").chmod(0o700)
        return kubeconfig({"exec": {"apiVersion": EXEC_VERSION, "command": "./plugin", **fields}})

    return install


def test_k2_a_pod_picks_up_a_new_token_and_a_new_ca(product, kube, workdir):
    shutil.copy(kube.ca, workdir / "ca.crt")
    (workdir / "token").write_text(token_of(kube, "first"))
    env = {
        "KUBECONFIG": None,
        "KUBERNETES_SERVICE_HOST": "127.0.0.1",
        "KUBERNETES_SERVICE_PORT": kube.port,
        "KAFKA_RETENTION_SERVICE_ACCOUNT_DIR": workdir,
    }
    with ApiDriver(product, env) as api:
        assert identity(api) == "first"
        (workdir / "token").write_text(token_of(kube, "second") + "\n")
        assert identity(api) == "second"
        shutil.copy(Authority(workdir / "other", "other").cert, workdir / "ca.crt")
        with pytest.raises(Refused, match="^failed: .*certificate"):
            api("get", "anything")
        shutil.copy(kube.ca, workdir / "ca.crt")
        assert identity(api) == "second"


def test_k2_a_new_client_certificate_is_picked_up(product, kube, kubeconfig, workdir):
    env = kubeconfig({"client-certificate": "user.crt", "client-key": "user.key"})
    with ApiDriver(product, env) as api:
        for name in ("first", "second"):
            issued = kube.authority.issue(name)
            shutil.copy(issued.cert, workdir / "user.crt")
            shutil.copy(issued.key, workdir / "user.key")
            assert identity(api) == name


def test_k2_a_rewritten_kubeconfig_is_picked_up(product, kube, kubeconfig, workdir):
    def embedded(path):
        return base64.b64encode(path.read_bytes()).decode()

    other = {"certificate-authority-data": embedded(Authority(workdir / "other", "other").cert)}
    with ApiDriver(product, kubeconfig({"token": "lapsed"}, other)) as api:
        with pytest.raises(Refused, match="certificate"):
            api("get", "anything")
        kubeconfig({"token": "lapsed"})
        with pytest.raises(Refused, match=r"^denied: Unauthorized \(HTTP 401\)$"):
            api("get", "anything")
        issued = kube.authority.issue("new")
        kubeconfig(
            {
                "client-certificate-data": embedded(issued.cert),
                "client-key-data": embedded(issued.key),
            }
        )
        assert identity(api) == "new"


def test_impersonation_is_kept(product, kube, kubeconfig):
    user = {"token": kube.token, "as": "guest", "as-groups": ["a"], "as-user-extra": {"a/b": ["c"]}}
    with ApiDriver(product, kubeconfig(user)) as api:
        assert identity(api) == "guest"


def test_tls_server_name_is_what_the_certificate_must_have(product, kube, kubeconfig):
    user = {"token": kube.token}
    with ApiDriver(product, kubeconfig(user, {"tls-server-name": "localhost"})) as api:
        assert api("raw", path="/livez") == "ok"
    with (
        ApiDriver(product, kubeconfig(user, {"tls-server-name": "other.localhost"})) as api,
        pytest.raises(Refused, match=r"subject name matches .*other\.localhost"),
    ):
        api("raw", path="/livez")


def test_an_unknown_server_is_trusted_only_on_request(product, kube, kubeconfig):
    user, cluster = {"token": kube.token}, {"certificate-authority": ""}
    with (
        ApiDriver(product, kubeconfig(user, cluster)) as api,
        pytest.raises(Refused, match="certificate"),
    ):
        api("raw", path="/livez")
    with ApiDriver(product, kubeconfig(user, cluster | {"insecure-skip-tls-verify": True})) as api:
        assert api("raw", path="/livez") == "ok"


def test_the_system_store_counts_only_where_the_kubeconfig_names_no_ca(
    product, kube, kubeconfig, workdir
):
    user, system = {"token": kube.token}, {"SSL_CERT_FILE": kube.ca}
    with ApiDriver(product, kubeconfig(user, {"certificate-authority": ""}) | system) as api:
        assert api("raw", path="/livez") == "ok"
    other = {"certificate-authority": str(Authority(workdir / "other", "other").cert)}
    with (
        ApiDriver(product, kubeconfig(user, other) | system) as api,
        pytest.raises(Refused, match="certificate"),
    ):
        api("raw", path="/livez")


def test_no_token_is_sent_without_tls(product, kubeconfig):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        cluster = {"server": f"http://127.0.0.1:{server.getsockname()[1]}/prefix/"}
        with ApiDriver(product, kubeconfig({"token": "hunter2"}, cluster)) as api:
            api.send("raw", path="/livez")
            with server.accept()[0] as connection:
                request = connection.recv(4096)
                connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")
                assert api.receive() == "ok"
    assert request.startswith(b"GET /prefix/livez ")
    assert b"hunter2" not in request


def test_proxy_url_is_used(product, kube, kubeconfig):
    asked = []

    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            asked.append(self.request.recv(4096).split()[:2])
            self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            with (
                socket.create_connection(("127.0.0.1", kube.port)) as server,
                contextlib.suppress(OSError),
            ):
                other = {server: self.request, self.request: server}
                while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    with socketserver.TCPServer(("127.0.0.1", 0), Tunnel) as tunnel:
        threading.Thread(target=tunnel.handle_request, daemon=True).start()
        cluster = {"proxy-url": f"http://127.0.0.1:{tunnel.server_address[1]}"}
        with ApiDriver(product, kubeconfig({"token": kube.token}, cluster)) as api:
            assert api("raw", path="/livez") == "ok"
    assert asked == [[b"CONNECT", f"127.0.0.1:{kube.port}".encode()]]


def test_a_plugin_runs_again_only_when_its_answer_lapses(product, kube, plugin, workdir):
    def answers(*statuses):
        lines = [
            json.dumps({"apiVersion": EXEC_VERSION, "kind": "ExecCredential", "status": status})
            for status in statuses
        ]
        (workdir / "answers").write_text("\n".join(lines))

    issued = kube.authority.issue("certified")
    answers(
        {"token": "revoked"},
        {"token": token_of(kube, "brief"), "expirationTimestamp": "2020-01-01T00:00:00Z"},
        {"clientCertificateData": issued.cert.read_text(), "clientKeyData": issued.key.read_text()},
    )
    env = plugin(
        'echo "$1|$REGION|$KUBERNETES_EXEC_INFO" >>runs\nsed -n "$(wc -l <runs)p" answers',
        args=["two words"],
        env=[{"name": "REGION", "value": "north"}],
        provideClusterInfo=True,
    )
    with ApiDriver(product, env | {"REGION": "south"}) as api:
        assert [identity(api) for _ in range(3)] == ["brief", "certified", "certified"]
    runs = (workdir / "runs").read_text().splitlines()
    argument, region, info = runs[0].split("|")
    assert (len(runs), argument, region) == (3, "two words", "north")
    assert json.loads(info)["spec"]["cluster"]["server"] == kube.url


@pytest.mark.parametrize(
    ("script", "fields", "expected"),
    [
        ("exit 3", {}, "denied: credential plugin .*plugin: it failed with exit code 3"),
        ("echo hunter2", {}, "denied: .*printed no ExecCredential"),
        ("exec yes", {}, "denied: .*more than the limit"),
        ("exec sleep 600", {}, "timed out: credential plugin"),
        ("", {"command": "./absent", "installHint": "Install it."}, "No such file.*Install it."),
        ("", {"interactiveMode": "Always"}, "needs a terminal"),
    ],
)
def test_a_broken_plugin_is_named(product, plugin, script, fields, expected):
    with ApiDriver(product, plugin(script, **fields)) as api:
        with pytest.raises(Refused, match=expected) as refusal:
            api("get", "anything", timeout_ms=300 if "sleep" in script else 60000)
        assert "hunter2" not in str(refusal.value)
