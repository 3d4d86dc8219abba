"""`plan` and status say what they cannot tell, and what a policy fails to match."""

import json
import time

import pytest

from harness.policies import DAY_MS, GIB, HOUR_MS, MIB, Policy, manifest, storage
from harness.snapshots import snapshot, topic, write_inputs
from labkit.wait import eventually

AN_HOUR = [{"match": ["*"], "retention": "1h"}]
MISTYPED = [{"match": ["ordres"], "retention": "30d"}, *AN_HOUR]


def write_policy(workdir, kafka, **spec):
    path = workdir / "policy.json"
    path.write_text(json.dumps(manifest(kafka, **spec)))
    return ["-f", path]


def test_a_policy_with_no_storage_is_told_what_it_deletes(kafka, product, workdir):
    kafka.create_topic("orders")
    kafka.produce_bytes("orders", 4 * MIB, timestamp_ms=int(time.time() * 1000) - DAY_MS)
    flags = write_policy(workdir, kafka, topics=AN_HOUR)
    made = product.json("plan", *flags)
    (orders,) = [item for item in made["topics"] if item["name"] == "orders"]
    assert orders["deletesBytes"] == pytest.approx(4 * MIB, rel=0.1)


@pytest.mark.parametrize("missing", ["oldestMs", "replicas"])
def test_an_amount_that_the_snapshot_lacks_is_unknown(product, workdir, missing):
    orders = topic("orders", GIB, DAY_MS)
    del orders["partitions"][0][missing]
    flags = write_inputs(workdir, snapshot([orders]), topics=AN_HOUR)
    assert "It deletes an unknown amount" in " ".join(product.run("plan", *flags).stdout.split())
    assert product.json("plan", *flags)["topics"][0]["deletesBytes"] is None


def test_check_does_not_pass_a_cut_that_the_snapshot_cannot_judge(product, workdir):
    orders = topic("orders", GIB, 2 * DAY_MS)
    nearly_all = orders["partitions"][0]["end"] - 10
    cluster = snapshot([orders], {"billing": {"orders": {"0": nearly_all}}})
    done = product.run(
        "plan", *write_inputs(workdir, cluster, topics=AN_HOUR), "--check", check=False
    )
    screen = " ".join(done.stdout.split())
    assert done.returncode == 3
    assert "this snapshot cannot tell" in screen
    assert "deletes nothing" not in screen


@pytest.mark.parametrize("lack", ["volumes", "group", "minRetention"])
def test_check_does_not_pass_a_snapshot_that_lacks_what_the_policy_needs(product, workdir, lack):
    cluster = snapshot([topic("orders", (1 if lack == "group" else 85) * GIB, 6 * DAY_MS)])
    rule = {"match": ["*"]}

    def check():
        flags = write_inputs(workdir, cluster, topics=[rule], storage=storage())
        return product.run("plan", *flags, "--check", check=False).returncode

    assert check() == 0
    if lack == "volumes":
        cluster["volumes"], cluster["topics"][0]["partitions"][0]["replicas"] = [], {}
    elif lack == "group":
        cluster["groups"] = [{"name": "billing"}]
        rule["retention"] = "1d"
    else:
        rule["minRetention"] = "1d"
    assert check() == 3


def test_a_snapshot_tells_what_a_later_policy_would_really_do(kafka, product, workdir):
    now_ms = int(time.time() * 1000)
    stamps = [now_ms - age * HOUR_MS for age in range(48, -1, -1)]
    for name, committed in ("read", 47), ("unread", 5):
        kafka.create_topic(name)
        kafka.produce(name, [b"record"] * 49, timestamp_ms=stamps, batch_num_messages=1)
        kafka.commit("billing", name, committed)
    a_week = write_policy(workdir, kafka, topics=[{"match": ["*"], "retention": "7d"}])
    taken = product.run("snapshot", *a_week).stdout
    shorter = write_policy(workdir, kafka, topics=[{"match": ["*"], "retention": "12h"}])
    done = product.run("plan", *shorter, "--snapshot", "-", "--check", "-o", "json", stdin=taken)
    topics = {item["name"]: item for item in json.loads(done.stdout)["topics"]}
    assert topics["read"]["set"]["retention.ms"] == str(12 * HOUR_MS)
    assert topics["read"]["deletesBytes"] > 0
    assert topics["unread"]["held"] == "Unread"


def test_plan_names_each_pattern_that_has_no_effect(product, workdir):
    cluster = snapshot([topic(name, MIB, DAY_MS) for name in ("audit", "orders", "payments")])
    rules = [*MISTYPED, {"match": ["payments", "gone-*"], "retention": "forever"}]
    flags = write_inputs(workdir, cluster, topics=rules, excludeTopics=["adit"])
    assert product.json("plan", *flags)["warnings"] == [
        'spec.topics[0]: "ordres" matches no topic; did you mean orders?',
        'spec.topics[2]: "payments" has no effect, since spec.topics[1] takes payments first',
        'spec.topics[2]: "gone-*" matches no topic',
        'spec.excludeTopics: "adit" matches no topic; did you mean audit?',
    ]
    assert "did you mean orders?" in product.run("plan", *flags).stdout


@pytest.mark.usefixtures("controller")
def test_status_names_a_rule_that_matches_nothing_until_it_does(kube, kafka, product):
    kafka.create_topic("orders")
    policy = Policy(kube, kafka, topics=MISTYPED)
    policy.wait()
    (warning,) = policy.status()["warnings"]
    assert '"ordres" matches no topic; did you mean orders?' in warning
    assert warning in product.run("status").stdout
    kafka.create_topic("ordres")
    eventually(lambda: "warnings" not in policy.status())
