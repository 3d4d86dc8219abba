"""Helm and Kustomize against the API server. Pods run from their spec, under their own account."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from harness.charts import Release
from harness.offsets import LEDGER, save_once
from harness.policies import DAY_MS, KIND, Policy, create_claims, manifest, storage
from labkit.kube_client import ApiError, NotFound
from labkit.lab import ROOT
from labkit.wait import eventually

CRD = "CustomResourceDefinition"
RESTRICTED = {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}


@pytest.fixture
def release(kube):
    release = Release(kube)
    yield release
    release.uninstall()


@pytest.fixture
def without_crds(kube):
    def remove():
        kube.delete(CRD)
        eventually(lambda: "kafkaretention.io" not in kube.kubectl("api-versions").stdout)

    remove()
    yield
    remove()
    for path in ROOT.glob("crds/*.yaml"):
        kube.install_crd(yaml.safe_load(path.read_text()))


def wait_ready(kube, name="main"):
    kube.kubectl("wait", "--for=condition=Ready", f"krp/{name}", "--timeout=60s")


def allowed(kube, verb, resource, namespace, **more):
    """What the release's service account may do."""
    attributes = {"verb": verb, "resource": resource, "namespace": namespace} | more
    user = f"system:serviceaccount:{kube.namespace}:kafka-retention"
    spec = {"user": user, "resourceAttributes": attributes}
    review = kube.create({"kind": "SubjectAccessReview", "metadata": {}, "spec": spec})
    return review["status"]["allowed"]


def log_of(pod):
    return pod["controller"].process


def leader_among(replicas):
    return eventually(lambda: [p for p in replicas if log_of(p).logs(msg="started leading")])[0]


def evict(kube, pod):
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod.name}}
    kube.request("POST", kube.path("Pod", f"{pod.name}/eviction"), eviction)


@pytest.mark.usefixtures("without_crds")
def test_install_upgrade_and_uninstall(kube, kafka, release, pods, product):
    kube.patch("Namespace", kube.namespace, RESTRICTED)
    create_claims(kube, "100Gi")
    kafka.create_topic("orders")
    kafka.produce("orders", 10)
    kafka.commit("billing", "orders", 10)

    def values(retention, **more):
        rule = {"match": ["*"], "retention": retention, "maxBytes": 21474836481}
        spec = manifest(kafka, storage=storage(), topics=[rule])["spec"]
        return {"crds": {"install": True}, "policies": {"main": {"spec": spec}}} | more

    with ThreadPoolExecutor() as background:
        helm = background.submit(release.apply, "--timeout=90s", **values("30d"))
        assert pods.run_pending("job-name")[0].wait_finished() == "Succeeded"
        first = [pod.wait_ready() for pod in pods.run_pending(release.selector, 2)]
        helm.result()
    wait_ready(kube)
    # Every digit survives Helm.
    assert kafka.config("orders")["retention.ms"] == "2592000000"
    assert kafka.config("orders")["retention.bytes"] == "21474836481"
    eventually(lambda: [e for e in kube.list("Event") if e["reason"] == "Applied"])
    assert not [line for pod in first for line in log_of(pod).logs() if "forbidden" in str(line)]
    assert not allowed(kube, "list", "secrets", kube.namespace)
    assert not allowed(
        kube, "update", "leases", kube.namespace, group="coordination.k8s.io", name="x"
    )
    assert not allowed(kube, "patch", "kafkatopics", kube.namespace, group="kafka.strimzi.io")
    save_once(product, kafka)

    refused = release.apply(crds={"install": True}, check=False)
    assert f"kubectl delete krp main -n {kube.namespace}" in refused.stderr

    # A drain takes one replica at a time, and the other carries on.
    budget = "PodDisruptionBudget", "kafka-retention"
    eventually(lambda: kube.get(*budget)["status"]["disruptionsAllowed"] == 1)
    leader = leader_among(first)
    (standby,) = set(first) - {leader}
    evict(kube, leader)
    with pytest.raises(ApiError, match="disruption budget"):
        evict(kube, standby)
    log_of(standby).wait_log(msg="started leading")

    # As if the last release had an older CRD.
    crd = "kafkaretentionpolicies.kafkaretention.io"
    path = kube.path(CRD, crd) + "?fieldManager=helm&force=true"
    older = kube.get(CRD, crd)
    older["metadata"] = {key: older["metadata"][key] for key in ("name", "labels", "annotations")}
    older["spec"]["names"]["shortNames"].append("older")
    kube.request("PATCH", path, older, {"Content-Type": "application/apply-patch+yaml"})
    uid = kube.get(KIND, "main")["metadata"]["uid"]
    release.apply(**values("40d", podLabels={"round": "two"}))
    assert kube.get(CRD, crd)["spec"]["names"]["shortNames"] == ["krp"]
    assert kube.get(KIND, "main")["metadata"]["uid"] == uid
    for _ in first:
        pods.run_pending("round=two")[0].wait_ready()
    standby.wait_finished()
    eventually(lambda: kafka.config("orders")["retention.ms"] == str(40 * DAY_MS))

    settings, ledgers = kafka.overrides("orders"), kube.list(LEDGER)
    release.uninstall()
    for pod in pods.started:
        pod.wait_finished()
    assert kube.list(KIND) == []
    assert (kafka.overrides("orders"), kafka.watermarks("orders")) == (settings, (0, 10))
    assert len(ledgers) == 1
    assert kube.list(LEDGER) == ledgers
    assert kube.list("ConfigMap", selector="kafkaretention.io/state")


