"""`plan` and `explain` from a snapshot, with no cluster and no kubeconfig."""

import json
import re

import pytest
import yaml

from harness.owners import keep
from harness.policies import DAY_MS, GIB, HOUR_MS, MIB, storage
from harness.snapshots import snapshot, topic, write_inputs
from labkit.lab import ROOT

MINIMAL = ROOT / "tests/data/snapshots/minimal.json"
POLICIES = ROOT / "tests/data/policies/good"


@pytest.fixture
def run(product, workdir):
    def run(command, cluster, *flags, check=True, **spec):
        inputs = write_inputs(workdir, cluster, **{"storage": storage()} | spec)
        return product.run(*command.split(), *inputs, *flags, check=check, env={"COLUMNS": 80})

    return run


@pytest.fixture
def plan(run):
    return lambda *given, **spec: json.loads(run("plan -o json", *given, **spec).stdout)


def limit_of(made, index=0):
    return int(made["topics"][index]["set"]["retention.bytes"])


def test_the_smallest_snapshot_plans_the_same_however_it_was_saved(product, workdir):
    flags = write_inputs(workdir, {}, storage=storage())[:3]
    clean = product.run("plan", *flags, MINIMAL, "-o", "json").stdout
    assert limit_of(json.loads(clean)) == 80 * GIB
    cluster = json.loads(MINIMAL.read_text())
    windows = "\ufeff" + json.dumps(cluster, indent=2, sort_keys=True).replace("\n", "\r\n")
    for text in MINIMAL.read_text(), windows, yaml.safe_dump(cluster):
        assert product.run("plan", *flags, "-", "-o", "json", stdin=text).stdout == clean
    as_yaml = product.run("plan", *flags, MINIMAL, "-o", "yaml").stdout
    assert yaml.safe_load(as_yaml) == json.loads(clean)


@pytest.mark.parametrize(("count", "behind"), [(0, 0), (64, 64), (200, 0), (200, 65)])
def test_long_lists_are_whole_in_json_and_yaml(run, count, behind):
    names = [f"t{number:03}" for number in range(count)]
    topics = [topic(name, MIB, DAY_MS) for name in names]
    end = topics[0]["partitions"][0]["end"] if topics else 0
    offsets = {name: {"0": 0 if index < behind else end} for index, name in enumerate(names)}
    cluster = snapshot(topics, {"billing": offsets})
    text = run("plan -o json", cluster).stdout
    made = json.loads(text)
    assert [item["name"] for item in made["topics"]] == names
    assert [item["topic"] for item in made["lags"]] == names[:behind]
    assert text == json.dumps(made, indent=2) + "\n"
    assert yaml.safe_load(run("plan -o yaml", cluster).stdout) == made


def test_the_diff_shows_bytes_deleted_and_history_before_and_after(run, plan):
    cluster = snapshot([topic("orders", 40 * GIB, 4 * DAY_MS), topic("_schemas", MIB, DAY_MS)])
    screen = run("plan", cluster, topics=keep("1d")).stdout
    for line in "retention.ms +7d -> 1d", "history +4d -> 1d", r"deletes +30(\.0)?Gi of 40Gi":
        assert re.search(line, screen), screen
    assert "Left alone: _schemas" in screen
    assert "Plan: 1 to change, 0 held, 0 unchanged, 1 left alone" in screen
    assert max(map(len, screen.splitlines())) <= 80

    orders = plan(cluster, "--capacity", "25Gi")["topics"][1]
    kept = int(orders["set"]["retention.bytes"]) / (40 * GIB)
    assert 0.45 < kept <= 0.5
    assert orders["deletesBytes"] == pytest.approx((1 - kept) * 40 * GIB)
    assert orders["historyAfterMs"] == pytest.approx(kept * orders["historyMs"])


def test_a_cut_into_unread_records_is_called_out(run):
    cluster = snapshot([topic("orders", 96 * GIB, DAY_MS)], {"billing": {"orders": {"0": 0}}})
    assert "with records that are unread" in run("plan", cluster).stdout
    assert "oldest unread records go" in " ".join(run("explain orders", cluster).stdout.split())


def test_check_exits_with_3_only_when_a_condition_is_false(run):
    cluster = snapshot([topic("orders", 90 * GIB, DAY_MS)], {"billing": {"orders": {"0": 0}}})
    keeps = storage(whenFull="KeepUnread")
    assert run("plan", cluster, storage=keeps).returncode == 0
    failed = run("plan --check", cluster, storage=keeps, check=False)
    assert failed.returncode == 3
    assert re.search(r"DiskSafe +NO", failed.stdout)
    assert run("plan --check --capacity 10Ti", cluster, storage=keeps).returncode == 0


def test_a_supposed_capacity_keeps_the_other_files(plan):
    cluster = snapshot([topic("orders", GIB, 6 * DAY_MS)])
    cluster["volumes"] = [{"id": "v0", "broker": 0, "totalBytes": 100 * GIB}]
    cluster["volumes"][0]["usableBytes"] = 89 * GIB
    (volume,) = plan(cluster, "--capacity", "500Gi")["volumes"]
    assert (volume["capacityBytes"], volume["budgetBytes"]) == (500 * GIB, 390 * GIB)


