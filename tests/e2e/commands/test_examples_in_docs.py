"""Every policy in the manual is one that the API server and `plan` take.

A YAML block is a policy if it names the kind, and a part of one if it starts with `spec:`.
"""

import json
import re
import textwrap

import yaml

from harness.policies import KIND
from labkit.lab import ROOT

BASE = yaml.safe_load((ROOT / "tests/data/policies/good/minimal.yaml").read_text())
SNAPSHOT = ROOT / "tests/data/snapshots/minimal.json"
CRD = yaml.safe_load((ROOT / "crds/kafkaretentionpolicies.yaml").read_text())
SCHEMA = CRD["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]


def is_for_a_policy(spec):
    """And not for a pod, or for a ledger, which has topics too."""
    return "formatVersion" not in spec and {*spec} & {*SCHEMA["spec"]["properties"]}


def examples():
    for page in ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")):
        text = page.read_text()
        for block in re.findall(r"^ *```yaml\n(.*?)^ *```", text, re.S | re.M):
            for document in yaml.safe_load_all(textwrap.dedent(block)):
                if not isinstance(document, dict):
                    continue
                if document.get("kind") == KIND:
                    yield page, document
                elif [*document] == ["spec"] and is_for_a_policy(document["spec"]):
                    yield page, BASE | {"spec": BASE["spec"] | document["spec"]}


def test_every_example_applies_and_plans(kube, product):
    found = list(examples())
    assert len(found) >= 5
    for page, policy in found:
        policy = policy | {"metadata": policy["metadata"] | {"namespace": kube.namespace}}
        done = product.run(
            "plan", "-f", "-", "--snapshot", SNAPSHOT, stdin=json.dumps(policy), check=False
        )
        assert done.returncode == 0, f"{page.name}: {done.stderr}"
        kube.request("POST", kube.path(KIND) + "?fieldValidation=Strict", policy)
        kube.delete(KIND, policy["metadata"]["name"])


def field_names(schema):
    for name, field in schema.get("items", schema).get("properties", {}).items():
        yield name
        if not name.endswith(("SecretRef", "selector")):
            yield from field_names(field)


def test_the_policy_page_names_every_field():
    page = (ROOT / "docs/policy.md").read_text()
    known = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page))))
    assert {*field_names(SCHEMA["spec"]), *SCHEMA["status"]["properties"]} - known == set()
