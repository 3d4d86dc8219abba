"""The image and the archive, built from a fresh clone and run away from the build's tools."""

import hashlib
import json
import os
import shutil
import sys
import tarfile
from pathlib import Path

import pytest

from harness.charts import tool
from harness.policies import DAY_MS, Policy
from harness.product import Running
from labkit.lab import ROOT
from labkit.ports import free_port, is_listening
from labkit.process import Process

KAFKA = {"secured": True}
TOOLS = os.environ["TOOLS"]
CA_FILE = "etc/ssl/certs/ca-certificates.crt"
# Some systems forbid these to ordinary users.
HAS_USER_NAMESPACES = (
    tool("unshare", "--user", "--map-root-user", "true", check=False).returncode == 0
)


@pytest.fixture(scope="module")
def clone(lab):
    """A clone, by URL, of the working tree as it would be committed."""
    origin, clone = lab.folder("origin"), lab.folder("clone")
    git = ["git", f"--git-dir={origin}", f"--work-tree={ROOT}"]
    tool("git", "init", "--bare", origin)
    tool(*git, "add", "--all")
    tool(*git, "-c", "user.name=test", "-c", "user.email=", "commit", "--no-gpg-sign", "-m", "All")
    tool("git", "clone", f"file://{origin}", clone)
    return clone


@pytest.fixture(scope="module")
def image(clone):
    return Path(tool(clone / "hack/image").stdout.strip())


@pytest.fixture
def root(image, workdir):
    with tarfile.open(image) as layout:
        (layer,) = json.load(layout.extractfile("manifest.json"))[0]["Layers"]
        with tarfile.open(fileobj=layout.extractfile(layer)) as files:
            files.extractall(workdir / "root", filter="data")
    return workdir / "root"


def inside(root):
    """The image's entry point as a command, and what to put before the paths that it is given."""
    if HAS_USER_NAMESPACES:
        ids = ["--map-user=65532", "--map-group=65532"]
        return [shutil.which("unshare"), *ids, f"--root={root}", "/usr/bin/kafka-retention"], ""
    folders = f"{root}/lib64:{root}/usr/lib/kafka-retention"
    loader = next(root.glob("lib*/ld-linux*"))
    return [loader, "--library-path", folders, root / "usr/bin/kafka-retention"], str(root)


def test_a_registry_takes_the_image_and_it_is_always_the_same(clone, image, workdir):
    assert image.stat().st_size <= 15_000_000
    port = free_port()
    address = f"127.0.0.1:{port}"
    registry = Process(["crane", "registry", "serve", "--address", address], workdir / "crane.log")
    try:
        registry.wait_until(lambda: is_listening(port))
        with tarfile.open(image) as layout:
            layout.extractall(workdir / "layout", filter="data")
        for tag, source in ("docker", image), ("oci", workdir / "layout"):
            name = f"{address}/kafka-retention:{tag}"
            tool("crane", "push", source, name)
            tool("crane", "validate", "--remote", name)
            config = json.loads(tool("crane", "config", name).stdout)["config"]
            assert config["Entrypoint"] == ["/usr/bin/kafka-retention"]
            assert config["User"] == "65532:65532"
    finally:
        registry.kill()
    first = hashlib.sha256(image.read_bytes()).digest()
    tool(clone / "hack/image")
    assert hashlib.sha256(image.read_bytes()).digest() == first


def test_the_image_holds_one_program_and_no_path_of_the_builders(root):
    programs = {path.resolve() for path in root.glob("**/*bin/*")}
    assert programs == {root.resolve() / "usr/bin/kafka-retention"}
    assert (root / CA_FILE).read_text().count("BEGIN CERTIFICATE") > 100
    for path in filter(Path.is_file, root.rglob("*")):
        assert TOOLS.encode() not in path.read_bytes(), path
    assert b'OPENSSLDIR: "/etc/kafka-retention/ssl"' in next(root.rglob("libcrypto*")).read_bytes()
    assert "librdkafka" in (root / "usr/share/doc/kafka-retention/THIRD-PARTY").read_text()


