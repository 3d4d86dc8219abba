"""Input past each limit of docs/limits.md is refused in words, in little memory and CPU time."""

import contextlib
import json
import resource
import socketserver
import struct
import subprocess
import threading

import pytest

from harness.policies import KIND, MIB, storage
from harness.product import assert_no_sanitizer_report, program
from labkit.lab import ROOT
from labkit.ports import free_port

CPU_CAP_SECONDS = 20
MEMORY_CAP_MIB = 1024  # under ASan, which takes several times what the product does
POLICY = ROOT / "tests/data/policies/good/minimal.yaml"
SNAPSHOT = ROOT / "tests/data/stored/snapshot-minimal.json"
NO_BROKER = ["--bootstrap-servers", f"127.0.0.1:{free_port()}"]


@pytest.fixture
def refusal(product):
    """Runs a command that must fail, under the caps, and returns what it said."""

    def run(*arguments, env=None):
        options = f":hard_rss_limit_mb={MEMORY_CAP_MIB}:quarantine_size_mb=16"
        env = product.env | (env or {}) | {"ASAN_OPTIONS": product.env["ASAN_OPTIONS"] + options}
        command = [program(), *map(str, arguments)]
        with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as child:
            resource.prlimit(child.pid, resource.RLIMIT_CPU, (CPU_CAP_SECONDS, CPU_CAP_SECONDS))
            try:
                said = child.communicate(timeout=120)[1]
            finally:
                child.kill()
        assert_no_sanitizer_report(said)
        assert child.returncode in (1, 2), said
        assert len(said) < 1000
        return " ".join(said.split())

    return run


READERS = {
    "policy": lambda path: ["plan", "-f", path, "--snapshot", SNAPSHOT],
    "snapshot": lambda path: ["plan", "-f", POLICY, "--snapshot", path],
    "kubeconfig": lambda path: ["status", "--kubeconfig", path],
    "properties": lambda path: ["snapshot", "-f", POLICY, *NO_BROKER, "-F", path],
    "ledger": lambda path: ["offsets", "show", "--ledger-file", path],
    "import": lambda path: ["offsets", "import", path, *NO_BROKER],
    "password": lambda path: ["snapshot", "-f", POLICY, *NO_BROKER, "--sasl-password-file", path],
}


@pytest.mark.parametrize(
    ("reader", "limit"),
    [
        ("policy", 16 * MIB),
        ("snapshot", 256 * MIB),
        ("kubeconfig", 8 * MIB),
        ("properties", 2 * MIB),
        ("ledger", 64 * MIB),
        ("import", 64 * MIB),
        ("password", 64 << 10),
    ],
)
def test_an_endless_file_is_refused(refusal, reader, limit):
    assert f"/dev/zero: larger than the limit of {limit} bytes" in refusal(
        *READERS[reader]("/dev/zero")
    )


def policy(**spec):
    spec = {"kafka": {"bootstrapServers": NO_BROKER[1:]}} | spec
    head = {"apiVersion": "kafkaretention.io/v1alpha1", "kind": KIND, "metadata": {"name": "main"}}
    return json.dumps(head | {"spec": spec})


def snapshot(**lists):
    return json.dumps({"version": 1, "nowMs": 1} | lists)


def ledger(positions):
    topics = [{"name": "a", "positions": ["0 0"] * positions}]
    entry = {"group": "a", "clusterId": "a", "savedAt": "2026-01-01T00:00:00Z", "topics": topics}
    return json.dumps({"formatVersion": 1, "ledgers": [{"formatVersion": 1} | entry]})


def aliases():
    return "- &a0 x\n" + "".join(f"- &a{i + 1} [*a{i}, *a{i}, *a{i}]\n" for i in range(60))


@pytest.mark.parametrize(
    ("reader", "content", "words"),
    [
        ("policy", lambda: "[" * MIB, "deeper than the limit of 100"),
        ("policy", aliases, "with aliases expanded"),
        ("policy", lambda: "- 1\n" * 500_001, "500000 values"),
        ("policy", lambda: policy(topics=[{"match": ["a"]}] * 201), "200"),
        ("policy", lambda: policy(topics=[{"match": ["a"] * 1001}]), "1000"),
        ("policy", lambda: policy(topics=[{"match": ["a" * MIB]}]), "249"),
        ("policy", lambda: policy(storage=storage(claims=storage()["claims"] * 33)), "32"),
        ("policy", lambda: policy(kafka={"bootstrapServers": NO_BROKER[1:] * 33}), "32"),
        ("policy", lambda: policy(excludeTopics=["a"] * 1001), "1000"),
        ("policy", lambda: policy(consumers={"exclude": ["a"] * 1001}), "1000"),
        ("policy", lambda: policy(topics=[{"match": ["a"], "retention": "3651d"}]), "3650d"),
        ("policy", lambda: policy(topics=[{"match": ["a"], "maxBytes": "1Ei"}]), "below 1Ei"),
        ("kubeconfig", aliases, "with aliases expanded"),
        ("properties", lambda: "client.id=a\n" * 1001, "1000"),
        ("ledger", lambda: ledger(200_001), "more than 200000 positions"),
        ("snapshot", lambda: '{"a":' * MIB, "maximum parsing depth"),
        ("snapshot", lambda: '{"a":[' + "{}," * 10_000_000, "limit of 10000000 values"),
        ("snapshot", lambda: snapshot(nowMs=2**60 + 1), "below 2^60"),
        ("snapshot", lambda: snapshot(topics=[None] * 500_001), "topics, and the limit is 500000"),
        ("snapshot", lambda: snapshot(groups=[None] * 1_000_001), "groups, and the limit is"),
        ("snapshot", lambda: snapshot(volumes=[None] * 100_001), "volumes, and the limit is"),
        (
            "snapshot",
            lambda: snapshot(
                topics=[
                    {"name": "a", "partitions": [{"index": 0}, {"index": 1}]},
                    {"name": "b", "partitions": [None] * 2_000_000},
                ]
            ),
            "2000002 partitions or more, and the limit is 2000000",
        ),
    ],
)
def test_a_file_past_a_limit_is_refused(refusal, workdir, reader, content, words):
    path = workdir / "input"
    path.write_text(content())
    assert words in refusal(*READERS[reader](path)).replace(str(path), "")
    path.unlink()


