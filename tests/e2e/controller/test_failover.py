"""Two real controllers and one broker: a leader that loses its lease in mid-pass writes nothing."""

import json
import threading

import pytest

from harness.owners import days, keep
from harness.policies import Policy
from labkit.wait import consistently, eventually

ELECT = ("--leader-elect", "--lease-duration=4s", "--lease-renew-deadline=3s")


class HeldSave:
    """Lets the state be saved, which is a pass's last step before Kafka, and holds the answer."""

    def __init__(self, kube, proxy):
        self.reached, self.release = threading.Event(), threading.Event()

        def hold(exchange):
            stored = kube.request("POST", exchange.record.path, json.loads(exchange.record.body))
            self.reached.set()
            self.release.wait(120)
            exchange.answer(201, stored)

        proxy.intercept(hold, verb="POST", path="configmaps")


@pytest.fixture
def start(kube, product):
    def start_replica(env=None):
        flags = ("--namespace", kube.namespace, *ELECT, "--lease-retry-period=200ms")
        return product.start("controller", *flags, env=env, listen=True).wait_ready()

    return start_replica


@pytest.mark.parametrize("fate", ["spared", "frozen", "cut off", "killed"])
def test_an_old_leader_starts_no_write_to_kafka(kube, kafka, proxy, start, fate):
    kafka.create_topic("orders")
    save = HeldSave(kube, proxy)
    leader = start(proxy.env)
    # With so long an interval, nobody would cover up a late write.
    policy = Policy(kube, kafka, topics=keep("1d"), interval="1h")
    assert save.reached.wait(60)
    assert days(kafka, "orders") == 7
    if fate == "spared":  # the control: the write is what comes next
        save.release.set()
        eventually(lambda: days(kafka, "orders") == 1)
        return

    standby = start()
    standby.wait_log(msg="standing by")
    proxy.mute_watches()  # an edit would cancel the pass, and the lease alone must stop it
    if fate == "cut off":
        proxy.hang(times=None)
    else:
        {"frozen": leader.freeze, "killed": leader.kill}[fate]()
    policy.edit(topics=keep("30d"))
    policy.wait()
    assert days(kafka, "orders") == 30
    save.release.set()
    if fate != "killed":
        leader.thaw()
        leader.wait_log(msg="worker stopped")
        assert not leader.logs(msg="changed a topic")
        assert leader.get("/healthz")[0] == 200
    consistently(lambda: days(kafka, "orders") == 30, 0.5)
    assert len(standby.logs(msg="changed a topic")) == 1


def test_the_probes_do_not_depend_on_kafka(kube, kafka, start):
    controller = start()
    policy = Policy(
        kube,
        kafka,
        kafka={
            "bootstrapServers": [kafka.bootstrap],
            "config": {"socket.timeout.ms": "1000", "socket.connection.setup.timeout.ms": "1000"},
        },
    )
    policy.wait()
    kafka.brokers[0].freeze()
    try:
        policy.wait("Ready", "False", "Unreachable")
        assert (controller.get("/healthz")[0], controller.get("/readyz")[0]) == (200, 200)
    finally:
        kafka.brokers[0].thaw()