def test_the_image_reconciles_over_tls_by_its_own_ca_store(root, kube, kafka, workdir):
    command, top = inside(root)
    shutil.copy(kube.kubeconfig, root / "kubeconfig")
    (root / "etc/hosts").write_text("127.0.0.1 localhost\n")  # as the kubelet mounts it
    kafka.create_topic("orders")
    server = kafka.security.bootstrap("SSL").replace("127.0.0.1", "localhost")
    connection = {"bootstrapServers": [server], "securityProtocol": "SSL"}
    policy = Policy(kube, kafka, kafka=connection, topics=[{"match": ["*"], "retention": "9d"}])
    flags = ["--listen=127.0.0.1:0", "-n", kube.namespace, f"--kubeconfig={top}/kubeconfig"]
    env = {"SSL_CERT_FILE": f"{top}/{CA_FILE}"} if top else {}
    controller = Running([*command, "controller", *flags], workdir / "image.log", env)
    try:
        assert "certificate" in policy.wait("Ready", "False")["message"]
        controller.stop()
        with (root / CA_FILE).open("a") as store:
            store.write(kafka.security.ca.read_text())
        controller = Running([*command, "controller", *flags], workdir / "image.log", env)
        policy.wait()
        assert kafka.overrides("orders") == {"retention.ms": str(9 * DAY_MS)}
        maps = Path(f"/proc/{controller.pid}/maps").read_text().splitlines()
        libraries = [line for line in maps if ".so" in line]
        assert libraries
        assert all(str(root) in line for line in libraries)
        if HAS_USER_NAMESPACES:
            assert Path(f"/proc/{controller.pid}/uid_map").read_text().split()[0] == "65532"
            assert "CapEff:\t0000000000000000" in Path(f"/proc/{controller.pid}/status").read_text()
        controller.stop()
    finally:
        controller.kill()


# Runs in a network of its own, as the name server and as the host that it names.
NAME_SERVER = """
import fcntl, socket, struct, subprocess, sys, threading
dns, broker = socket.socket(type=socket.SOCK_DGRAM), socket.socket()
fcntl.ioctl(broker, 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS, IFF_UP
dns.bind(("127.0.0.1", 53))
broker.bind(("127.0.0.9", 9092))
broker.listen()
broker.settimeout(60)

def answer():
    while True:
        query, client = dns.recvfrom(512)
        found = query[12:] == b"\\5kafka\\3svc\\4test\\0\\0\\1\\0\\1"
        record = struct.pack(">HHHIH4B", 0xC00C, 1, 1, 5, 4, 127, 0, 0, 9) * found
        header = query[:2] + struct.pack(">5H", 0x8180, 1, found, 0, 0)
        dns.sendto(header + query[12:] + record, client)

threading.Thread(target=answer, daemon=True).start()
child = subprocess.Popen(sys.argv[1:])
try:
    broker.accept()
finally:
    child.kill()
"""


@pytest.mark.skipif(not HAS_USER_NAMESPACES, reason="only a network of its own can have port 53")
def test_the_image_finds_a_service_through_dns(root):
    (root / "etc/resolv.conf").write_text(
        "nameserver 127.0.0.1\nsearch svc.test\noptions ndots:5\n"
    )
    sidecar = ["sidecar", "--group=g", "--ledger-file=/ledger", "--listen=127.0.0.1:0"]
    command = [*inside(root)[0], *sidecar, "--bootstrap-servers=kafka:9092"]
    tool("unshare", "--map-root-user", "--net", sys.executable, "-c", NAME_SERVER, *command)


def test_the_archive_runs_anywhere_as_a_kubectl_plugin(clone, kafka, workdir):
    with tarfile.open(tool(clone / "hack/archive").stdout.strip()) as archive:
        archive.extractall(workdir / "a folder", filter="data")
    (unpacked,) = (workdir / "a folder").iterdir()
    installed = workdir / "prefix"
    tool(clone / "hack/archive", "--stage", installed)
    kubectl = shutil.which("kubectl")
    kafka.create_topic("orders")
    flags = ["--bootstrap-servers", kafka.security.bootstrap("SSL"), "--security-protocol=SSL"]
    policy = {
        "apiVersion": "kafkaretention.io/v1alpha1",
        "kind": "KafkaRetentionPolicy",
        "metadata": {"name": "main"},
        "spec": {"kafka": {"bootstrapServers": [kafka.bootstrap]}},
    }
    for prefix in unpacked, installed:
        env = {"PATH": str(prefix / "bin"), "SSL_CERT_FILE": str(kafka.security.ca)}
        loaded = tool(prefix / "bin/kafka-retention", env={"LD_TRACE_LOADED_OBJECTS": "1"}).stdout
        from_host = {line.split()[0] for line in loaded.splitlines() if str(prefix) not in line}
        glibc = {"linux-vdso", "libc", "libm", "libdl", "librt", "libpthread", "libresolv"}
        assert {name.split(".")[0] for name in from_host if "ld-linux" not in name} <= glibc
        assert TOOLS not in loaded
        assert "controller" in tool(kubectl, "__complete", "kafka-retention", "co", env=env).stdout
    plugin = [kubectl, "kafka-retention", "snapshot", "-f", "-", *flags]
    snapshot = json.loads(tool(*plugin, stdin=json.dumps(policy), env=env).stdout)
    assert "orders" in [topic["name"] for topic in snapshot["topics"]]
