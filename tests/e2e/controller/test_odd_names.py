"""A group may have any name. It stays text, and stays apart from every other, in all we write."""

import json
import re

from harness.owners import keep
from harness.policies import Policy, manifest
from labkit.wait import eventually

# The losses in status are the latest 20.
GROUPS = [
    "with space",
    "a/b/../c",
    'quo"te\\',
    'x"} 1\nkafka_retention_forged{a="',
    "группа-消费者",
    "%s%n%2F?x=1#",
    "\x1b[31m\r\a",
    "\u202egnp.exe",
    "del\x7f next\x85 \x9f",
    "line \u2028 \u2029 \ufeff\ufffe\uffff🙂",
    "x" * 255,
    "nul\0",
    "nul??",
    "nul\\xc0\\x80",
    "\x01" * 30_000 + "a",
    "\x01" * 30_000 + "b",
]
SAMPLE = re.compile(r'\w+(\{(\w+="([^"\\\n]|\\["\\n])*",?)*\})? \S+')
CONTROL = re.compile("[\0-\t\v-\x1f\x7f\u202e]")


def is_plain(name):
    return "\0" not in name and len(name) <= 512


def test_odd_group_names(kube, kafka, product, controller, workdir):
    kafka.create_topic("orders")
    kafka.produce("orders", 100)
    for group in GROUPS:
        kafka.commit(group, "orders", 5)
    kafka.delete_records("orders", 10)
    rules = [{"match": ["orders"], "retention": "30d"}]
    policy = Policy(kube, kafka, topics=rules)
    policy.wait("RecordsSafe", "False", "RecordsLost")

    named = {loss["group"] for loss in policy.status()["losses"]}
    assert len(named) == len(GROUPS)
    assert named >= set(filter(is_plain, GROUPS))
    assert eventually(lambda: policy.events("RecordsLost"))

    lines = controller.output().split("\n")[:-1]
    assert all(json.loads(line)["level"] for line in lines)
    logged = [line["group"] for line in controller.logs(msg="unread records were deleted")]
    assert sorted(logged) == sorted(named)

    def lags():
        samples = [s for s in controller.get("/metrics")[1].split("\n")[:-1] if s[0] != "#"]
        assert all(map(SAMPLE.fullmatch, samples))
        assert not any(sample.startswith("kafka_retention_forged") for sample in samples)
        return {sample for sample in samples if "_group_lag_records{" in sample}

    assert len(eventually(lags)) == len(GROUPS)

    path = workdir / "policy.json"
    path.write_text(json.dumps(manifest(kafka, topics=rules)))
    for command in ["status"], ["explain", "orders"], ["plan", "-f", path]:
        screen = product.run(*command, env={"COLUMNS": 200}).stdout
        assert "orders" in screen
        assert not CONTROL.search(screen)
    taken = json.loads(product.run("snapshot", "-f", path).stdout)
    assert sum(group["name"] != "kafka-retention-probe" for group in taken["groups"]) == len(GROUPS)


def test_a_status_that_is_refused_leaves_no_old_condition_true(kube, kafka, product, proxy):
    kafka.create_topic("orders")
    kafka.produce("orders", 100)
    product.start("controller", "-n", kube.namespace, env=proxy.env)
    policy = Policy(kube, kafka, topics=keep("30d"))
    policy.wait()
    policy.wait("RecordsSafe")

    def refuse_the_name(exchange):
        if b"forbidden-name" in exchange.record.body:
            exchange.answer(422, {"message": "a webhook denied the request"})
        else:
            exchange.forward()

    proxy.intercept(refuse_the_name, verb="PATCH", path="/status$", times=None)
    kafka.commit("forbidden-name", "orders", 5)
    kafka.delete_records("orders", 10)
    assert "a webhook denied" in policy.wait("Ready", "False", "StatusUnwritable")["message"]
    policy.wait("RecordsSafe", "False", "RecordsLost")
    status = policy.status()
    assert [c["type"] for c in status["conditions"] if c["status"] == "True"] == ["Reconciling"]
    assert (status["clusterId"], status["originals"]) == (kafka.cluster_id, "Kept")

    proxy.heal()
    policy.wait()
    assert policy.status()["losses"][0]["group"] == "forbidden-name"
