"""Groups that need several commits, and ledgers at their limits: what is saved can be restored.

Long names and metadata make a group large, since a broker takes long to create partitions.
"""

import itertools
import json

import pytest

from harness.front import OFFSET_COMMIT, Front
from harness.offsets import ledger, save_once, start_sidecar
from harness.policies import DAY_MS, MIB, Policy, metric
from labkit.wait import eventually

KAFKA = {"properties": {"offsets.retention.minutes": 60}}
GROUP = "g" * 2048  # with a longer name, Kafka itself could not delete the group in one batch
TOPIC = "t" * 249
METADATA = "m" * 4096
PARTITIONS = 250  # which take 1.5 MiB in __consumer_offsets, and nearly fill a ledger resource
RESOURCE_LIMIT = 1400 << 10
FILE_LIMIT = 64 * MIB
EXPECTED = dict.fromkeys(range(PARTITIONS), (0, 0, METADATA))


@pytest.fixture
def large(kafka):
    kafka.create_topic(TOPIC, PARTITIONS, config={"retention.ms": DAY_MS})
    for batch in itertools.batched(range(PARTITIONS), 50, strict=True):
        kafka.commit(GROUP, TOPIC, dict.fromkeys(batch, 0), METADATA, leader_epoch=0)


def at_commit(front, nth, act):
    """`act` runs in place of that commit and all later ones, which the broker never gets."""
    seen = itertools.count(1)

    def intercept(key, version, request, forward):
        return act() if key == OFFSET_COMMIT and next(seen) >= nth else forward(request)

    front.intercept = intercept


def test_a_large_group_is_restored_whatever_stops_it_midway(kube, kafka, product, large):
    def start(cluster):
        return start_sidecar(product, cluster, groups=[GROUP])

    save_once(product, kafka, groups=[GROUP])
    kafka.delete_group(GROUP)
    with Front(kafka) as front:
        at_commit(front, 2, lambda: None)
        first = start(front)
        eventually(lambda: metric(first, "sidecar_failures_total") >= 2)
        assert first.get("/readyz")[0] == 503
        restored = len(kafka.positions(GROUP, TOPIC))
        assert 0 < restored < PARTITIONS
        assert metric(first, "sidecar_positions_total", outcome="restored") == restored
        first.kill()
    assert ledger(kube, GROUP)["spec"]["partitions"] == PARTITIONS

    second = start(kafka).wait_ready()
    assert kafka.positions(GROUP, TOPIC) == EXPECTED
    assert metric(second, "sidecar_positions_total", outcome="restored") == PARTITIONS - restored
    second.stop()

    kafka.delete_group(GROUP)
    kafka.set_cluster_defaults({"message.max.bytes": 50_000})
    try:
        assert metric(start(kafka).wait_ready(), "sidecar_failures_total") == 0
    finally:
        kafka.set_cluster_defaults({"message.max.bytes": None})
    assert kafka.positions(GROUP, TOPIC) == EXPECTED


def test_a_large_group_is_imported_and_extended(kube, kafka, product, workdir, large):
    save_once(product, kafka, groups=[GROUP])
    path = workdir / "backup.json"
    path.write_text(product.run("offsets", "export").stdout)
    kafka.delete_group(GROUP)
    command = ["offsets", "import", path, "--apply", "--bootstrap-servers"]
    with Front(kafka) as front:
        at_commit(front, 2, lambda: None)
        said = product.run(*command, front.bootstrap, check=False)
    partly = len(kafka.positions(GROUP, TOPIC))
    assert (said.returncode, 0 < partly < PARTITIONS) == (1, True)
    assert f"{partly} of {PARTITIONS} positions were set" in " ".join(said.stderr.split())
    assert f"{PARTITIONS - partly} set" in product.run(*command, kafka.bootstrap).stdout
    assert kafka.positions(GROUP, TOPIC) == EXPECTED

    controller = product.start("controller", "-n", kube.namespace, listen=True)
    Policy(kube, kafka, topics=[{"match": ["*"]}])
    assert controller.wait_log(msg="extended offsets")["partitions"] == PARTITIONS
    assert kafka.positions(GROUP, TOPIC) == dict.fromkeys(EXPECTED, (0, None, METADATA))


