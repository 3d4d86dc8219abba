"""Fixtures. Each xdist worker has its own servers, started when a test first needs them."""

import pytest

from harness.front import Front
from harness.pods import Pods
from harness.product import Product
from harness.proxy import Proxy
from harness.traffic import Traffic
from labkit.kafka import kafka_version
from labkit.lab import Lab

# These would take CI past its half hour. `hack/test -m long` runs them.
LONG_FILES = {
    "at_the_limits",
    "demo",
    "harness_disks",
    "harness_special",
    "large_cluster",
    "limit_edges",
    "mirror",
    "offsets_mechanism",
    "packages",
    "streams_state",
}
SLOW_FILES = {
    "disk_bursts",
    "disk_conditions",
    "disk_trims",
    "offsets_expiry",
    "pending_commits",
    "remembered_groups",
}
LOG_LINES_SHOWN = 80
LOG_FOLDER = pytest.StashKey()


@pytest.fixture(scope="session")
def lab():
    with Lab() as lab:
        yield lab


@pytest.fixture(scope="session")
def control_plane(lab):
    return lab.kube()


@pytest.fixture
def kube(control_plane):
    """An administrator's client whose calls and kubeconfig default to a fresh namespace."""
    scoped = control_plane.new_namespace()
    yield scoped
    scoped.api_server.thaw()
    if not scoped.api_server.running:
        scoped.start_api_server()
    # A namespace takes seconds to go, and the next test's controller must not meet our policies.
    for crd in scoped.list("CustomResourceDefinition"):
        kind = crd["spec"]["names"]["kind"]
        for namespace in {item["metadata"].get("namespace") for item in scoped.list(kind, "")}:
            scoped.delete(kind, namespace=namespace)
    scoped.delete("Namespace", scoped.namespace)


@pytest.fixture(scope="session")
def shared_kafka(lab):
    return lab.kafka()


@pytest.fixture(scope="module")
def module_kafka(request, lab):
    options = getattr(request.module, "KAFKA", None)
    if options is None:
        yield request.getfixturevalue("shared_kafka")
        return
    cluster = lab.kafka(**options)
    yield cluster
    cluster.close()


@pytest.fixture
def kafka(request, module_kafka):
    """An empty cluster: one broker, or what the module asks for, as in KAFKA = {"brokers": 3}."""
    module_kafka.reset()
    if not hasattr(request.module, "KAFKA"):
        module_kafka.level_internal_topics()
    yield module_kafka
    module_kafka.disconnect()
    module_kafka.assert_no_disk_filled()


@pytest.fixture
def disk(kafka):
    """The first broker's disk, in a module that asks for one, as in KAFKA = {"disk": "400Mi"}."""
    return kafka.disks[0]


@pytest.fixture
def traffic(kafka, disk):
    traffic = Traffic(kafka, disk)
    yield traffic
    traffic.close()


@pytest.fixture
def workdir(request, lab):
    """A folder for this test. Its *.log files are shown if the test fails."""
    request.node.stash[LOG_FOLDER] = lab.folder("test")
    return request.node.stash[LOG_FOLDER]


@pytest.fixture
def proxy(kube):
    """Stands before the API server. The product goes through it given `env=proxy.env`."""
    proxy = Proxy(kube)
    yield proxy
    proxy.close()


@pytest.fixture
def front(kafka):
    """Stands before the broker. A policy goes through it given `front` in place of `kafka`."""
    with Front(kafka) as front:
        yield front


def servers_in_use(request):
    """A fixture that asks for these is torn down before them."""
    used = [name for name in ("kafka", "kube", "proxy", "front") if name in request.fixturenames]
    return {name: request.getfixturevalue(name) for name in used}


@pytest.fixture
def pods(request, kube, workdir):
    """Stands in for the kubelet."""
    servers_in_use(request)
    pods = Pods(kube, workdir)
    yield pods
    pods.close()


@pytest.fixture
def product(request, workdir):
    """Runs kafka-retention, with KUBECONFIG set if the test also uses `kube`."""
    servers = servers_in_use(request)
    env = {"KUBECONFIG": servers["kube"].kubeconfig} if "kube" in servers else {}
    product = Product(workdir, env)
    yield product
    product.close()


@pytest.fixture
def controller(kube, kafka, product):
    """A running controller that watches the test's namespace."""
    return product.start("controller", "--namespace", kube.namespace, listen=True).wait_ready()


def pytest_collection_modifyitems(items):
    """Files with a cluster of their own go first, so that no shared broker idles beside them.

    In each half the slow ones lead, or they would keep the other workers waiting at the end.
    """
    items.sort(
        key=lambda item: (
            not hasattr(item.module, "KAFKA"),
            item.path.stem.removeprefix("test_") not in SLOW_FILES,
        )
    )


def pytest_itemcollected(item):
    if item.path.stem.removeprefix("test_") in LONG_FILES:
        item.add_marker("long")


def pytest_runtest_setup(item):
    for marker in item.iter_markers("kafka_since"):
        if kafka_version() < marker.args:
            pytest.skip(f"needs Kafka {'.'.join(map(str, marker.args))} or later")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and LOG_FOLDER in item.stash:
        for log in sorted(item.stash[LOG_FOLDER].rglob("*.log")):
            lines = log.read_text(errors="replace").splitlines()[-LOG_LINES_SHOWN:]
            report.sections.append((log.name, "\n".join(lines)))
    return report
