"""What the chart renders, and the files that are made from it."""

import pytest
import yaml

from harness.charts import CHART, documents, render, template, tool
from labkit.lab import ROOT

SPEC = {"kafka": {"bootstrapServers": ["kafka:9092"]}}
EVERYTHING = {
    "policies": {"b": {"spec": SPEC}, "a": {"spec": SPEC, "labels": {"shard": "a"}}},
    "monitoring": {
        name: {"enabled": True} for name in ("podMonitor", "prometheusRule", "dashboard")
    },
    "sidecar": {"inject": True, "serviceAccounts": [{"namespace": n, "name": "x"} for n in "abc"]},
}


def test_the_plain_manifests_are_current(tmp_path):
    tool(ROOT / "hack/manifests", tmp_path)
    written = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert len(written) == 3
    for name, text in written.items():
        assert (ROOT / "deploy" / name).read_text() == text, "run hack/manifests"


def test_helm_and_kustomize_bring_each_crd_as_it_is_written():
    def specs(objects):
        return {o["metadata"]["name"]: o["spec"] for o in objects if "Custom" in o["kind"]}

    written = specs(yaml.safe_load(path.read_text()) for path in ROOT.glob("crds/*.yaml"))
    assert specs(render({})["CustomResourceDefinition"]) == written
    assert specs(documents(tool("kubectl", "kustomize", ROOT / "deploy").stdout)) == written


def test_every_file_has_the_binarys_version(product):
    version = product.json("version")["version"]
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert (chart["version"], chart["appVersion"]) == (version, version)
    assert f"image: kafka-retention:{version}\n" in (ROOT / "deploy/sidecar/patch.yaml").read_text()


def test_it_renders_the_same_every_time_and_from_a_package(tmp_path):
    tool("helm", "lint", "--strict", CHART)
    tool("helm", "package", CHART, "--destination", tmp_path)
    (package,) = tmp_path.iterdir()
    values = yaml.safe_dump(EVERYTHING)
    packaged = tool("helm", "template", "kafka-retention", package, "--values=-", stdin=values)
    assert template(EVERYTHING).stdout == template(EVERYTHING).stdout == packaged.stdout
    assert "helm.sh/hook" not in packaged.stdout


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"replicaCount": 1}, "replicaCount"),
        ({"watch": {"namespaces": "kafka"}}, "/watch/namespaces"),
        ({"image": {"digest": "latest"}}, "/image/digest"),
        ({"policies": {"main": SPEC}}, "spec"),
        (
            {"policies": {"main": {"spec": SPEC}}, "watch": {"namespaces": ["kafka"]}},
            "which watch.namespaces lacks",
        ),
    ],
)
def test_bad_values_are_refused(values, expected):
    done = template(values, check=False)
    assert done.returncode != 0
    assert expected in done.stderr


def test_values_reach_the_pod():
    digest = "sha256:" + "0" * 64
    placement = {"priorityClassName": "high", "tolerations": [{"operator": "Exists"}]}
    objects = render({"image": {"repository": "a/b", "digest": digest}, "replicas": 1} | placement)
    pod = objects["Deployment"][0]["spec"]["template"]["spec"]
    assert placement.items() <= pod.items()
    assert pod["containers"][0]["image"] == f"a/b@{digest}"
    assert pod["containers"][0]["securityContext"]["readOnlyRootFilesystem"]
    assert "podAntiAffinity" in pod["affinity"]
    assert "PodDisruptionBudget" not in objects, "it would protect nothing"


def test_the_monitoring_objects_hold_the_rules_and_the_dashboard():
    objects = render(EVERYTHING, "--namespace=ops")
    rules = (ROOT / "monitoring/alerts.yaml").read_text()
    own = rules.replace("leader) or", 'leader{job="ops/kafka-retention"}) or')
    assert own != rules
    assert objects["PrometheusRule"][0]["spec"] == yaml.safe_load(own)
    dashboard = objects["ConfigMap"][0]["data"]["kafka-retention.json"]
    assert dashboard == (ROOT / "monitoring/dashboard.json").read_text()
    controller, sidecars = (monitor["spec"] for monitor in objects["PodMonitor"])
    pod = objects["Deployment"][0]["spec"]["template"]
    assert controller["selector"]["matchLabels"].items() <= pod["metadata"]["labels"].items()
    (endpoint,) = controller["podMetricsEndpoints"]
    assert endpoint["port"] == pod["spec"]["containers"][0]["ports"][0]["name"]
    assert endpoint["honorLabels"]
    assert sidecars["namespaceSelector"]["matchNames"] == ["a", "b", "c"]
