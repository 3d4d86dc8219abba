"""What Argo CD and Flux see of policies that the real controller reports on."""

import json
import os
import time

import yaml

from harness.charts import documents, tool
from harness.offsets import LEDGER, save_once
from harness.policies import DAY_MS, KIND, Policy, manifest
from labkit.lab import ROOT

SCRIPT = ROOT / "deploy/argocd/health.lua"
RULES = [{"match": ["*"], "retention": "1d"}]


def to_lua(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"[{to_lua(k)}]={to_lua(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "{" + ",".join(map(to_lua, value)) + "}"
    return "nil" if value is None else json.dumps(value, ensure_ascii=False)


def health(policy):
    """Argo CD gives the script `obj`, and by default no string library."""
    program = f"""
        local env = {{obj = {to_lua(policy.get())}, ipairs = ipairs, pairs = pairs}}
        local result = assert(loadfile({to_lua(str(SCRIPT))}, "t", env))()
        io.write(result.status, "\\n", result.message)
    """
    return tool("lua", "-", stdin=program).stdout.split("\n", 1)


def test_health_follows_the_sync_and_not_the_consumers(kube, kafka, product):
    kafka.create_topic("orders")
    kafka.produce("orders", 10, timestamp_ms=int(time.time() * 1000) - 6 * DAY_MS - DAY_MS // 2)
    kafka.commit("billing", "orders", 1)
    kafka.delete_records("orders", 2)
    policy = Policy(kube, kafka, topics=RULES)
    assert health(policy) == ["Progressing", "waiting for the controller"]

    controller = product.start("controller", "-n", kube.namespace, listen=True)
    kube.kubectl("wait", "--for=condition=Ready", "krp/main", "--timeout=60s")
    policy.wait_topic("orders", "Held")
    policy.wait("RecordsSafe", "False")
    state, message = health(policy)
    assert state == "Healthy"
    assert "RecordsSafe is False" in message

    controller.freeze()
    policy.edit(suspend=True)
    assert health(policy)[0] == "Progressing", "Ready is about the last generation"
    controller.thaw()
    policy.wait("Ready", "False", "Suspended")
    assert health(policy)[0] == "Suspended"

    policy.edit(suspend=False, kafka={"config": {"socket.timeout.ms": "soon"}})
    policy.wait("Stalled", "True")
    state, message = health(policy)
    assert state == "Degraded"
    assert "socket.timeout.ms" in message


def test_a_prune_finds_neither_state_nor_ledgers(kube, kafka, product, controller):
    kafka.create_topic("orders")
    kafka.produce("orders", 1)
    kafka.commit("billing", "orders", 1)
    tracked = manifest(kafka, topics=RULES)
    tracked["metadata"] |= {
        "labels": {"app.kubernetes.io/instance": "app", "kustomize.toolkit.fluxcd.io/name": "app"},
        "annotations": {"argocd.argoproj.io/tracking-id": "app:x"},
    }
    kube.create(tracked)
    kube.kubectl("wait", "--for=condition=Ready", "krp/main", "--timeout=60s")
    save_once(product, kafka)
    kube.delete(KIND, "main")
    states, ledgers = kube.list("ConfigMap", selector="kafkaretention.io/state"), kube.list(LEDGER)
    assert states
    assert ledgers
    for metadata in (item["metadata"] for item in states + ledgers):
        marks = metadata.get("labels", {}) | metadata.get("annotations", {})
        assert all(key.startswith("kafkaretention.io/") for key in marks)
        assert "ownerReferences" not in metadata


def test_the_component_adds_the_script_to_argocd_cm(tmp_path):
    settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cm"}}
    (tmp_path / "argocd.yaml").write_text(yaml.safe_dump(settings | {"data": {"url": "kept"}}))
    overlay = {
        "resources": ["argocd.yaml"],
        "components": [os.path.relpath(SCRIPT.parent, tmp_path)],
    }
    (tmp_path / "kustomization.yaml").write_text(yaml.safe_dump(overlay))
    (built,) = documents(tool("kustomize", "build", tmp_path).stdout)
    key = f"resource.customizations.health.kafkaretention.io_{KIND}"
    assert built == settings | {"data": {"url": "kept", key: SCRIPT.read_text()}}
