"""The API server and `plan` accept the same policies, and give them the same defaults.

The first line of each file in data/policies/bad/ is the start of the error that it must get.
"""

import copy
import json
import subprocess

import pytest
import yaml

from harness.policies import KIND
from harness.seed import seeded_random
from labkit.kube_client import ApiError
from labkit.lab import ROOT

POLICIES = ROOT / "tests/data/policies"
SNAPSHOT = ROOT / "tests/data/snapshots/minimal.json"
CRD = ROOT / "crds/kafkaretentionpolicies.yaml"
FULL = yaml.safe_load((POLICIES / "good/full.yaml").read_text())

DURATIONS = [
    "1s",
    "0s",
    "0d",
    "90m",
    "36h",
    "1d12h",
    "12h1d",
    "3650d",
    "3650d1s",
    "87600h",
    "87601h",
    "500ms",
    "1.5h",
    "-1h",
    "7",
    "1w",
    "d",
]
SIZES = [
    "1Mi",
    "1023Ki",
    "1.5Gi",
    "2Gi",
    "25G",
    "25GB",
    "100m",
    "1e9",
    "1Ei",
    "1024Pi",
    "1048575.5",
    "2147483647.5",
    ".5Gi",
    "+1Gi",
]
WORDS = ["", " ", "forever", "untilFull", "0", "-1", "1d\n", "é" * 63, "a" * 250, "PLAIN", "SSL"]
ADDRESSES = ["kafka", "kafka:0", "kafka:65535", "kafka:65536", "a:1,b:2", "SSL://kafka:9093"]
NUMBERS = [0, -1, 1, 9, 10, 95, 96, 0.01, 0.009, 1.5, 1000, 1001, 1 << 20, 1 << 31, (1 << 63) - 1]
SHAPES = [None, True, [], {}, [None], ["a"], [{}], {"unknown": None}, {"name": "a", "key": "b"}]
REMOVED = object()
VALUES = [*DURATIONS, *SIZES, *WORDS, *ADDRESSES, *NUMBERS, *SHAPES, REMOVED]


@pytest.fixture
def load(product):
    """For each path, {"error": ..., "policies": [...]}, from the loader that `plan` uses.

    It takes hundreds of files in one process, and shows what is outside the spec.
    """

    def run(*paths, stdin=""):
        printed = product.run(*paths, stdin=stdin, driver="policy_file").stdout
        return [json.loads(line) for line in printed.split("\n")[:-1]]

    return run


@pytest.fixture
def plan(product):
    def run(path, *flags, **options):
        arguments = ["plan", "-f", path, "--snapshot", SNAPSHOT, "-o", "json", *flags]
        return product.run(*arguments, **options)

    return run


def spec_of(done):
    return json.loads(done.stdout)["spec"]


def submit_file(kube, path):
    """The specs as the API server would store them, or None if it refuses the file."""
    flags = ["--dry-run=server", "--validate=strict", "-o", 'jsonpath={.kind} {.spec}{"\\n"}']
    done = kube.kubectl("create", "-f", path, *flags, check=False)
    lines = [line.partition(" ") for line in done.stdout.splitlines()]
    specs = [json.loads(spec) for kind, _, spec in lines if kind == KIND]
    return None if done.returncode else specs


def submit(kube, policy):
    """The spec as the API server would store it, or its refusal."""
    path = kube.path(KIND) + "?dryRun=All&fieldValidation=Strict"
    try:
        return kube.request("POST", path, policy)["spec"]
    except ApiError as refusal:
        assert refusal.status in (400, 422), refusal
        return refusal


def specs_of(loaded):
    return None if loaded["error"] else [policy["spec"] for policy in loaded["policies"]]


def changed(*changes):
    policy = copy.deepcopy(FULL)
    for (*parents, last), value in changes:
        parent = policy["spec"]
        for key in parents:
            parent = parent[key]
        if value is REMOVED:
            del parent[last]
        else:
            parent[last] = copy.deepcopy(value)
    return policy


