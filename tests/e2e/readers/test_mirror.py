"""A real MirrorMaker 2 between two real clusters, from a disk that really fills."""

from confluent_kafka import TopicPartition

from harness.policies import Policy, metric, storage, wait_passes
from harness.traffic import CEILING, SMALL_SEGMENTS, passes
from labkit.mirror import start_mirror
from labkit.wait import eventually

KAFKA = {"disk": "200Mi"}


def keys(kafka, topic):
    start, end = kafka.watermarks(topic)
    consumer = kafka.consumer("console-consumer-1")
    consumer.assign([TopicPartition(topic, 0, start)])
    found = []

    def all_read():
        found.extend(int(message.key()) for message in consumer.consume(500, 0.1))
        return len(found) == end - start

    eventually(all_read, interval=0)
    return found


def test_a_mirror_that_is_stopped_while_the_disk_fills_skips_nothing(
    lab, kube, kafka, controller, disk, traffic, workdir, request
):
    target = lab.kafka()
    request.addfinalizer(target.close)
    kafka.create_topics(["orders", "logs"], config=SMALL_SEGMENTS)
    traffic.write("orders", 2, 10_000, keyed=True)

    def run_mirror():
        mirror = start_mirror(
            workdir,
            kafka,
            target,
            "orders",
            config_properties_exclude="retention.bytes,segment.bytes",
        )
        request.addfinalizer(mirror.kill)
        eventually(lambda: "main.orders" in target.topics(), 180)
        eventually(lambda: target.watermarks("main.orders")[1] >= traffic.end("orders"), 180)
        mirror.stop()

    run_mirror()
    policy = Policy(kube, kafka, storage=storage(capacity="200Mi", whenFull="KeepUnread"))
    policy.wait()
    # It writes more than its fair half, and the other topic, which is read, must give way.
    for _ in passes(controller, 30):
        traffic.write("orders", 2, 10_000, keyed=True)
        traffic.write("logs", 2)
        traffic.catch_up("search", "logs")
    wait_passes(controller, 3)
    assert traffic.start("logs") > 0
    assert disk.peak_percent() < CEILING
    behind = metric(controller, "group_lag_records", group="mirror:backup", topic="orders")
    assert behind > traffic.end("orders") * 0.9
    assert any("config.properties.exclude" in text for text in policy.status()["warnings"])

    run_mirror()
    assert set(keys(target, "main.orders")) == set(range(traffic.end("orders")))
    assert "retention.bytes" not in target.overrides("main.orders")
    assert policy.status()["losses"] == []
