"""The watch, workers, probes and lease, with the scripted passes of tests/drivers/frame.c."""

import contextlib
import itertools
import os
import select
import socket
import threading
import time

import pytest

from harness.policies import KIND, MIB
from labkit.wait import eventually

POLICIES = "kafkaretentionpolicies"
CONNECTIONS_LIMIT = 64
IDLE_SECONDS = 10
QUICK_LEASE = ("--lease-duration=4s", "--lease-renew-deadline=3s", "--lease-retry-period=200ms")


@pytest.fixture
def start(product, proxy):
    def start_frame(*flags, env=None):
        env = proxy.env | (env or {})
        return product.start("controller", *flags, env=env, listen=True, driver="frame")

    return start_frame


def apply(kube, name, script="done", labels=None):
    spec = {"kafka": {"bootstrapServers": [f"{script}:9092"]}, "topics": [{"match": ["*"]}]}
    return kube.apply({"kind": KIND, "metadata": {"name": name, "labels": labels}, "spec": spec})


def annotate(kube, name, annotations):
    return kube.patch(KIND, name, {"metadata": {"annotations": annotations}})


def version(policy):
    return policy["metadata"]["resourceVersion"]


def metrics(controller):
    lines = controller.get("/metrics")[1].splitlines()
    return dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))


def policies_served(controller):
    names = [name for name in metrics(controller) if name.startswith("test_generation")]
    return sorted(name.split('"')[3] for name in names)


def test_a_worker_wakes_for_the_spec_and_our_annotations_only(kube, start):
    woken_by = [apply(kube, "main")]
    controller = start()

    def expect_pass(policy):
        woken_by.append(policy)
        controller.wait_log(msg="pass", version=version(policy))

    controller.wait_log(msg="pass")
    kube.patch(KIND, "main/status", {"status": {"observedGeneration": 1}})
    annotate(kube, "main", {"example.com/note": "x"})
    # The watch is in order, so this shows that it has seen the two changes above.
    apply(kube, "marker")
    controller.wait_log(msg="pass", policy=f"{kube.namespace}/marker", known=2)
    expect_pass(annotate(kube, "main", {"kafkaretention.io/reconcile-requested-at": "now"}))
    expect_pass(annotate(kube, "main", {"kafkaretention.io/reconcile-requested-at": None}))
    expect_pass(kube.patch(KIND, "main", {"spec": {"dryRun": True}}))
    passes = controller.logs(msg="pass", policy=f"{kube.namespace}/main")
    assert [line["version"] for line in passes] == [version(policy) for policy in woken_by]


def test_a_look_starts_no_pass_and_delays_none(kube, start):
    apply(kube, "main")
    apply(kube, "busy", "later")
    controller = start()
    main, busy = (f"{kube.namespace}/{name}" for name in ("main", "busy"))
    controller.wait_log(msg="pass", policy=main)
    asked = annotate(kube, "main", {"kafkaretention.io/report-request": "1"})
    controller.wait_log(msg="look", version=version(asked))

    stuck = {"kafkaretention.io/report-request": "2", "example.com/stuck-look": "true"}
    controller.wait_log(msg="look", version=version(annotate(kube, "main", stuck)))
    assert len(controller.logs(msg="pass", policy=main)) == 1
    woken = annotate(kube, "main", {"kafkaretention.io/reconcile-requested-at": "now"})
    controller.wait_log(msg="pass", version=version(woken))

    requests = itertools.count()

    def look_at_busy():
        annotate(kube, "busy", stuck | {"kafkaretention.io/report-request": str(next(requests))})
        return controller.logs(msg="look", policy=busy)

    eventually(look_at_busy)
    passes = len(controller.logs(msg="pass", policy=busy))
    eventually(lambda: len(controller.logs(msg="pass", policy=busy)) > passes + 1)