def paths_in(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from paths_in(value[key], (*path, key))


def test_good_files_get_the_same_defaults(kube, plan):
    for path in sorted(POLICIES.glob("good/*")):
        names = ["main", "second"] if path.name == "several-documents.yaml" else [None]
        specs = [spec_of(plan(path, *(["--policy", name] if name else []))) for name in names]
        assert specs == submit_file(kube, path), path.name


def test_bad_files_are_refused_by_both_with_line_and_fix(kube, plan):
    for path in sorted(POLICIES.glob("bad/*")):
        expected = path.read_text().splitlines()[0].removeprefix("# ")
        done = plan(path, check=False)
        assert (done.returncode, done.stdout) == (2, "")
        assert done.stderr.startswith(f"error: {path}:{expected}")
        assert submit_file(kube, path) is None, path.name


def test_they_agree_on_edge_values_in_every_field(kube, load, workdir):
    rule, paths, chance = ("topics", 0), list(paths_in(FULL["spec"])), seeded_random()
    cases = [((*rule, "retention"), value) for value in DURATIONS + WORDS + NUMBERS]
    cases += [(("topics", 1, "retention"), value) for value in DURATIONS + WORDS + NUMBERS]
    cases += [((*rule, key), v) for key in ("minRetention", "maxRetention") for v in DURATIONS]
    cases += [(("interval",), value) for value in DURATIONS]
    cases += [((*rule, key), v) for key in ("maxBytes", "segmentBytes") for v in SIZES + NUMBERS]
    cases += [((*rule, "weight"), value) for value in NUMBERS]
    cases += [(("kafka", "bootstrapServers", 0), value) for value in ADDRESSES]
    cases += [(path, value) for path in paths for value in (None, REMOVED)]
    cases += [(path, value) for path in paths for value in chance.sample(VALUES, 3)]

    policies = [changed(case) for case in cases]
    files = [workdir / f"{index}.json" for index in range(len(cases))]
    for file, policy in zip(files, policies, strict=True):
        file.write_text(json.dumps(policy))
    differences, accepted = [], 0
    for case, policy, loaded in zip(cases, policies, load(*files), strict=True):
        answer = submit(kube, policy)
        accepted += not loaded["error"]
        if specs_of(loaded) != (None if isinstance(answer, ApiError) else [answer]):
            differences.append((case, loaded["error"], str(answer)[:300]))
    assert differences == []
    assert len(cases) / 5 < accepted < len(cases) * 4 / 5


def test_scalars_get_the_types_that_kubectl_gives(kube, load):
    scalars = """y N yEs on OFF ~ Null nULL 010 08 0o17 0x1F 0b101 -0x1f +12 1_000 _1 1__ 0x 1e3 1e
        6.048e+08 1. .5 -.5 . + 1.5e-3 1e999 0x1p3 1:30 2001-01-01 2001-01-01T10:00:00Z inf nan =
        9223372036854775807 -9223372036854775808 9007199254740993 -0 0.0 30d 1.2.3 ._5 1_0.5"""
    items = [*scalars.split(), "!!str 1", '!!int "1"', "!!float 1", "'1'", "{1: a, on: b}"]
    text = (POLICIES / "good/minimal.yaml").read_text() + "status:\n  values:\n"
    text += "".join(f"    - {item}\n" for item in items)
    theirs = kube.kubectl("label", "--local", "-f", "-", "a=b", "-o", "json", stdin=text).stdout
    ours = load("-", stdin=text)[0]["policies"][0]

    def typed(policy):
        return dict(zip(items, map(repr, policy["status"]["values"]), strict=True))

    assert typed(ours) == typed(json.loads(theirs))


@pytest.mark.parametrize("form", ["yaml", "json"])
def test_the_output_of_kubectl_get_loads(kube, plan, form):
    kube.kubectl("apply", "-f", POLICIES / "good/full.yaml")
    printed = kube.kubectl("get", "krp", "--show-managed-fields", "-o", form).stdout
    assert spec_of(plan("-", stdin=printed)) == kube.get(KIND, "main")["spec"]


def test_a_size_through_helm_values_keeps_its_digits(kube, plan, workdir):
    chart = workdir / "chart"
    (chart / "templates").mkdir(parents=True)
    (chart / "Chart.yaml").write_text("apiVersion: v2\nname: example\nversion: 1.0.0\n")
    (chart / "values.yaml").write_text("capacity: 107374182401\n")
    storage = "  storage: {whenFull: DropUnread, capacity: {{ .Values.capacity }} }\n"
    template = (POLICIES / "good/minimal.yaml").read_text() + storage
    (chart / "templates/policy.yaml").write_text(template)
    rendered = workdir / "rendered.yaml"
    with rendered.open("w") as output:
        helm = ["helm", "template", chart, "--kubeconfig", kube.kubeconfig]
        subprocess.run(helm, stdout=output, check=True)

    assert "1.07374182401e+11" in rendered.read_text()
    specs = [spec_of(plan(rendered))]
    assert specs == submit_file(kube, rendered)
    assert repr(specs[0]["storage"]["capacity"]) == "107374182401"


@pytest.mark.parametrize("size", ["100m", "25GB"])
def test_a_wrong_unit_is_refused_with_the_fix(kube, plan, size):
    policy = changed((("topics", 0, "maxBytes"), size))
    ours = plan("-", stdin=json.dumps(policy), check=False).stderr
    for message in str(submit(kube, policy)), ours:
        assert "spec.topics[0].maxBytes" in message
        assert "such as 100Mi, 25Gi or 25G" in message


def test_the_crd_reads_back_as_it_was_written(kube):
    written = yaml.safe_load(CRD.read_text())
    stored = kube.get("CustomResourceDefinition", written["metadata"]["name"])
    assert stored["spec"] == written["spec"]
    difference = kube.kubectl("diff", "--server-side", "--field-manager=lab", "-f", CRD)
    assert difference.stdout == ""


def test_the_most_rules_fit_the_api_servers_budget(kube, load):
    policy = changed((("topics",), FULL["spec"]["topics"][:1] * 200))
    assert specs_of(load("-", stdin=json.dumps(policy))[0]) == [submit(kube, policy)]


def test_no_rule_reads_an_int_or_string_in_a_way_that_older_servers_refuse():
    schema = yaml.safe_load(CRD.read_text())["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    item = schema["properties"]["spec"]["properties"]["topics"]["items"]
    rules = " ".join(check["rule"] for check in item["x-kubernetes-validations"])
    mixed = {k: v for k, v in item["properties"].items() if "x-kubernetes-int-or-string" in v}
    assert "retention" in mixed
    for name, field in mixed.items():
        assert "x-kubernetes-validations" not in field
        assert f"self.{name}" not in rules.replace(f"has(self.{name})", "").replace(
            f"[self.{name}]", ""
        )
