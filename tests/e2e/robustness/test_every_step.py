"""Each call of the controller and of the sidecar fails in turn, in each way.

A clean run of a scene lists the calls. Each fault then gets a fresh copy of the scene, several at a
time on the same servers. STEPS=all runs every one, and STEPS=N a sample; TEST_SEED picks it.
"""

import concurrent.futures
import itertools
import os
import time
import traceback

import pytest

from harness.offsets import saved
from harness.owners import days, keep, originals
from harness.policies import DAY_MS, KIND, Policy, create_claims, storage
from harness.seed import seeded_random
from harness.steps import Step, Tripwire
from labkit.wait import eventually

KAFKA = {"properties": {"offsets.retention.minutes": 60}}
STEPS = os.environ.get("STEPS", "8")
AT_ONCE = 8
PATIENCE = 150  # seconds; a silent API server is given 60
ANSWER_TIMEOUT = {"socket.timeout.ms": "3000"}
serial = itertools.count(1000)


class Scene:
    """Topics, a group and a process of its own, all named after it."""

    def __init__(self, kube, kafka, product, step=None):
        self.kube, self.kafka, self.product, self.step = kube, kafka, product, step
        self.name = f"s{next(serial)}"
        self.group = f"readers-of-{self.name}"
        self.main, self.second, self.third = self.topics = [f"{self.name}-t{n}" for n in range(3)]

    def run(self):
        with Tripwire(self.kube, self.kafka, self.main, self.step) as self.wire:
            self.set_up()
            try:
                self.play()
            finally:
                if self.wire.victim.running:
                    self.wire.victim.stop()
        self.kafka.delete_topics(self.topics)
        return self.wire

    def until(self, check):
        """Waits, and meanwhile restarts a process that was killed, as the kubelet would."""

        def attempt():
            if self.wire.victim.exit_code == -9:
                self.start()
            return check()

        return eventually(attempt, PATIENCE, interval=0.3)


class ControllerScene(Scene):
    """A cut to hold, a cut to make and take back, a trim, and offsets to extend."""

    def set_up(self):
        kafka = self.kafka
        # The second topic's limit is an override, and so an original with a value of its own.
        kafka.create_topics(self.topics, config={"retention.ms": 9 * DAY_MS, "flush.ms": 12345})
        kafka.produce(self.main, 10, timestamp_ms=int(time.time() * 1000) - 3 * DAY_MS)
        kafka.produce(self.third, 50, size=100_000)  # over a segment more than maxBytes
        kafka.commit(self.group, self.main, 1, "note", leader_epoch=0)
        kafka.commit(self.group, self.third, 5, "note", leader_epoch=0)
        rules = [{"match": [f"{self.name}-*"], "retention": "1d", "maxBytes": "2Mi"}]
        connection = {"bootstrapServers": [self.wire.front.bootstrap], "config": ANSWER_TIMEOUT}
        self.policy = Policy(
            self.kube,
            kafka,
            self.name,
            kafka=connection,
            topics=rules,
            storage=storage(whenFull="KeepUnread"),
        )
        self.kube.patch(KIND, self.name, {"metadata": {"labels": {"scene": self.name}}})

    def start(self):
        flags = ["-n", self.kube.namespace, "-l", f"scene={self.name}"]
        self.wire.victim = self.product.start(
            "controller", *flags, listen=True, env=self.wire.proxy.env
        )

    def positions(self):
        return [self.kafka.positions(self.group, topic)[0] for topic in (self.main, self.third)]

    def is_ready(self):
        return self.policy.condition("Ready")["status"] == "True"

    def play(self):
        kafka = self.kafka
        self.start()
        self.until(lambda: all(position.leader_epoch is None for position in self.positions()))
        self.until(lambda: days(kafka, self.second) == days(kafka, self.third) == 1)
        self.until(lambda: kafka.watermarks(self.third)[0] >= 5)
        self.until(self.is_ready)
        stored = originals(self.kube, self.name)[self.second]
        assert stored["retention.ms"] == {"override": str(9 * DAY_MS)}

        self.policy.edit(topics=keep("1d", "nothing"))
        found = {"retention.ms": str(9 * DAY_MS), "flush.ms": "12345"}
        self.until(lambda: all(kafka.overrides(topic) == found for topic in self.topics))
        self.until(lambda: self.is_ready() and not originals(self.kube, self.name))
        assert (kafka.watermarks(self.main), kafka.watermarks(self.third)) == ((0, 10), (5, 50))
        assert self.positions() == [(1, None, "note"), (5, None, "note")]
        self.policy.delete()


