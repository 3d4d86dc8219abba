"""The controller's report and extension, short of waiting for an expiry."""

import json
import time

import pytest

from harness.front import Front
from harness.offsets import LEDGER, extension_ends_ms, idle_group, ledger, saved
from harness.policies import DAY_MS, HOUR_MS, Policy, manifest, metric, wait_passes
from labkit.kafka_wire import Position
from labkit.wait import eventually

OFFSET_FETCH, LIST_GROUPS = 9, 16
EVERYTHING = [{"match": ["*"]}]


@pytest.fixture(autouse=True)
def orders(kafka):
    kafka.create_topic("orders", 2, config={"retention.ms": DAY_MS, "segment.ms": HOUR_MS})
    kafka.produce("orders", 10)
    kafka.commit("billing", "orders", 7, "note", leader_epoch=0)


def hours_left(kafka, group="billing"):
    ends_ms = extension_ends_ms(kafka, group)
    return ends_ms and round((ends_ms - time.time() * 1000) / HOUR_MS)


def test_it_extends_once_for_the_records_life_and_remembers(kube, kafka, product, front):
    odd = 'a "b"/\n消费者'
    kafka.commit(odd, "orders", 3)
    kafka.commit("console-consumer-1", "orders", 3)
    controller = product.start("controller", "-n", kube.namespace, listen=True)
    policy = Policy(kube, front, topics=EVERYTHING)
    assert (
        "offsets.retention.minutes=1500" in policy.wait("OffsetsSafe", reason="Extended")["message"]
    )
    assert [hours_left(kafka, name) for name in ("billing", odd)] == [25, 25]
    assert hours_left(kafka, "console-consumer-1") is None
    assert kafka.positions("billing", "orders") == {0: Position(7, None, "note")}
    assert "kafka-retention-probe" not in kafka.groups()
    assert kube.list(LEDGER) == []
    wait_passes(controller, 1)
    assert len(policy.events("OffsetsExtended")) == 2
    assert metric(controller, "offset_extensions_total") == 2
    left = metric(
        controller, "group_time_to_offset_expiry_seconds", group="billing", topic="orders"
    )
    assert left == pytest.approx(25 * 3600, abs=600)

    def written():
        objects = [policy.get(), *kube.list("ConfigMap", selector="kafkaretention.io/state")]
        return front.commits, [item["metadata"]["resourceVersion"] for item in objects]

    before = written()
    controller.stop()
    controller = product.start("controller", "-n", kube.namespace, listen=True)
    wait_passes(controller, 5)
    assert written() == before

    policy.edit(topics=[{"match": ["*"], "retention": "2d"}])
    eventually(lambda: hours_left(kafka) == 49, interval=1)

    # A group that is deleted on purpose stays deleted.
    kafka.delete_group("billing")
    wait_passes(controller, 4)
    assert "billing" not in kafka.groups()


def test_a_classic_group_that_stops_waits_and_each_stop_is_extended(kube, kafka, controller):
    consumer = kafka.consumer("live", ["orders"])
    consumer.commit(eventually(lambda: consumer.poll(0.1)), asynchronous=False)
    policy = Policy(kube, kafka, topics=EVERYTHING)
    policy.wait("OffsetsSafe", reason="Extended")
    assert hours_left(kafka, "live") is None
    consumer.close()
    stopped_ms = time.time() * 1000
    eventually(lambda: hours_left(kafka, "live") == 25, interval=1)
    assert extension_ends_ms(kafka, "live") - 25 * HOUR_MS > stopped_ms + 5000

    # A consumer that comes and goes between two passes, and commits the same offset.
    kafka.commit("billing", "orders", 7, leader_epoch=0)
    eventually(lambda: hours_left(kafka) == 25, interval=1)


@pytest.mark.kafka_since(4, 0)
def test_where_the_broker_outlasts_the_records_only_newer_groups_need_it(kube, kafka, controller):
    kafka.alter("orders", {"retention.ms": 40_000, "segment.ms": 1000})
    idle_group(kafka, "consumer", "modern", "orders", 1)
    started_ms = time.time() * 1000
    Policy(kube, kafka, topics=EVERYTHING).wait("OffsetsSafe", reason="BrokerKeepsThem")
    assert extension_ends_ms(kafka, "modern") >= started_ms + 60_000  # never less than the broker
    assert extension_ends_ms(kafka, "billing") is None


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({"consumers": {"keepOffsets": False}}, "OffsetsExpireFirst"),
        ({"dryRun": True}, "DryRun"),
        ({"topics": [{"match": ["*"], "dryRun": True}]}, "DryRun"),
    ],
)
def test_it_only_reports_when_it_may_not_write(kube, front, controller, spec, reason):
    policy = Policy(kube, front, **{"topics": EVERYTHING} | spec)
    assert (
        "offsets.retention.minutes=1500" in policy.wait("OffsetsSafe", "False", reason)["message"]
    )
    wait_passes(controller, 4)
    assert front.commits == 0


