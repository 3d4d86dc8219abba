"""`status` and `explain`, through the API server alone."""

import json
import os
import pty
import re
import select
import subprocess
import termios
import time

import pytest

from harness.accounts import CONFIG_MAPS, POLICIES, create_account
from harness.policies import DAY_MS, MIB, Policy, create_claims, limit, storage, wait_passes
from harness.product import program
from labkit.wait import eventually

REPORT = "kafka-retention-main-report"
PATIENT = ("--timeout", "60s")


@pytest.fixture
def show(product):
    def run(*arguments, env=None, check=True):
        done = product.run(*arguments, env={"COLUMNS": 80} | (env or {}), check=check)
        if "json" in arguments and not done.returncode:
            return json.loads(done.stdout)
        assert all(len(line) <= 80 or " -n " in line for line in done.stdout.splitlines())
        return done.stdout + done.stderr

    return run


def words(screen):
    return " ".join(screen.split())


def test_the_screen_says_what_fills_the_disk_who_is_behind_and_what_to_do(
    kube, kafka, controller, product, show
):
    create_claims(kube, "100Mi")
    kafka.create_topics(["orders", "audit"])
    count = kafka.produce_bytes("orders", 50 * MIB)
    kafka.produce("audit", 10, timestamp_ms=int(time.time() * 1000) - 3 * DAY_MS)
    kafka.commit("billing", "orders", 100)
    kafka.commit("export", "audit", 4)
    rules = [{"match": ["audit"], "retention": "1d"}, {"match": ["*"]}]
    policy = Policy(kube, kafka, storage=storage(), topics=rules, interval="1h")
    policy.wait()

    screen = show("status", *PATIENT)
    assert "as of now" in screen
    assert re.search(r"broker-0 +\[#{19,22}\.+\|\.+!\.+\] +5\d% +100Mi", screen), screen
    assert re.search(r"\(claim data-kafka-0\) holds 5\d\.\dMi of orders", screen)
    assert re.search(r"export +audit +6 +[23]d\w* +[34]d\w* +no members", screen), screen
    assert re.search(rf"billing +orders +{count - 100} ", screen)
    assert "spec.consumers.exclude, or set spec.topics[0].guard to false" in words(screen)

    explained = show("explain", "orders", "-o", "json", *PATIENT)
    assert explained["topic"]["sizeLimitBytes"] == limit(kafka, "orders")
    assert explained["volume"]["capacityBytes"] == 100 * MIB
    assert "did you mean orders?" in show("explain", "ordres", *PATIENT, check=False)

    # The command and the edit that the screen offers do what it says.
    product.run(*re.search("Stop changes: kafka-retention (.*)", screen)[1].split())
    screen = show("status", *PATIENT)
    assert "Nothing is changed until the pause ends" in screen
    product.run(*re.search("Resume: +kafka-retention (.*)", screen)[1].split())
    policy.edit(consumers={"exclude": ["export"]})
    eventually(lambda: kafka.config("audit")["retention.ms"] == str(DAY_MS))


def test_looking_writes_nothing_and_shows_what_is_in_force(kube, kafka, controller, show):
    kafka.create_topic("orders")
    rules = [{"match": ["*"], "retention": "2d"}]
    policy = Policy(kube, kafka, storage=storage(capacity="1Gi"), topics=rules, interval="1h")
    policy.wait()
    policy.reconcile()
    drift = {"retention.ms": 9 * DAY_MS, "retention.bytes": 9000 * MIB}
    kafka.alter("orders", drift)
    kafka.produce("orders", 10)
    kafka.commit("billing", "orders", 4)
    before = kafka.overrides("orders"), kafka.positions("billing", "orders")

    for _ in range(3):
        (item,) = show("status", "-o", "json", *PATIENT)["items"]
        topic = show("explain", "orders", "-o", "json", *PATIENT)["topic"]
        assert (item["answer"], item["report"]["lags"][0]["records"]) == ("Fresh", 6)
        assert (topic["timeLimitMs"], topic["sizeLimitBytes"]) == tuple(drift.values())
        assert "retention.ms 9d -> 2d" in topic["planned"] and "made" not in topic
    assert re.search("DiskSafe +no", show("status", *PATIENT), re.I)
    assert (kafka.overrides("orders"), kafka.positions("billing", "orders")) == before

    # The next pass still knows the change for someone else's.
    policy.reconcile()
    assert kafka.config("orders")["retention.ms"] == str(2 * DAY_MS)
    assert eventually(lambda: policy.events("DriftCorrected"))


def test_nobody_sees_more_than_their_rights_allow(kube, kafka, controller, show):
    kafka.create_topic("orders")
    kafka.produce("orders", 10)
    kafka.commit("secret-group", "orders", 3)
    policy = Policy(kube, kafka, interval="1h")
    policy.wait()
    eventually(lambda: kube.get("ConfigMap", REPORT))

    reader = create_account(kube, "reader", {POLICIES: ["get", "list"], CONFIG_MAPS: ["get"]})
    screen = show("status", env=reader)
    assert re.search(r"as of \w+ ago", screen)
    assert "You may not patch the policy" in screen
    assert "secret-group" in screen
    assert "Topic orders" in show("explain", "orders", env=reader)
    assert "forbidden" in show("status", "-A", env=reader, check=False)

    glancer = create_account(kube, "glancer", {POLICIES: ["get", "patch"]})
    screen = show("status", "main", env=glancer)
    assert "a ConfigMap that you may not get" in screen
    assert re.search("Ready +yes", screen)
    assert "secret-group" not in screen
    assert "no figures" in show("explain", "orders", "--policy", "main", env=glancer, check=False)

    stranger = create_account(kube, "stranger", {CONFIG_MAPS: ["get"]})
    assert "forbidden" in show("status", env=stranger, check=False)
    assert "annotations" not in policy.get()["metadata"]