def test_each_outcome_is_followed_and_counted(kube, start):
    for script in ("done", "later", "retry", "terminal"):
        apply(kube, script, script)
    controller = start().wait_ready()

    def sample(name, policy, more=""):
        labels = f'namespace="{kube.namespace}",policy="{policy}"{more}'
        return float(metrics(controller)[f"kafka_retention_{name}{{{labels}}}"])

    def count(outcome):
        return sample("passes_total", outcome, f',outcome="{outcome}"')

    eventually(lambda: count("later") >= 3 and count("retry") >= 3)
    eventually(lambda: count("done") == count("terminal") == 1)
    assert sample("last_success_timestamp_seconds", "done") > 1e9
    assert sample("last_success_timestamp_seconds", "retry") == 0
    assert sample("pass_duration_seconds", "done") >= 0
    assert metrics(controller)["kafka_retention_leader"] == "1"
    controller.wait_log(level="error", error="as scripted", policy=f"{kube.namespace}/terminal")
    controller.wait_log(level="warn", error="as scripted", failures=2)


def test_a_stuck_pass_is_cancelled_by_a_new_spec_and_by_sigterm(kube, start):
    apply(kube, "main", "stuck")
    controller = start()
    controller.wait_log(msg="pass", generation=1)
    apply(kube, "main", "stuck-again")
    controller.wait_log(msg="pass", generation=2)
    controller.stop()
    assert not controller.logs(level="warn")


def test_a_deleted_policy_holds_nobody_up_and_writes_no_more(kube, start, workdir):
    apply(kube, "main", "gated")
    controller = start(env={"GATE": workdir / "gate"})
    controller.wait_log(msg="pass")
    kube.delete(KIND, "main")
    controller.wait_log(msg="pass", uid=apply(kube, "main")["metadata"]["uid"])
    eventually(lambda: policies_served(controller) == ["main"])
    (workdir / "gate").touch()
    controller.wait_log(msg="not written")
    assert kube.list("ConfigMap", selector="writer") == []


def test_policies_that_come_and_go_leave_no_threads_or_descriptors(kube, start, proxy):
    controller = start().wait_ready()
    eventually(proxy.watches)

    def held():
        return [len(os.listdir(f"/proc/{controller.pid}/{folder}")) for folder in ("task", "fd")]

    before = held()
    for number in range(30):
        apply(kube, f"policy-{number}", "stuck")
    eventually(lambda: len(controller.logs(msg="pass")) == 30)
    kube.delete(KIND)
    eventually(lambda: all(now <= then for now, then in zip(held(), before, strict=True)))


def test_namespace_and_selector_choose_the_policies(kube, start):
    second, third = kube.new_namespace(), kube.new_namespace()
    for client, name in ((kube, "first"), (second, "second"), (third, "third")):
        apply(client, name, labels={"shard": "a"})
    apply(kube, "other", labels={"shard": "b"})
    controller = start("-n", kube.namespace, "-n", second.namespace, "--selector", "shard=a")
    eventually(lambda: policies_served(controller.wait_ready()) == ["first", "second"])
    assert {line["known"] for line in controller.logs(msg="pass")} == {2}
    apply(kube, "first", labels={"shard": "b"})
    eventually(lambda: policies_served(controller) == ["second"])


@pytest.mark.parametrize("ending", ["410 event", "silence, then 410"])
def test_k1_changes_that_the_watch_missed_are_noticed(kube, start, proxy, ending):
    changed = threading.Event()

    def expire_once_changed(exchange):
        changed.wait(60)
        exchange.answer(200, b'{"type":"ERROR","object":{"code":410,"message":"too old"}}\n')

    for name in ("deleted", "kept", "reborn"):
        apply(kube, name)
    if ending == "410 event":
        proxy.intercept(expire_once_changed, verb="WATCH")
        controller = start()
    else:
        controller = start("--watch-silence=1s")
        eventually(proxy.watches)
    eventually(lambda: len(controller.logs(msg="pass")) == 3)
    # No list gets through until all has changed.
    proxy.fail(500, verb="GET", times=None)
    proxy.mute_watches()
    kube.delete(KIND, "deleted")
    kube.delete(KIND, "reborn")
    reborn = apply(kube, "reborn")
    proxy.heal()
    changed.set()
    if ending != "410 event":
        proxy.fail(410, verb="WATCH")
        controller.wait_log("the connection went silent")
    controller.wait_log("HTTP 410")
    controller.wait_log(msg="pass", uid=reborn["metadata"]["uid"])
    eventually(lambda: policies_served(controller) == ["kept", "reborn"])
    controller.wait_log(msg="pass", uid=apply(kube, "later")["metadata"]["uid"])
    assert len(controller.logs(msg="pass", policy=f"{kube.namespace}/kept")) == 1


