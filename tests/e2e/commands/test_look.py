"""A look takes several requests, and the cluster moves on between them."""

import itertools
import json
import threading

from harness.answers import request_name
from harness.front import Front
from harness.policies import manifest, storage

RECORD_BYTES = 1000


def take_snapshot(product, cluster):
    policy = json.dumps(manifest(cluster, storage=storage(capacity="1Gi")))
    return json.loads(product.run("snapshot", "-f", "-", stdin=policy).stdout)


def test_a_commit_lies_within_its_log_and_the_size_covers_the_end(kafka, product):
    kafka.create_topic("orders")
    ends, lock = itertools.count(10, 10), threading.Lock()

    def write_read_and_delete(key, _version, request, forward):
        if request_name(key) not in ("ListOffsets", "OffsetFetch", "DescribeLogDirs"):
            return forward(request)
        with lock:
            end = next(ends)
            kafka.produce("orders", 10, size=RECORD_BYTES)
            kafka.commit("billing", "orders", end - 1)
            kafka.delete_records("orders", end - 2)
            return forward(request)

    kafka.commit("billing", "orders", 0)
    with Front(kafka) as front:
        front.intercept = write_read_and_delete
        snapshot = take_snapshot(product, front)
    (log,) = next(topic for topic in snapshot["topics"] if topic["name"] == "orders")["partitions"]
    (group,) = snapshot["groups"]
    assert 0 < log["start"] <= group["offsets"]["orders"]["0"] <= log["end"]
    # Its only segment still has every record, also the deleted ones.
    assert sum(log["replicas"].values()) > log["end"] * RECORD_BYTES


def test_groups_are_listed_while_the_log_starts_are_read(kafka, product):
    kafka.create_topic("orders")
    kafka.commit("billing", "orders", 0)
    asked = {"ListOffsets": threading.Event(), "ListGroups": threading.Event()}

    def answer_once_both_are_asked(key, _version, request, forward):
        if own := asked.get(request_name(key)):
            own.set()
            if not all(event.wait(8) for event in asked.values()):
                alone.append(request_name(key))
        return forward(request)

    alone = []
    with Front(kafka) as front:
        front.intercept = answer_once_both_are_asked
        snapshot = take_snapshot(product, front)
    assert (alone, snapshot["groups"][0]["offsets"]) == ([], {"orders": {"0": 0}})