def test_two_releases_share_the_policies_with_rights_in_one_namespace(kube, kafka, release, pods):
    watched, other = kube.new_namespace(), Release(kube, "second")
    for shard, each in ("a", release), ("b", other):
        watch = {"namespaces": [watched.namespace], "selector": f"shard={shard}"}
        strimzi = {"namespaces": [kube.namespace], "writeKafkaTopics": True}
        each.apply(replicas=1, watch=watch, rbac={"secretNames": ["login"], "strimzi": strimzi})
        pods.run_pending(each.selector)[0].wait_ready()
    for shard in "abc":
        kafka.create_topic(shard)
        policy = manifest(kafka, shard, topics=[{"match": [shard], "retention": "9d"}])
        policy["metadata"]["labels"] = {"shard": shard}
        watched.create(policy)
    for shard, pod in zip("ab", pods.started, strict=True):
        wait_ready(watched, shard)
        assert kafka.overrides(shard) == {"retention.ms": str(9 * DAY_MS)}
        served = {line["policy"] for line in log_of(pod).logs(msg="worker started")}
        assert served == {f"{watched.namespace}/{shard}"}
    assert kafka.overrides("c") == {}
    assert allowed(kube, "get", "secrets", watched.namespace, name="login")
    assert not allowed(kube, "get", "secrets", watched.namespace, name="another")
    assert not allowed(kube, "get", "secrets", kube.namespace, name="login")
    assert not allowed(kube, "list", "configmaps", "")
    assert allowed(kube, "patch", "kafkatopics", kube.namespace, group="kafka.strimzi.io")
    other.uninstall()


@pytest.mark.usefixtures("without_crds")
def test_kubectl_installs_and_nothing_blocks_a_removal(kube, kafka, pods):
    kube.kubectl("apply", "-k", ROOT / "deploy")
    try:
        pod = pods.run_pending(namespace="kafka-retention")[0].wait_ready()
        kafka.create_topic("orders")
        tenant = kube.new_namespace()
        Policy(tenant, kafka, topics=[{"match": ["*"], "retention": "9d"}]).wait()
        # The API server adds nothing that a GitOps tool would show.
        kube.kubectl("diff", "-k", ROOT / "deploy")
        pod.delete()
    finally:
        kube.kubectl("delete", "--wait=false", "-f", ROOT / "deploy/controller.yaml")
    assert len(tenant.list(KIND)) == 1
    kube.delete("Namespace", tenant.namespace)
    with pytest.raises(NotFound):
        eventually(lambda: not kube.get("Namespace", tenant.namespace), retry_on=())
    assert kafka.overrides("orders") == {"retention.ms": str(9 * DAY_MS)}