@pytest.mark.parametrize(
    ("groups", "words"),
    [(list(map(str, range(101))), "at most 100 groups"), (["a" * 4097], "1 to 4096 bytes")],
)
def test_a_sidecar_past_a_limit_is_refused(refusal, workdir, groups, words):
    flags = ["--ledger-file", workdir / "ledger", "--listen=127.0.0.1:0", "--log-level=error"]
    assert words in refusal("sidecar", *NO_BROKER, *flags, *(f"--group={name}" for name in groups))


@pytest.mark.parametrize(
    ("items", "words"),
    [(100_001, "than the limit of 100000"), (10_000_000, "over the limit of 10000000 values")],
)
def test_a_list_past_a_limit_is_refused(refusal, proxy, items, words):
    body = b'{"metadata":{"resourceVersion":"1"},"items":[' + b"0," * (items - 1) + b"0]}"
    proxy.intercept(lambda exchange: exchange.answer(200, body), times=None)
    assert words in refusal("status", env={"KUBECONFIG": str(proxy.env["KUBECONFIG"])})


# Kafka's protocol, in the last versions before it became flexible.
METADATA, LIST_GROUPS, API_VERSIONS = 3, 16, 18
NO_TEXT = b"\0\0"
PARTITION = bytes(2 + 6 * 4)


def array(count, item):
    return struct.pack(">i", count) + item * count


def topic(partitions):
    return b"\0\0" + b"\0\1a" + b"\0" + array(partitions, PARTITION)


@contextlib.contextmanager
def broker_that_lists(topics=bytes(4), groups=bytes(4), announces=None):
    """No real broker can be made this large in a test."""

    class Broker(socketserver.StreamRequestHandler):
        def handle(self):
            with contextlib.suppress(ConnectionError):
                while size := self.rfile.read(4):
                    self.answer(self.rfile.read(int.from_bytes(size)))

        def answer(self, request):
            key = int.from_bytes(request[:2])
            itself = struct.pack(">ih9si", 0, 9, b"127.0.0.1", port) + NO_TEXT
            body = {
                API_VERSIONS: struct.pack(">hi6h", 0, 2, METADATA, 7, 7, LIST_GROUPS, 2, 2),
                METADATA: bytes(4) + array(1, itself) + b"\0\1c" + bytes(4) + topics,
                LIST_GROUPS: bytes(6) + groups,
            }[key]
            size = announces if announces and key == METADATA else 4 + len(body)
            self.wfile.write(struct.pack(">i", size) + request[4:8] + body)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Broker) as server:
        port = server.server_address[1]
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"127.0.0.1:{port}"
        finally:
            server.shutdown()


def many_groups():
    names = (b"\0\7%07d" % number + NO_TEXT for number in range(1_000_001))
    return struct.pack(">i", 1_000_001) + b"".join(names)


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        (lambda: {"announces": 200 * MIB + 1}, f"over the limit of {200 * MIB} bytes"),
        (lambda: {"topics": array(5_000_001, topic(0))}, "over the limit of 5000000 items"),
        (lambda: {"topics": array(500_001, topic(0))}, "500001 topics, and the limit is 500000"),
        (lambda: {"topics": array(2001, topic(1000))}, "partitions, and the limit is 2000000"),
        (lambda: {"groups": many_groups()}, "1000001 groups, and the limit is 1000000"),
    ],
)
def test_a_cluster_past_a_limit_is_refused(refusal, workdir, answers, words):
    (workdir / "policy.json").write_text(policy())
    with broker_that_lists(**answers()) as address:
        said = refusal("snapshot", "-f", workdir / "policy.json", "--bootstrap-servers", address)
    assert words in said


def test_a_csv_past_the_limit_is_refused(refusal, workdir):
    (workdir / "offsets.csv").write_text("g,a,0,0\n" * 1_000_001)
    with broker_that_lists() as address:
        said = refusal("offsets", "import", workdir / "offsets.csv", "--bootstrap-servers", address)
    assert "more than 1000000 positions" in said


def test_an_endless_token_is_refused(refusal, workdir):
    (workdir / "policy.json").write_text(policy())
    login = ["--security-protocol=SASL_PLAINTEXT", "--sasl-mechanism=OAUTHBEARER"]
    login += ["-X", "sasl.oauthbearer.token.location=/dev/zero"]
    with broker_that_lists() as address:
        said = refusal(
            "snapshot", "-f", workdir / "policy.json", "--bootstrap-servers", address, *login
        )
    assert f"larger than the limit of {256 << 10} bytes" in said