class SidecarScene(Scene):
    """A position to restore, one to lift, one of the broker's to leave, and a last save."""

    def set_up(self):
        kafka = self.kafka
        kafka.create_topics(self.topics)
        for topic in self.topics:
            kafka.produce(topic, 100, size=1)
            kafka.commit(self.group, topic, 50, "note", leader_epoch=0)
        self.sidecar(kafka.bootstrap).wait_ready().stop()
        kafka.delete_group(self.group)
        kafka.delete_records(self.second, 70)
        kafka.commit(self.group, self.third, 20)

    def sidecar(self, bootstrap, env=None):
        # Only the gate and SIGTERM make it act, so each run makes the same calls.
        flags = ["--bootstrap-servers", bootstrap, "--group", self.group]
        flags += ["--save-interval=1h", "--check-interval=1h"]
        flags += [f"-X{key}={value}" for key, value in ANSWER_TIMEOUT.items()]
        return self.product.start("sidecar", *flags, listen=True, env=env)

    def start(self):
        self.wire.victim = self.sidecar(self.wire.front.bootstrap, self.wire.proxy.env)

    def wait_for_gate(self):
        self.until(lambda: self.wire.victim.get("/readyz")[0] == 200)

    def offsets(self):
        return [self.kafka.committed(self.group, topic).get(0) for topic in self.topics]

    def play(self):
        self.start()
        self.wait_for_gate()
        assert self.offsets() == [50, 70, 20]
        assert self.kafka.positions(self.group, self.main) == {0: (50, 0, "note")}

        self.kafka.commit(self.group, self.main, 60)
        sidecar = self.wire.victim
        sidecar.send_signal(15)
        code = sidecar.wait(PATIENCE)
        fault = self.step.fault if self.step else ""
        assert code == (-9 if code and fault.startswith("kill") else 0)
        # The last save has ten seconds, which a silent API server uses up. The next pod makes it.
        if code or (fault == "silence" and " " in self.step.call):
            assert saved(self.kube, self.group, self.main)[0] in (50, 60)
            self.start()
            self.wait_for_gate()
            self.wire.victim.stop()
        assert [saved(self.kube, self.group, topic)[0] for topic in self.topics] == [60, 70, 20]
        assert self.offsets() == [60, 70, 20]


def choose(steps):
    """Half of a sample are writes. It has no silent API server, which takes a minute."""
    steps = sorted(steps, key=str)
    seeded_random().shuffle(steps)
    if STEPS == "all":
        return sorted(steps, key=lambda step: not step.writes)
    quick = [step for step in steps if step.fault != "silence" or " " not in step.call]
    half = int(STEPS) // 2
    return [s for s in quick if s.writes][:half] + [s for s in quick if not s.writes][:half]


@pytest.mark.parametrize("scene", [SidecarScene, ControllerScene])
def test_it_converges_after_a_fault_at_any_step(kube, kafka, product, scene):
    create_claims(kube, "10Gi")
    steps = choose(scene(kube, kafka, product).run().steps())

    def attempt(step):
        copy = scene(kube, kafka, product, step)
        try:
            outcome = "passed" if copy.run().hits else "not reached"
        except Exception:
            log = copy.wire.victim.tail(15) if copy.wire.victim else ""
            outcome = f"FAILED\n{traceback.format_exc()}{log}"
        print(f"{scene.__name__} of {len(steps)}, {step}: {outcome}", flush=True)
        return outcome

    with concurrent.futures.ThreadPoolExecutor(AT_ONCE) as pool:
        outcomes = dict(zip(steps, pool.map(attempt, steps), strict=True))
    assert not [str(step) for step, outcome in outcomes.items() if outcome.startswith("FAILED")]
    # How many passes a scene takes varies, so a late call of the clean run may not come again.
    assert list(outcomes.values()).count("passed") >= len(steps) / 2


@pytest.mark.parametrize(("nth", "fault"), [(2, "part"), (3, "error"), (4, "error"), (4, "part")])
def test_one_bad_answer_about_topics_costs_no_restore_and_no_save(kube, kafka, product, nth, fault):
    assert SidecarScene(kube, kafka, product, Step("Metadata", nth, fault)).run().hits