def test_plan_shows_the_condition(kafka, product):
    document = manifest(kafka, topics=EVERYTHING, consumers={"keepOffsets": False})
    done = product.run(
        "plan", "-f", "-", "-o", "json", "--check", stdin=json.dumps(document), check=False
    )
    conditions = {item["type"]: item["reason"] for item in json.loads(done.stdout)["conditions"]}
    assert (done.returncode, conditions["OffsetsSafe"]) == (3, "OffsetsExpireFirst")


@pytest.mark.parametrize("dry_run", [False, True])
def test_plan_shows_the_extension_and_makes_none(kafka, front, product, dry_run):
    document = json.dumps(manifest(front, topics=EVERYTHING, dryRun=dry_run))
    [action] = product.json("plan", "-f", "-", stdin=document)["offsets"]
    assert action.pop("retentionMs") == pytest.approx(25 * HOUR_MS, rel=0.01)
    assert action.pop("waits") == ("DryRun" if dry_run else "NotKeptYet")
    assert action == {
        "action": "Extend",
        "group": "billing",
        "topic": "orders",
        "partition": 0,
        "offset": 7,
    }
    screen = product.run("plan", "-f", "-", stdin=document).stdout
    assert "extends the offsets on 1 partition of orders" in screen
    assert front.commits == 0


def test_a_hidden_setting_is_unknown_until_the_policy_gives_it(kube, kafka, controller):
    with Front(kafka, hide_setting=True) as front:
        policy = Policy(kube, front, topics=EVERYTHING)
        policy.wait("OffsetsSafe", "Unknown", "OffsetRetentionUnknown")
        wait_passes(controller, 3)
        assert front.commits == 0
        policy.edit(consumers={"brokerOffsetRetention": "2h"})
        eventually(lambda: hours_left(kafka) == 25, interval=1)


def test_a_reset_just_before_the_extension_is_not_undone(kube, kafka, front, controller):
    # Each pass lists the groups and then sees 7. The read before a commit sees 2.
    def move_the_position(key, _version, request, forward):
        if key == LIST_GROUPS:
            offsets[:] = [7, 2]
        elif key == OFFSET_FETCH and b"billing" in request and offsets:
            kafka.commit("billing", "orders", offsets.pop(0))
        return forward(request)

    offsets = []
    front.intercept = move_the_position
    Policy(kube, front, topics=EVERYTHING)
    eventually(lambda: kafka.committed("billing", "orders") == {0: 2}, interval=0.02)
    wait_passes(controller, 2)
    assert front.commits == 0


def test_a_second_policy_does_not_shorten_an_extension(kube, kafka, controller):
    first = Policy(kube, kafka, "first", topics=EVERYTHING)
    first.wait("OffsetsSafe", reason="Extended")
    first.delete()
    kafka.alter("orders", {"retention.ms": HOUR_MS})
    second = Policy(kube, kafka, "second", topics=EVERYTHING)
    second.wait("OffsetsSafe", reason="Extended")
    assert second.events("OffsetsExtended")
    assert hours_left(kafka) == 25


def test_a_ledger_of_the_controller_goes_when_the_group_resumes(kube, kafka, proxy, product):
    proxy.fail(403, verb="POST", path="kafkaoffsetledgers", times=None)
    product.start("controller", "-n", kube.namespace, listen=True, env=proxy.env)
    with Front(kafka, "unoffered") as front:
        policy = Policy(kube, front, topics=EVERYTHING)
        policy.wait("OffsetsSafe", "False", "NotKept")
        proxy.heal()
        policy.wait("OffsetsSafe", reason="KeptInLedgers")
        assert (saved(kube), ledger(kube)["spec"]["policy"]) == ({0: 7}, "main")
        consumer = kafka.consumer("billing", ["orders"])
        eventually(lambda: consumer.poll(0.1))
        eventually(lambda: kube.list(LEDGER) == [])
        assert front.commits == 0