def test_a_watch_that_ends_goes_on_from_its_last_event(kube, start, proxy):
    controller = start()
    [watch] = eventually(proxy.watches)
    policy = apply(kube, "main")
    controller.wait_log(msg="pass")
    socket.socket.shutdown(watch.upstream_socket, socket.SHUT_RDWR)
    eventually(lambda: len(proxy.seen("WATCH")) == 2)
    assert int(proxy.seen("WATCH")[1].query["resourceVersion"]) >= int(version(policy))
    assert len(proxy.seen("GET")) == 1


def test_a_missing_crd_or_rbac_rule_is_explained_and_retried(kube, start, proxy):
    apply(kube, "main")
    proxy.fail(404, path=POLICIES)
    account = kube.write_kubeconfig(token=kube.service_account_token("default"), server=proxy.url)
    controller = start("-n", kube.namespace, "--kubeconfig", account)
    controller.wait_log("install the CustomResourceDefinition", level="error")
    controller.wait_log(f'cannot list resource "{POLICIES}"', level="error")
    assert (controller.get("/healthz")[0], controller.get("/readyz")[0]) == (200, 503)
    kube.kubectl("create", "role", "read", "--verb=list,watch", f"--resource={POLICIES}")
    subject = f"--serviceaccount={kube.namespace}:default"
    kube.kubectl("create", "rolebinding", "read", "--role=read", subject)
    controller.wait_ready().wait_log(msg="pass")


def test_unread_responses_and_idle_connections_are_dropped_at_their_limits(kube, start):
    apply(kube, "main", "large")
    controller = start().wait_ready()
    eventually(lambda: policies_served(controller))
    size = len(controller.get("/metrics")[1])

    def received(connection):
        total = 0
        with connection, contextlib.suppress(ConnectionResetError):
            while part := connection.recv(MIB):
                total += len(part)
        return total

    idle = socket.create_connection(("127.0.0.1", controller.port), timeout=60)
    opened = time.monotonic()
    stuck = []
    # The kernel takes up to 4 MiB of each response off our hands.
    while len(stuck) < CONNECTIONS_LIMIT - 2:
        stuck.append(socket.create_connection(("127.0.0.1", controller.port), timeout=60))
        stuck[-1].sendall(b"GET /metrics HTTP/1.1\r\nConnection: close\r\n\r\n")
        assert select.select(stuck[-1:], [], [], 60)[0]
    whole = [received(connection) > size for connection in reversed(stuck)]
    assert whole[0] and not whole[-1]
    assert whole == sorted(whole, reverse=True)
    assert received(idle) == 0
    assert time.monotonic() - opened >= IDLE_SECONDS - 1


def test_stuck_http_clients_do_not_block_the_probes(kube, start):
    apply(kube, "main", "large")
    controller = start().wait_ready()
    eventually(lambda: policies_served(controller))
    with contextlib.ExitStack() as stack:

        def connect(request):
            connection = socket.create_connection(("127.0.0.1", controller.port), timeout=30)
            stack.enter_context(connection).sendall(request)
            return connection

        never_read = [connect(b"GET /metrics HTTP/1.1\r\n\r\n") for _ in range(8)]
        eventually(lambda: len(select.select(never_read, [], [], 0)[0]) == len(never_read))
        assert controller.get("/healthz") == (200, "ok\n")
        for _ in range(4 * CONNECTIONS_LIMIT):
            connect(b"GET /healthz HTTP/1.1\r\nHost: ")
        assert controller.get("/readyz?verbose")[0] == 200
        assert len(os.listdir(f"/proc/{controller.pid}/fd")) < 2 * CONNECTIONS_LIMIT
        for request, status in [
            (b"GET /healthz HTTP/1.1\r\nCookie: " + b"x" * 17000 + b"\r\n\r\n", b"400"),
            (b"GET /healthz HTTP/1.1\r\nContent-Length: 2000\r\n\r\n", b"413"),
            (b"POST /healthz HTTP/1.1\r\n\r\n", b"501"),
            (b"GET /other HTTP/1.1\r\n\r\n", b"404"),
            (b"HEAD /healthz HTTP/1.1\r\n\r\n", b"200"),
        ]:
            assert connect(request).recv(12).split()[1] == status
        assert len(metrics(controller)) > 100_000
        controller.stop()


