"""Real expiry, with offsets that last a minute.

So that they share one wait, the stories are generators: each sets its scene, yields, and checks the
outcome once three minutes have passed.
"""

import contextlib
import time

from harness.front import Front
from harness.offsets import (
    LEDGER,
    allow_sidecars,
    consumer_pod_spec,
    group_kinds,
    idle_group,
    records_read,
    saved,
    start_sidecar,
)
from harness.policies import Policy, metric
from labkit.wait import consistently, eventually

IDLE_SECONDS = 180


def create_log(kafka, topic, **config):
    kafka.create_topic(topic, config=config)
    kafka.produce(topic, 20)


def start_controller(product, kube):
    return product.start("controller", "-n", kube.namespace, listen=True)


def o1_every_kind_of_group_resumes_with_the_controller_down(kube, kafka, product):
    create_log(kafka, "orders")
    for kind in group_kinds():
        idle_group(kafka, kind, kind, "orders", 7)
    idle_group(kafka, "classic", "excluded", "orders", 7)
    controller = start_controller(product, kube)
    policy = Policy(kube, kafka, topics=[{"match": ["orders"]}], consumers={"exclude": ["excl*"]})
    policy.wait("OffsetsSafe", reason="Extended")
    controller.stop()
    policy.delete()
    yield
    assert "excluded" not in kafka.groups()
    for kind in group_kinds():
        assert kafka.committed(kind, "orders") == {0: 7}
        if kind in ("classic", "consumer"):
            assert kafka.consume(kind, "orders", 1, group_protocol=kind)[0].offset() == 7


def a_dead_group_expires_in_the_end(kube, kafka, product):
    create_log(kafka, "brief", **{"retention.ms": 70_000, "segment.ms": 1000})
    kafka.commit("dead", "brief", 20)
    controller = start_controller(product, kube)
    Policy(kube, kafka, topics=[{"match": ["brief"]}], interval="3s").wait("OffsetsSafe")
    yield
    assert "dead" not in kafka.groups()
    assert metric(controller, "offset_extensions_total") == 1


def the_controller_restores_where_extension_fails(kube, kafka, product, fault):
    create_log(kafka, fault)
    kept, deleted = f"{fault}-kept", f"{fault}-deleted"
    kafka.commit(kept, fault, 7, "note")
    with Front(kafka, fault) as front:
        controller = start_controller(product, kube)
        policy = Policy(kube, front, topics=[{"match": [fault]}], interval="3s")
        policy.wait("OffsetsSafe", reason="KeptInLedgers")
        if fault == "ignored":
            # This group goes long before the broker could have dropped it.
            kafka.commit(deleted, fault, 7)
            eventually(lambda: saved(kube, deleted, fault))
            kafka.delete_group(deleted)
        controller.stop()
        controller = start_controller(product, kube)
        yield
        eventually(lambda: metric(controller, "offset_restores_total") >= 1)
        eventually(lambda: kafka.positions(kept, fault) == {0: (7, None, "note")})
        assert policy.events("OffsetsRestored")
        assert deleted not in kafka.groups()
        assert [item["spec"]["group"] for item in kube.list(LEDGER)] == [kept]
        controller.stop()


def a_pod_resumes_only_with_the_sidecar(kube, kafka, pods):
    create_log(kafka, "invoices")
    allow_sidecars(kube)

    def run(group, name):
        spec = consumer_pod_spec(kafka, group, "invoices", 10, sidecar=group == "guarded")
        return records_read(pods.run({"kind": "Pod", "metadata": {"name": name}, "spec": spec}))

    assert run("guarded", "first") == run("bare", "first-bare") == list(range(10))
    yield
    assert not {"guarded", "bare"} & set(kafka.groups())
    assert run("guarded", "second") == list(range(10, 20))
    assert run("bare", "second-bare") == list(range(10))
    assert "OffsetsRestored" in kube.kubectl("describe", "pod", "second").stdout


def o7_a_running_sidecar_restores(kafka, product, workdir):
    create_log(kafka, "crashes")
    idle_group(kafka, "classic", "looping", "crashes", 7)
    flags = ["--ledger-file", workdir / "ledger.json", "--check-interval", "1s"]
    sidecar = start_sidecar(product, kafka, *flags, groups=["looping"], save="5s").wait_ready()
    yield
    assert metric(sidecar, "sidecar_positions_total", outcome="restored") >= 1
    eventually(lambda: kafka.committed("looping", "crashes") == {0: 7})
    assert sidecar.get("/readyz")[0] == 200


def test_offsets_outlast_their_expiry(kube, kafka, product, pods, workdir):
    def elsewhere(story, *arguments):
        return story(kube.new_namespace(), kafka, product, *arguments)

    stories = [
        a_pod_resumes_only_with_the_sidecar(kube, kafka, pods),
        o7_a_running_sidecar_restores(kafka, product, workdir),
        elsewhere(o1_every_kind_of_group_resumes_with_the_controller_down),
    ]
    with contextlib.ExitStack() as stack:

        def begin(story):
            next(stack.enter_context(contextlib.closing(story)))

        for story in stories:
            begin(story)
        end = time.monotonic() + IDLE_SECONDS
        # The last one leaves a probe behind that never expires early, and would mislead the others.
        for story in (
            elsewhere(a_dead_group_expires_in_the_end),
            elsewhere(the_controller_restores_where_extension_fails, "unoffered"),
            elsewhere(the_controller_restores_where_extension_fails, "ignored"),
        ):
            begin(story)
            stories.append(story)
        consistently(
            lambda: kafka.committed("assign", "orders") == {0: 7},
            end - time.monotonic(),
            interval=5,
        )
        for story in stories:
            assert next(story, "ended") == "ended"
