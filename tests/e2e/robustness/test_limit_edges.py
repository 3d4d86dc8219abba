"""Input at a limit of docs/limits.md is taken, and one byte or item more is refused."""

import json
import socket
from pathlib import Path

import pytest

from harness.policies import KIND, MIB
from harness.wide_broker import WideBroker
from labkit.lab import ROOT
from labkit.ports import free_port
from labkit.wait import eventually

POLICY = ROOT / "tests/data/policies/good/minimal.yaml"
SNAPSHOT = ROOT / "tests/data/stored/snapshot-minimal.json"
NO_BROKER = {"bootstrapServers": [f"127.0.0.1:{free_port()}"]}


def refusal(done):
    assert (done.returncode in (1, 2), done.stdout) == (True, ""), done.stderr
    return " ".join(done.stderr.split())


def snapshot(**members):
    return json.dumps({"version": 1, "nowMs": 1} | members)


def volumes(count):
    return snapshot(volumes=[{"id": str(n), "broker": n} for n in range(count)])


# With its list, this has seven values, since keys count.
YAML = "version: 1\nnowMs: 1\nmore: "
SNAPSHOTS = {
    "number": (2**60, lambda n: snapshot(nowMs=n), "2^60"),
    "volumes": (100_000, volumes, "the limit is 100000"),
    "JSON levels": (2048, lambda n: snapshot(more=0).replace("0", nested(n - 1)), "depth"),
    "YAML levels": (100, lambda n: YAML + nested(n - 1), "limit of 100 levels"),
    "YAML values": (500_000, lambda n: YAML + str([0] * (n - 7)), "500000 values"),
    "YAML bytes": (16 * MIB, lambda n: f"{YAML}0\n".ljust(n, "#"), f"{16 * MIB} bytes"),
}


def nested(levels):
    return "[" * levels + "]" * levels


@pytest.mark.parametrize("what", SNAPSHOTS)
def test_a_snapshot_file_may_reach_its_limit(product, what):
    limit, content, words = SNAPSHOTS[what]
    command = ["plan", "-f", POLICY, "--snapshot", "-", "-o", "json"]
    assert words in refusal(product.run(*command, stdin=content(limit + 1), check=False))
    assert json.loads(product.run(*command, stdin=content(limit)).stdout)["topics"] == []


@pytest.mark.parametrize(
    ("limit", "spec"),
    [
        (32, lambda n: {"strimzi": {"namespaces": [f"n{i}" for i in range(n)]}}),
        (1024, lambda n: {"consumers": {"exclude": ["x" * n]}}),
        (4096, lambda n: {"kafka": NO_BROKER | {"config": {"sasl.oauthbearer.scope": "x" * n}}}),
        (249, lambda n: {"excludeTopics": ["x" * n]}),
    ],
)
def test_a_policy_field_may_reach_its_limit(kube, product, limit, spec):
    def policy(count):
        head = {"apiVersion": "kafkaretention.io/v1alpha1", "kind": KIND}
        kafka = {"kafka": NO_BROKER}
        return head | {"metadata": {"name": f"p{count}"}, "spec": kafka | spec(count)}

    command = ["plan", "-f", "-", "--snapshot", SNAPSHOT]
    past = json.dumps(policy(limit + 1))
    assert str(limit) in refusal(product.run(*command, stdin=past, check=False))
    with pytest.raises(Exception, match=str(limit)):
        kube.create(policy(limit + 1))
    product.run(*command, stdin=json.dumps(kube.create(policy(limit))))


def test_a_kubeconfig_may_reach_its_limit(kube, product, workdir):
    text, path = Path(product.env["KUBECONFIG"]).read_text() + "\n", workdir / "padded"
    path.write_text(text.ljust(8 * MIB, "#"))
    product.run("offsets", "export", "--kubeconfig", path)
    path.write_text(text.ljust(8 * MIB + 1, "#"))
    done = product.run("offsets", "export", "--kubeconfig", path, check=False)
    assert f"limit of {8 * MIB} bytes" in refusal(done)


@pytest.mark.parametrize("source", ["certificate-authority", "tokenFile", "exec"])
def test_a_kubeconfigs_credential_may_reach_its_limit(kube, product, workdir, source):
    config = json.loads(kube.kubectl("config", "view", "--raw", "--minify", "-o", "json").stdout)
    cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
    path = workdir / "credential"
    if source == "certificate-authority":
        text = Path(kube.ca).read_text()
        cluster.pop("certificate-authority-data", None)
        cluster[source] = str(path)
    elif source == "tokenFile":
        text, user[source] = user.pop("token"), str(path)
    else:
        version = {"apiVersion": "client.authentication.k8s.io/v1"}
        status = {"kind": "ExecCredential", "status": {"token": user.pop("token")}}
        text = json.dumps(version | status)
        user[source] = version | {"command": "cat", "args": [str(path)], "interactiveMode": "Never"}
    (workdir / "config").write_text(json.dumps(config))
    command = ["offsets", "export", "--kubeconfig", workdir / "config"]
    path.write_text(text.ljust(MIB, "\n"))
    product.run(*command)
    path.write_text(text.ljust(MIB + 1, "\n"))
    assert f"{MIB} bytes" in refusal(product.run(*command, check=False))