def test_the_controller_restores_a_large_group_whatever_stops_it_midway(
    kube, kafka, product, large
):
    with Front(kafka, "unoffered") as front:
        controller = product.start("controller", "-n", kube.namespace, listen=True)
        policy = Policy(kube, front, topics=[{"match": ["*"]}])
        policy.wait("OffsetsSafe", reason="KeptInLedgers")
        forward_all = front.intercept
        at_commit(front, 2, lambda: None)
        kafka.delete_group(GROUP)
        policy.wait("OffsetsSafe", "False", "NotRestored")
        assert 0 < len(kafka.positions(GROUP, TOPIC)) < PARTITIONS
        controller.kill()
        assert ledger(kube, GROUP)["spec"]["partitions"] == PARTITIONS

        front.intercept = forward_all
        controller = product.start("controller", "-n", kube.namespace)
        eventually(lambda: kafka.positions(GROUP, TOPIC) == EXPECTED)
        controller.stop()


def test_the_fullest_resource_is_restored_and_a_fuller_one_is_refused(kube, kafka, product, large):
    save_once(product, kafka, groups=[GROUP])
    spec = json.dumps(ledger(kube, GROUP)["spec"], separators=(",", ":"))
    # Each position takes 5,475 bytes, and the rest of the object less than 400.
    fitting = PARTITIONS + (RESOURCE_LIMIT - 400 - len(spec)) // 5475
    kafka.add_partitions(TOPIC, fitting + 1)
    kafka.commit(GROUP, TOPIC, dict.fromkeys(range(PARTITIONS, fitting), 0), METADATA, 0)
    save_once(product, kafka, groups=[GROUP])
    kafka.delete_group(GROUP)
    sidecar = start_sidecar(product, kafka, groups=[GROUP]).wait_ready()
    assert len(kafka.positions(GROUP, TOPIC)) == fitting

    kafka.commit(GROUP, TOPIC, {fitting: 0}, METADATA, 0)
    sidecar.wait_log(f"holds {RESOURCE_LIMIT}")
    kafka.delete_group(GROUP)
    eventually(lambda: len(kafka.positions(GROUP, TOPIC)) == fitting + 1)


def test_the_most_groups_with_the_longest_names_are_restored(kube, kafka, product):
    groups = [f"{number:03}".ljust(4096, "g") for number in range(100)]
    kafka.create_topic(TOPIC)
    for group in groups:
        kafka.commit(group, TOPIC, 0)
    save_once(product, kafka, groups=groups)
    for group in groups:
        kafka.delete_group(group)
    start_sidecar(product, kafka, groups=groups).wait_ready()
    assert [kafka.committed(group, TOPIC) for group in groups] == [{0: 0}] * 100


def test_a_csv_with_more_for_one_group_than_a_ledger_holds_is_refused(kafka, product):
    lines = "".join(f"billing,orders,{partition},0\n" for partition in range(200_001))
    command = ["offsets", "import", "-", "--bootstrap-servers", kafka.bootstrap]
    said = product.run(*command, stdin=lines, check=False)
    assert "more than 200000 positions" in " ".join(said.stderr.split())


def test_an_export_that_could_not_be_imported_is_refused(product, workdir):
    positions = [f"{partition} 0" for partition in range(FILE_LIMIT // len(GROUP))]
    entry = {"group": GROUP, "clusterId": "a", "savedAt": "2026-01-01T00:00:00Z"}
    entry |= {"formatVersion": 1, "topics": [{"name": "a", "positions": positions}]}
    path = workdir / "ledger.json"
    path.write_text(json.dumps({"formatVersion": 1, "ledgers": [entry]}))
    said = product.run("offsets", "export", "-o", "csv", "--ledger-file", path, check=False)
    assert (said.returncode, len(said.stdout)) == (2, 0)
    assert f"reads {FILE_LIMIT}" in " ".join(said.stderr.split())


def file_entry(group, *positions):
    entry = {"formatVersion": 1, "group": group, "clusterId": "a"}
    topics = [{"name": "a", "positions": positions}]
    return json.dumps(entry | {"savedAt": "2026-01-01T00:00:00Z", "topics": topics})


def test_a_group_in_a_file_is_read_and_removed_beside_a_damaged_one(product, workdir):
    path = workdir / "ledger.json"
    kept = [file_entry("damaged", "nonsense"), file_entry("last", "0 2")]
    entries = ",".join([kept[0], file_entry("billing", "0 1"), kept[1]])
    path.write_text(f'{{"formatVersion":1,"ledgers":[{entries}]}}')
    export = ["offsets", "export", "-o", "csv", "--ledger-file", path]
    assert product.run(*export, "billing").stdout == "a,0,1\n"
    assert "ledgers[0]" in product.run(*export, check=False).stderr
    product.run("offsets", "forget", "billing", "--ledger-file", path)
    assert json.loads(path.read_text())["ledgers"] == list(map(json.loads, kept))

    path.write_text(f'{{"formatVersion":1,"\\u006cedgers":[{kept[1]}]}}')
    assert product.run(*export, "last").stdout == "a,0,2\n"
