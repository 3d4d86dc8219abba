"""The sidecar among many pods, and when things around it fail."""

import concurrent.futures
import json
import threading
import time

import pytest

from harness.front import OFFSET_COMMIT, Front
from harness.offsets import (
    LEDGER,
    allow_sidecars,
    consumer_pod_spec,
    events,
    ledger,
    offsets_of,
    records_read,
    save_once,
    saved,
    start_sidecar,
)
from harness.policies import metric
from labkit.wait import consistently, eventually


@pytest.fixture(autouse=True)
def orders(kafka):
    kafka.create_topic("orders")
    kafka.produce("orders", 1000, size=1)
    kafka.commit("billing", "orders", 500)


def wait_shut(sidecar, why):
    eventually(lambda: why in sidecar.get("/readyz")[1])
    assert sidecar.get("/readyz")[0] == 503
    assert sidecar.get("/healthz")[0] == 200


def test_ten_pods_start_at_once_and_share_one_ledger(kube, kafka, proxy, product):
    save_once(product, kafka)
    kafka.delete_group("billing")
    pods = [start_sidecar(product, kafka, env=proxy.env, save="300ms") for _ in range(10)]
    for pod in pods:
        pod.wait_ready()
        assert kafka.committed("billing", "orders") == {0: 500}

    offsets = iter(range(501, 100_000))
    history = [500]

    def keep_committing(saves):
        goal = len(history) + saves

        def step():
            kafka.commit("billing", "orders", next(offsets))
            if (now := saved(kube)[0]) != history[-1]:
                history.append(now)
            return len(history) >= goal

        eventually(step, 120, interval=0.05)

    keep_committing(20)
    before, started = len(proxy.seen(path="ledgers")), time.monotonic()
    keep_committing(20)
    intervals = max((time.monotonic() - started) / 0.3, 20)
    # A save takes two requests. If each pod looked once an interval, there would be eleven.
    assert len(proxy.seen(path="ledgers")) - before < 5 * intervals

    max(pods, key=lambda pod: metric(pod, "sidecar_saves_total")).kill()
    keep_committing(3)
    assert history == sorted(history)
    kafka.commit("billing", "orders", last := next(offsets))
    with concurrent.futures.ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda pod: pod.stop(), [pod for pod in pods if pod.running]))
    assert saved(kube) == {0: last}


def test_a_stale_writer_never_replaces_a_newer_save(kube, kafka, proxy, product):
    save_once(product, kafka)
    held, release = threading.Event(), threading.Event()
    proxy.intercept(lambda call: (held.set(), release.wait(60), call.forward()), verb="PATCH")
    kafka.commit("billing", "orders", 600)
    start_sidecar(product, kafka, env=proxy.env)
    assert held.wait(60)
    kafka.commit("billing", "orders", 700)
    save_once(product, kafka)
    version = ledger(kube)["metadata"]["resourceVersion"]
    release.set()
    eventually(lambda: proxy.seen("PATCH")[0].status == 409)
    consistently(lambda: ledger(kube)["metadata"]["resourceVersion"] == version, 1)
    assert saved(kube) == {0: 700}


@pytest.mark.parametrize("fault", ["drop", "drop_answer", "fail"])
@pytest.mark.parametrize("verb", ["GET", "POST", "PATCH"])
def test_it_converges_after_any_failed_call(kube, kafka, proxy, product, verb, fault):
    status = [500] if fault == "fail" else []
    injected = getattr(proxy, fault)(*status, verb=verb, path="ledgers", times=2)
    start_sidecar(product, kafka, env=proxy.env).wait_ready()
    eventually(lambda: saved(kube) == {0: 500})
    kafka.commit("billing", "orders", 600)
    eventually(lambda: saved(kube) == {0: 600})
    assert injected.hits


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        ({"formatVersion": 2, "novel": "kept"}, "upgrade kafka-retention"),
        ({"topics": [{"name": "orders", "positions": ["0 five"]}]}, "PARTITION OFFSET"),
        ({"group": "other"}, "does not fit"),
    ],
)
def test_a_bad_ledger_is_reported_and_never_overwritten(kube, kafka, product, damage, complaint):
    running = start_sidecar(product, kafka).wait_ready()
    name = eventually(lambda: ledger(kube))["metadata"]["name"]
    kube.patch(LEDGER, name, {"spec": damage})
    damaged = kube.get(LEDGER, name)
    assert damage.items() <= damaged["spec"].items()
    kafka.commit("billing", "orders", 600)
    running.wait_log(complaint)
    assert running.get("/readyz")[0] == 200
    eventually(lambda: metric(running, "sidecar_healthy") == 0)
    starting = start_sidecar(product, kafka)
    wait_shut(starting, complaint)
    eventually(lambda: any(complaint in text for text in events(kube, "OffsetsNotChecked")))
    running.stop()
    starting.stop()
    assert kube.get(LEDGER, name) == damaged


@pytest.mark.parametrize("content", ['{"formatVersion": 1, "ledg', '{"formatVersion": 2}', "[]"])
def test_a_bad_file_is_never_overwritten(kafka, product, workdir, content):
    path = workdir / "ledger.json"
    path.write_text(content)
    sidecar = start_sidecar(product, kafka, "--ledger-file", path)
    wait_shut(sidecar, str(path))
    sidecar.stop()
    assert path.read_text() == content


