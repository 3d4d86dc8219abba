"""Input that is exactly at a limit of docs/limits.md is taken."""

import json

import pytest

from harness.offsets import start_sidecar
from harness.policies import KIND, MIB, storage
from harness.wide_broker import WideBroker
from labkit.lab import ROOT
from labkit.wait import eventually

SNAPSHOT = ROOT / "tests/data/stored/snapshot-minimal.json"


def names(count, length):
    return [f"n{number}".ljust(length, "x") for number in range(count)]


def fullest_policy():
    rules = [{"match": [name], "retention": "3650d"} for name in names(200, 249)]
    rules[0] |= {"match": names(1000, 249), "maxBytes": "1023Pi"}
    spec = {
        "kafka": {"bootstrapServers": [f"{name}.invalid:9092" for name in names(32, 4)]},
        "topics": rules,
        "excludeTopics": names(1000, 248),
        "consumers": {"exclude": [*names(999, 4), "x" * 1024]},
        "storage": storage(claims=storage()["claims"] * 32),
    }
    head = {"apiVersion": "kafkaretention.io/v1alpha1", "kind": KIND, "metadata": {"name": "main"}}
    return head | {"spec": spec}


def test_the_fullest_policy_is_stored_and_planned(kube, product, workdir):
    path = workdir / "policy.json"
    path.write_text(json.dumps(kube.create(fullest_policy())).ljust(16 * MIB))
    done = product.run("plan", "-f", path, "--snapshot", SNAPSHOT, "-o", "json")
    assert "topics" in json.loads(done.stdout)


def test_the_fullest_ledger_is_saved_and_restored(product, workdir):
    path = workdir / "ledger.json"
    offsets = {partition: 10**9 + partition for partition in range(200_000)}
    with WideBroker(len(offsets)) as broker:
        broker.offsets = offsets
        flags = ["--ledger-file", path, "--check-interval=1h", "--save-interval=1h"]
        saving = start_sidecar(product, broker, *flags)
        eventually(path.exists, 120)
        saving.kill()
        path.write_text(path.read_text().ljust(64 * MIB))
        broker.offsets = {}
        restoring = start_sidecar(product, broker, *flags).wait_ready(120)
        restoring.kill()
        assert broker.offsets == offsets


@pytest.mark.parametrize(
    ("lines", "size"), [(["client.id=a"] * 1000, 0), ([f"client.rack={'a' * MIB}"], 2 * MIB)]
)
def test_the_fullest_properties_are_taken(kafka, product, workdir, lines, size):
    kafka.create_topic("orders")
    kafka.committed("billing", "orders")  # waits for the coordinator
    path = workdir / "client.properties"
    path.write_text("".join(f"{line}\n" for line in lines).ljust(size, "#"))
    servers = ",".join([kafka.bootstrap] * 100)
    command = ["offsets", "import", "-", "-F", path, "--bootstrap-servers", servers]
    assert "1 to set" in product.run(*command, stdin="billing,orders,0,0").stdout
