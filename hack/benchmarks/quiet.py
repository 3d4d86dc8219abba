"""The requests of a pass with nothing to change, averaged over several passes. Kafka's are counted
on their way to the broker, and those to Kubernetes by the API server."""

from collections import Counter

from benchmarks.bench import Bench
from benchmarks.cluster import Cluster
from benchmarks.figures import heading, row
from benchmarks.watchers import Ours
from labkit import web
from labkit.kube import Kube

WARM_UP_PASSES, PASSES = 2, 5
KAFKA_READS = {
    2: "ListOffsets",
    3: "Metadata",
    9: "OffsetFetch",
    10: "FindCoordinator",
    15: "DescribeGroups",
    16: "ListGroups",
    18: "ApiVersions",
    32: "DescribeConfigs",
    35: "DescribeLogDirs",
    60: "DescribeCluster",
    69: "ConsumerGroupDescribe",
}
KAFKA_WRITES = {8: "OffsetCommit", 21: "DeleteRecords", 44: "IncrementalAlterConfigs"}
KUBERNETES_WRITES = ("POST", "PUT", "PATCH", "APPLY", "DELETE")
# Those that the controller may use. The control plane has requests of its own for others.
RESOURCES = ("kafka", "persistentvolumeclaims", "configmaps", "secrets", "events")
TOTALS = ["all to Kafka", "writes to Kafka", "reads from Kubernetes", "writes to Kubernetes"]


def requests_so_far(cluster: Cluster) -> Counter[str]:
    keys, names = list(cluster.relay.requests), KAFKA_READS | KAFKA_WRITES
    counts = Counter(names.get(key, f"API key {key}") for key in keys)
    counts["all to Kafka"] = len(keys)
    counts["writes to Kafka"] = sum(key in KAFKA_WRITES for key in keys)
    verbs = kubernetes_verbs(cluster.kube)
    counts["reads from Kubernetes"] = int(verbs.get("GET", 0) + verbs.get("LIST", 0))
    counts["writes to Kubernetes"] = int(sum(verbs.get(verb, 0) for verb in KUBERNETES_WRITES))
    return counts


def kubernetes_verbs(kube: Kube) -> dict[str, float]:
    lines = kube.request("GET", "/metrics").splitlines()
    ours = [line for line in lines if line.partition(',resource="')[2].startswith(RESOURCES)]
    return web.sums("\n".join(ours), "apiserver_request_total", "verb")


def count(cluster: Cluster) -> Counter[str]:
    controller = Ours(cluster, cluster.relayed(0))
    for index in range(WARM_UP_PASSES + PASSES):
        if index == WARM_UP_PASSES:
            before = requests_so_far(cluster)
        controller.wait_until_due()
        controller.round("")
    controller.stop()
    return requests_so_far(cluster) - before


def run(bench: Bench) -> None:
    clusters = [bench.small, bench.large]
    counts = [count(cluster) for cluster in clusters]
    heading("requests in a pass", *(str(cluster.shape) for cluster in clusters))
    for name in sorted(set().union(*counts) - set(TOTALS)) + TOTALS:
        row(name, *(f"{counted[name] / PASSES:g}" for counted in counts))