def test_a_missing_folder_keeps_the_gate_shut(kafka, product, workdir):
    sidecar = start_sidecar(product, kafka, "--ledger-file", workdir / "volume/ledger.json")
    wait_shut(sidecar, "No such file")
    (workdir / "volume").mkdir()
    sidecar.wait_ready()


def test_the_gate_waits_for_the_ledger_and_a_running_pod_stays_ready(kube, kafka, proxy, product):
    save_once(product, kafka)
    kafka.delete_group("billing")
    proxy.fail(404, times=None, path="ledgers")
    sidecar = start_sidecar(product, kafka, env=proxy.env)
    wait_shut(sidecar, "install its CRD")
    proxy.heal()
    sidecar.wait_ready()
    assert kafka.committed("billing", "orders") == {0: 500}
    proxy.fail(503, times=None)
    kafka.commit("billing", "orders", 600)
    sidecar.wait_log("cannot save positions")
    assert sidecar.get("/readyz")[0] == 200


def test_the_gate_waits_for_kafka_unless_max_wait_ends(kube, kafka, product):
    with Front(kafka) as front:
        gone = front.bootstrap
    patient = start_sidecar(product, kafka, "--bootstrap-servers", gone)
    hasty = start_sidecar(product, kafka, "--bootstrap-servers", gone, "--max-wait", "1s")
    hasty.wait_ready().wait_log("after --max-wait")
    assert "kafka_retention_sidecar_gate_timed_out 1" in hasty.get("/metrics")[1]
    eventually(lambda: events(kube, "GateTimedOut"))
    wait_shut(patient, gone)


def test_a_consumer_that_joins_during_a_restore_wins(kube, kafka, product):
    save_once(product, kafka)
    kafka.delete_group("billing")

    def join():
        consumer = kafka.consumer("billing", ["orders"])
        consumer.commit(eventually(lambda: consumer.poll(0.1)), asynchronous=False)

    with Front(kafka) as front:
        front.before[OFFSET_COMMIT] = join
        sidecar = start_sidecar(product, front).wait_ready()
        assert metric(sidecar, "sidecar_positions_total", outcome="overtaken") == 1
        assert kafka.committed("billing", "orders") == {0: 1}
        sidecar.stop()


def test_kill_9_during_a_save_leaves_a_whole_file(kafka, product, workdir):
    path, draft = workdir / "ledger.json", workdir / "ledger.json.new"
    save_once(product, kafka, "--ledger-file", path)
    offsets = iter(range(501, 1000))

    def killed_with_a_draft():
        kafka.commit("billing", "orders", next(offsets))
        before = path.read_bytes()
        sidecar = start_sidecar(product, kafka, "--ledger-file", path)
        eventually(lambda: draft.exists() or path.read_bytes() != before, interval=0)
        sidecar.kill()
        assert offsets_of(json.loads(path.read_text())["ledgers"][0])[0] >= 500
        return draft.exists()

    eventually(killed_with_a_draft, 120, interval=0, retry_on=())
    kept = offsets_of(json.loads(path.read_text())["ledgers"][0])
    kafka.delete_group("billing")
    sidecar = start_sidecar(product, kafka, "--ledger-file", path).wait_ready()
    assert kafka.committed("billing", "orders") == kept
    kafka.commit("billing", "orders", 1000)
    sidecar.stop()
    assert offsets_of(json.loads(path.read_text())["ledgers"][0]) == {0: 1000}


def test_sidecars_of_different_groups_share_a_file(kafka, product, workdir):
    path = workdir / "ledger.json"
    groups = [f"group{n}" for n in range(5)]
    pods = [start_sidecar(product, kafka, "--ledger-file", path, groups=[name]) for name in groups]
    for offset, (group, pod) in enumerate(zip(groups, pods, strict=True)):
        pod.wait_ready()
        kafka.commit(group, "orders", offset)
    with concurrent.futures.ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda pod: pod.stop(), pods))
    stored = {item["group"]: offsets_of(item) for item in json.loads(path.read_text())["ledgers"]}
    assert stored == {group: {0: offset} for offset, group in enumerate(groups)}


def test_a_job_completes_and_its_last_commit_is_saved(kube, kafka, pods):
    allow_sidecars(kube)
    template = {"spec": consumer_pod_spec(kafka, "billing", "orders", 3)}
    kube.create({"kind": "Job", "metadata": {"name": "once"}, "spec": {"template": template}})
    [pod] = pods.run_pending("job-name=once")
    assert records_read(pod) == [500, 501, 502]
    eventually(lambda: kube.get("Job", "once")["status"]["succeeded"] == 1)
    assert saved(kube) == {0: 503}


def test_a_lift_that_fails_keeps_the_gate_shut_until_it_is_made(kube, kafka, product):
    def hang_up():
        raise ConnectionAbortedError

    kafka.delete_records("orders", 700)
    with Front(kafka) as front:
        front.before[OFFSET_COMMIT] = hang_up
        sidecar = start_sidecar(product, front).wait_ready()
        assert kafka.committed("billing", "orders") == {0: 700}
        assert metric(sidecar, "sidecar_failures_total") == 1
        sidecar.stop()