def test_a_quiet_controller_stores_a_report_only_when_asked(kube, kafka, product, proxy, show):
    def start():
        return product.start("controller", "-n", kube.namespace, listen=True, env=proxy.env)

    kafka.create_topic("orders")
    policy = Policy(kube, kafka)
    assert "None has ever seen this policy" in show("status", "--timeout", "1s")
    controller = start()
    policy.wait()
    wait_passes(controller, 1)
    before = len(proxy.writes())
    assert show("status", "-o", "json", *PATIENT)["items"][0]["answer"] == "Fresh"
    controller.stop()
    controller = start()
    wait_passes(controller, 3)
    assert [REPORT in write.path for write in proxy.writes()[before:]] == [True]

    controller.stop()
    screen = show("status", "--timeout", "1s")
    assert "No controller answered" in screen
    assert re.search(r"as of \w+ ago", screen)
    assert "orders" in screen

    policy.delete()
    Policy(kube, kafka)
    assert show("status", "--stored", "-o", "json")["items"][0].get("report") is None


def test_a_failing_pass_still_answers_and_a_failing_report_stops_nothing(
    kube, kafka, product, proxy, show
):
    kafka.create_topic("orders")
    proxy.fail(500, path=REPORT, times=1000)
    controller = product.start("controller", "-n", kube.namespace, listen=True, env=proxy.env)
    policy = Policy(kube, kafka, topics=[{"match": ["*"], "retention": "1d"}])
    policy.wait()
    assert kafka.config("orders")["retention.ms"] == str(DAY_MS)
    controller.wait_log("could not store the report")
    proxy.heal()
    eventually(lambda: kube.get("ConfigMap", REPORT))

    policy.edit(storage=storage())
    policy.wait("Stalled")
    screen = show("status", *PATIENT)
    assert "The controller runs, but its pass failed" in screen
    assert "no selector matches a claim" in words(screen)
    assert "edited since" in screen
    assert "orders" in screen


def test_a_topic_that_the_stored_report_omits_is_asked_for(kube, kafka, controller, show):
    names = [f"{'t' * 200}{i:03}" for i in range(420)]
    kafka.create_topics(names)
    Policy(kube, kafka, storage=storage(capacity="100Gi"), dryRun=True, interval="1h").wait()
    eventually(lambda: kube.get("ConfigMap", REPORT))
    assert "is not among them" in show("explain", names[-1], "--stored", check=False)
    assert show("explain", names[-1], "-o", "json", *PATIENT)["topic"]["name"] == names[-1]


def test_watch_follows_every_namespace_until_it_is_stopped(kube, kafka, controller, product, show):
    assert "there is no policy in the namespace" in show("status", check=False)
    kafka.create_topic("first")
    Policy(kube, kafka).wait()
    assert "did you mean main?" in show("status", "mian", check=False)
    watching = product.start("status", "-A", "-n", "default", "--watch", "--every", "1s")
    (screens,) = product.directory.glob("kafka-retention-1.out")
    eventually(lambda: f"Policy {kube.namespace}/main" in screens.read_text())
    kafka.create_topic("second")
    eventually(lambda: "second" in screens.read_text())
    watching.stop()


def test_a_dry_run_says_what_it_would_delete_and_a_loss_stays_on_the_screen(
    kube, kafka, controller, show
):
    kafka.create_topics(["clicks", "orders"])
    kafka.produce_bytes("clicks", 2 * MIB, timestamp_ms=int(time.time() * 1000) - 3 * DAY_MS)
    kafka.produce("orders", 10)
    kafka.commit("billing", "orders", 2)
    kafka.delete_records("orders", 7)
    rules = [{"match": ["clicks"], "retention": "1s"}, {"match": ["*"]}]
    policy = Policy(kube, kafka, storage=storage(capacity="1Gi"), topics=rules, dryRun=True)
    policy.wait()
    screen = words(show("status", *PATIENT))
    assert '"billing" never read offsets 2 to 6 of orders, partition 0' in screen
    assert "Nothing is changed until spec.dryRun is false" in screen
    assert re.search(r"2 topics would change, which would delete about 2\.\d+Mi", screen), screen
    assert "Dry run: retention.ms 7d -> 1s" in show("explain", "clicks", *PATIENT)

    policy.edit(suspend=True)
    assert "until spec.suspend is false" in words(show("status"))


def test_watch_keeps_the_top_of_the_screen_in_a_short_terminal(kube, kafka, controller, product):
    kafka.create_topics(["a", "b", "c"])
    Policy(kube, kafka).wait()
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (8, 80))
    env = {name: str(value) for name, value in product.env.items()}
    with subprocess.Popen([program(), "status", "-w"], env=env, stdout=theirs) as watching:
        screen = b""
        try:
            while b"taller window" not in screen:
                assert select.select([ours], [], [], 60)[0], screen
                screen += os.read(ours, 4096)
        finally:
            watching.terminate()
    os.close(ours)
    os.close(theirs)
    assert watching.returncode == 0
    assert screen.startswith(b"\x1b[H\x1b[J\x1b[1mPolicy ")
    assert screen.partition(b"taller window")[0].count(b"\n") == 6