def test_port_zero_is_logged_and_a_taken_port_is_refused(kube, product):
    controller = product.start("controller", "--listen=127.0.0.1:0", driver="frame")
    address = controller.wait_log(msg="listening")["address"]
    controller.port = int(address.removeprefix("127.0.0.1:"))
    controller.wait_ready()
    second = product.run("controller", "--listen", address, driver="frame", check=False)
    assert (second.returncode, "already in use" in second.stderr) == (1, True)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--listen=8080"], "127.0.0.1:8080"),
        (["--listen=::1:8080"], "[::1]:8080"),
        (["--listen=127.0.0.1:65536"], "cannot listen"),
        (["--listen=127.0.0.1:0", "--namespace=a/b"], "not a valid name"),
        (["--listen=127.0.0.1:0", "--leader-elect", "--lease-duration=5s"], "must be shorter"),
        (["--listen=127.0.0.1:0", "--context=other"], '"other"'),
    ],
)
def test_bad_flags_are_refused(kube, product, flags, expected):
    done = product.run("controller", *flags, driver="frame", check=False)
    assert done.returncode == 2
    assert expected in " ".join(done.stderr.split())


def holder(kube):
    return kube.get("Lease", "kafka-retention")["spec"]["holderIdentity"]


@pytest.mark.parametrize("fate", ["frozen", "cut off", "killed"])
def test_a_standby_takes_over_and_the_old_leader_writes_no_more(kube, start, proxy, workdir, fate):
    apply(kube, "main", "gated")
    leader = start("--leader-elect", *QUICK_LEASE, env={"GATE": workdir / "gate"})
    leader.wait_log(msg="pass")
    standby = start("--leader-elect", *QUICK_LEASE, "--kubeconfig", kube.kubeconfig).wait_ready()
    standby.wait_log(msg="standing by", leader=holder(kube))
    assert metrics(standby)["kafka_retention_leader"] == "0"
    assert not standby.logs(msg="pass")

    {"frozen": leader.freeze, "cut off": proxy.silence, "killed": leader.kill}[fate]()
    standby.wait_log(msg="written")
    assert holder(kube) == standby.wait_log(msg="started leading")["identity"]
    if fate != "killed":
        (workdir / "gate").touch()
        leader.thaw()
        assert leader.get("/healthz")[0] == 200
        proxy.heal()
        leader.wait_log(msg="not written")
        leader.wait_log(msg="standing by", leader=holder(kube))
        assert metrics(leader)["kafka_retention_leader"] == "0"
    writers = {
        item["metadata"]["labels"]["writer"] for item in kube.list("ConfigMap", None, "writer")
    }
    assert writers == {str(standby.pid)}


def test_a_clean_stop_hands_the_lease_over(kube, start):
    apply(kube, "main")
    flags = ("--leader-elect", "--lease-duration=1h", "--lease-retry-period=200ms")
    leader = start(*flags)
    leader.wait_log(msg="pass")
    standby = start(*flags)
    standby.wait_log(msg="standing by")
    leader.stop()
    standby.wait_log(msg="pass")
    assert kube.get("Lease", "kafka-retention")["spec"]["leaseTransitions"] == 1


def test_a_leader_that_renewed_too_late_starts_afresh(kube, start, proxy):
    apply(kube, "main")
    controller = start("--leader-elect", *QUICK_LEASE)
    controller.wait_log(msg="pass")
    proxy.drop_answer(verb="PUT", path="leases", times=None)
    controller.wait_log(msg="worker stopped")
    proxy.heal()
    eventually(lambda: len(controller.logs(msg="pass")) >= 2)