def test_a_response_of_the_api_server_may_reach_its_limit(proxy, product):
    def export(size):
        body = b'{"metadata":{"resourceVersion":"1"},"items":[]}'.ljust(size)
        proxy.heal()
        proxy.intercept(lambda exchange: exchange.answer(200, body), times=None)
        return product.run("offsets", "export", env=proxy.env, check=False)

    assert json.loads(export(64 * MIB).stdout)["ledgers"] == []
    assert f"limit of {64 * MIB} bytes" in refusal(export(64 * MIB + 1))


def test_a_probe_may_reach_each_limit(product, workdir):
    def connect(request):
        connection = socket.create_connection(("127.0.0.1", sidecar.port), timeout=30)
        connection.sendall(request)
        return connection

    def status(request):
        with connect(request) as connection:
            return int(connection.recv(12).split()[1])

    def with_head(size):
        """Line breaks do not count."""
        line = b"GET /healthz HTTP/1.1"
        return line + b"\r\n" + b"Cookie: ".ljust(size - len(line), b"x") + b"\r\n\r\n"

    def with_body(size):
        return b"GET /healthz HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % size + bytes(size)

    flags = [f"--bootstrap-servers=127.0.0.1:{free_port()}", "--ledger-file", workdir / "ledger"]
    sidecar = product.start("sidecar", "--group=billing", *flags, listen=True)
    sidecar.wait_log(msg="listening")
    held = [connect(b"GET /healthz HTTP/1.1\r\n") for _ in range(64)]
    try:
        for connection in reversed(held):
            connection.sendall(b"\r\n")
            assert connection.recv(12).split()[1] == b"200"
        assert status(with_body(1024)) == 200
        eventually(lambda: held[0].recv(4096) == b"")
        held[1].sendall(b"GET /other HTTP/1.1\r\n\r\n")
        eventually(lambda: b" 404 " in held[1].recv(4096))
    finally:
        for connection in held:
            connection.close()
    assert status(with_body(1025)) == 413
    assert [status(with_head(size)) for size in (16384, 16385)] == [200, 400]


def test_a_state_past_the_limit_is_not_written(kube, product):
    done = product.run(256 * 6 + 1, driver="full_state", check=False)
    assert "more than 256 ConfigMaps" in refusal(done)
    assert kube.list("ConfigMap", selector="kafkaretention.io/state") == []
    assert product.run(13, driver="full_state").stdout == "13\n"


def round_trip(product, workdir, cluster, *flags):
    policy = workdir / "policy.json"
    head = {"apiVersion": "kafkaretention.io/v1alpha1", "kind": KIND}
    spec = {"kafka": {"bootstrapServers": [cluster.bootstrap]}, "topics": [{"match": ["*"]}]}
    policy.write_text(json.dumps(head | {"metadata": {"name": "main"}, "spec": spec}))
    done = product.run("snapshot", "-f", policy, "--sample=100ms", *flags, check=False)
    if done.returncode == 0:
        product.run("plan", "-f", policy, "--snapshot", "-", stdin=done.stdout)
    return done


@pytest.mark.parametrize(("partitions", "written"), [(20_000, True), (40_000, False)])
def test_a_snapshot_is_written_only_if_it_can_be_read(product, workdir, partitions, written):
    with WideBroker(partitions) as broker:
        done = round_trip(product, workdir, broker, "-o", "yaml")
    assert bool(done.stdout) == written, done.stderr
    assert written or "use -o json" in refusal(done)


def test_a_snapshot_with_the_highest_commit_can_be_read(kafka, product, workdir):
    kafka.create_topic("orders")
    kafka.commit("billing", "orders", 2**63 - 1)
    assert "billing" in round_trip(product, workdir, kafka).stdout


def test_a_state_whose_list_is_too_large_for_a_response_is_loaded(kube, proxy, product):
    product.run(13, driver="full_state")
    kube.kubectl("delete", "configmap", "kafka-retention-main-state-0")
    too_large = proxy.intercept(lambda e: e.answer(200, bytes(64 * MIB + 1)), path="configmaps$")
    assert product.run(0, driver="full_state", env=proxy.env).stdout == "7\n"
    assert (too_large.hits, proxy.seen(path="configmaps$")[-1].query["limit"]) == (1, "16")