def test_added_partitions_spread_over_the_brokers(plan):
    cluster = snapshot([topic("orders", MIB, DAY_MS, 2, ("v0", "v1"))], volumes=3)
    even = storage(strategy="Even")
    assert limit_of(plan(cluster, storage=even)) == 40 * GIB
    # Twelve partitions of two replicas put eight on each of three brokers.
    assert limit_of(plan(cluster, "--add-partitions", "orders=10", storage=even)) == 10 * GIB


@pytest.mark.parametrize("strategy", ["Adaptive", "Even"])
def test_the_suggested_size_is_just_enough_for_every_retention(plan, strategy):
    def cluster(days):
        busy, quiet = 24 * GIB * days, 2 * GIB * days
        return snapshot(
            [topic("busy", busy, days * DAY_MS, 2), topic("quiet", quiet, days * DAY_MS, 3)]
        )

    spec = {"topics": keep("5d"), "storage": storage(strategy=strategy)}
    enough = plan(cluster(1), **spec)["volumes"][0]["allRetentionBytes"]
    for capacity, cuts in (enough, False), (int(enough * 0.95), True):
        later = plan(cluster(5), "--capacity", capacity, **spec)
        assert (limit_of(later) < 5 * 24 * GIB) == cuts


def test_explain_goes_from_the_claim_to_the_limit(run, plan):
    topics = [topic("orders", GIB, 6 * DAY_MS, 7), topic("_state", 10 * GIB, 6 * DAY_MS)]
    cluster = snapshot(topics, {"bill\x1b[2Jing": {"orders": {"0": 0}}})
    spec = {"topics": keep("1d"), "storage": storage(strategy="Even")}
    screen = run("explain orders", cluster, **spec).stdout
    steps = "capacity +100Gi", "threshold +80Gi", "not sized +10Gi", "budget +70Gi +for 7 replicas"
    assert re.search(".*".join([*steps, "size limit +10Gi", "Held:", "Fix:"]), screen, re.S), screen
    assert "spec.topics[0].guard" in screen
    assert "\x1b" not in screen
    assert max(map(len, screen.splitlines())) <= 80
    figures = json.loads(run("explain orders -o json", cluster, **spec).stdout)
    assert figures["topic"]["share"]["settingBytes"] == limit_of(plan(cluster, **spec), 1)
    assert "starts with _" in run("explain _state", cluster, **spec).stdout
    assert "did you mean orders?" in run("explain ordres", cluster, check=False).stderr


def test_the_smallest_of_20000_topics_can_be_explained(run):
    topics = [topic(f"t{i}", MIB + i * 1000, HOUR_MS) for i in range(20_000)]
    figures = json.loads(run("explain t0 -o json", snapshot(topics, capacity=4000 * GIB)).stdout)
    assert (figures["topic"]["bytes"], figures["volume"]["sizedReplicas"]) == (MIB, 20_000)


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--add-partitions", "ordres=2"], "did you mean orders?"),
        (["--add-partitions", "orders"], "write TOPIC=COUNT"),
        (["--add-partitions", "orders=100001"], "from 1 to 100000"),
        (["--capacity", "500GB"], "--capacity"),
        (["--capacity", "500"], "use 1Mi or more"),
        (["--policy", "other"], "no policy named other: use main"),
    ],
)
def test_a_wrong_flag_is_refused_with_its_fix(run, flags, complaint):
    done = run("plan", snapshot([topic("orders", MIB, DAY_MS)]), *flags, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr


def test_wrong_files_are_refused_with_the_cause(product, workdir):
    def complaint(policy, cluster, stdin=""):
        done = product.run("plan", "-f", policy, "--snapshot", cluster, stdin=stdin, check=False)
        assert (done.returncode, done.stdout) == (2, "")
        return done.stderr

    minimal = POLICIES / "minimal.yaml"
    assert "absent.json" in complaint(minimal, workdir / "absent.json")
    assert "output of the snapshot command?" in complaint(minimal, minimal)
    assert "standard input" in complaint(minimal, "-", MINIMAL.read_text()[:200])
    shouted = MINIMAL.read_text().replace('"delete"', '"DELETE"')
    assert "cleanup.policy" in complaint(minimal, "-", shouted)
    assert "cannot both be standard input" in complaint("-", "-", minimal.read_text())
    assert "--policy main or second" in complaint(POLICIES / "several-documents.yaml", MINIMAL)
    policy = yaml.safe_load(minimal.read_text())
    policy["spec"]["kafka"]["config"] = {"plugin.library.paths": "x"}
    assert re.search(
        r"input:\d+: spec.kafka.config.*plugin.library.paths",
        complaint("-", MINIMAL, yaml.safe_dump(policy)),
    )
