"""The faults. Each one heals what it broke before it returns.

Those of servers come one at a time, so Kafka itself loses nothing. Those of clients run meanwhile.
"""

import random
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from confluent_kafka import ElectionType, TopicPartition

from chaoskit.checker import Violation
from chaoskit.world import DAY_MS, MIB, World, patiently
from labkit import kafka_wire
from labkit.controller import POLICY_KIND
from labkit.kafka_node import Node
from labkit.process import Process

MOST_ORDERS_PARTITIONS = 4

type Action = Callable[[World, random.Random], None]


def _freeze(process: Process | Node, dice: random.Random, most_seconds: float) -> None:
    """The longer ones outlast a session or a lease."""
    process.freeze()
    time.sleep(dice.uniform(0.5, most_seconds))
    process.thaw()


def _kill(world: World, brokers: list[Node]) -> None:
    for broker in brokers:
        broker.kill()
    for broker in brokers:
        broker.start()
    world.wait_until_in_sync()


def kill_broker(world: World, dice: random.Random) -> None:
    _kill(world, dice.sample(world.kafka.brokers, 1))


def kill_two_brokers(world: World, dice: random.Random) -> None:
    """Some partitions then have no replica. Their records outlast it in the page cache."""
    _kill(world, dice.sample(world.kafka.brokers, 2))


def restart_broker(world: World, dice: random.Random) -> None:
    broker = dice.choice(world.kafka.brokers)
    broker.stop()
    broker.start()
    world.wait_until_in_sync()


def freeze_broker(world: World, dice: random.Random) -> None:
    _freeze(dice.choice(world.kafka.brokers), dice, 12)
    world.wait_until_in_sync()


def kill_api_server(world: World, _: random.Random) -> None:
    world.kube.api_server.kill()
    world.kube.start_api_server()


def freeze_api_server(world: World, dice: random.Random) -> None:
    _freeze(world.kube.api_server, dice, 6)


def _reassign(world: World, topic: str, partition: int, replicas: list[int]) -> None:
    """Returns once the first of the replicas leads."""
    kafka_wire.reassign(("127.0.0.1", world.kafka.brokers[0].port), topic, partition, replicas)

    def leads() -> bool:
        now = world.kafka.describe_topic(topic).partitions[partition]
        assert [node.id for node in now.replicas] == replicas
        if now.leader and now.leader.id == replicas[0]:
            return True
        wanted = [TopicPartition(topic, partition)]
        world.kafka.admin.elect_leaders(ElectionType.PREFERRED, wanted).result(60)
        return False

    patiently(leads, f"{topic} to move")


def move_coordinators(world: World, dice: random.Random) -> None:
    for partition in world.kafka.describe_topic("__consumer_offsets").partitions:
        ids = [broker.id for broker in world.kafka.brokers]
        dice.shuffle(ids)
        ids.sort(key=lambda broker: broker == partition.leader.id)
        _reassign(world, "__consumer_offsets", partition.id, ids)


def reassign_partition(world: World, dice: random.Random) -> None:
    """Not of `logs`: a third of a disk at once is a burst that no promise covers."""
    topic = dice.choice(["orders", "payments", "archive"])
    partition = dice.choice(world.kafka.describe_topic(topic).partitions)
    now = [node.id for node in partition.replicas]
    [spare] = [broker.id for broker in world.kafka.brokers if broker.id not in now]
    _reassign(world, topic, partition.id, [spare, dice.choice(now)])


def add_partition(world: World, _: random.Random) -> None:
    topic = "orders" if len(world.traffic.counts["orders"]) < MOST_ORDERS_PARTITIONS else "scratch"
    total = len(world.kafka.describe_topic(topic).partitions) + 1
    world.kafka.add_partitions(topic, total)
    if topic in world.traffic.counts:
        world.traffic.widen(topic, total)


def recreate_topic(world: World, _: random.Random) -> None:
    pod = world.scratch
    patiently(lambda: pod.journal.judge().has_read({0: world.scratch_count}), "scratch to be read")
    pod.stop()
    world.kafka.delete_topics(["scratch"])
    patiently(lambda: not pod.committed(), "Kafka to drop the topic's offsets")
    pod.journal.note("recreate")
    world.create_scratch()
    pod.start()


def resize_claim(world: World, dice: random.Random) -> None:
    broker = dice.choice(world.kafka.brokers).id
    world.disks.capacity_bytes[broker] += dice.randint(1, 4) * MIB
    world.kube.resize_claim(f"data-kafka-{broker}", str(world.disks.capacity_bytes[broker]))


def edit_config(world: World, dice: random.Random) -> None:
    """It raises a limit, since what a lower one deletes is the editor's own doing."""
    topic = dice.choice(["logs", "orders", "payments"])
    world.kafka.alter(topic, {"retention.ms": dice.randint(2, 30) * DAY_MS}, wait=False)
    time.sleep(0.5)

    def corrected() -> bool:
        if world.kafka.config(topic)["retention.ms"] == str(DAY_MS):
            return True
        # Without a request, the controller stops correcting after three rounds.
        request = {"kafkaretention.io/reconcile-requested-at": str(int(time.time()) // 2)}
        world.kube.patch(POLICY_KIND, "main", {"metadata": {"annotations": request}})
        return False

    patiently(corrected, "a correction")


def rotate_password(world: World, _: random.Random) -> None:
    world.set_password()


def kill_controller(world: World, dice: random.Random) -> None:
    index = dice.randrange(len(world.controllers))
    world.controllers[index].kill()
    world.controllers[index] = world.start_controller()


def restart_controller(world: World, dice: random.Random) -> None:
    index = dice.randrange(len(world.controllers))
    world.controllers[index].stop()
    world.controllers[index] = world.start_controller()


def freeze_controller(world: World, dice: random.Random) -> None:
    _freeze(dice.choice(world.controllers), dice, 7)


def kill_pod(world: World, dice: random.Random) -> None:
    pod = dice.choice(world.busy)
    for process in filter(None, (pod.consumer, pod.sidecar)):
        process.kill()
    time.sleep(dice.uniform(0, 3))
    pod.start()


def freeze_consumer(world: World, dice: random.Random) -> None:
    if consumer := dice.choice(world.busy).consumer:
        _freeze(consumer, dice, 7)


def freeze_sidecar(world: World, dice: random.Random) -> None:
    if sidecar := dice.choice(world.busy).sidecar:
        _freeze(sidecar, dice, 3)


def lose_offsets(world: World, dice: random.Random) -> None:
    """Deleting the group stands in for an expiry, which takes a minute."""
    pod = dice.choice(world.busy)
    assert pod.consumer
    pod.consumer.stop(30)
    pod.wait_until_saved()
    pod.stop()
    world.kafka.delete_group(pod.topic)
    pod.start()


def reset_offsets(world: World, dice: random.Random) -> None:
    pod = dice.choice(world.busy)
    assert pod.consumer
    pod.consumer.stop(30)
    target = max(patiently(pod.committed)[0] - dice.randint(1, 30), 0)
    world.kafka.commit(pod.topic, pod.topic, target)
    pod.journal.note("reset", 0, target)
    time.sleep(dice.uniform(1, 4))  # for the sidecar and the controller to get it wrong
    if pod.committed().get(0) != target:
        world.wait_until_in_sync()  # a new coordinator may not show the reset yet
    if (found := pod.committed().get(0)) != target:
        text = f"{pod.topic}, partition 0: reset to {target}, and found at {found}"
        world.violations.append(Violation("moved", text))
    pod.start_consumer()


OF_SERVERS: list[Action] = [
    kill_broker,
    kill_two_brokers,
    restart_broker,
    freeze_broker,
    kill_api_server,
    freeze_api_server,
    move_coordinators,
    reassign_partition,
    add_partition,
    recreate_topic,
    resize_claim,
    edit_config,
    rotate_password,
]
OF_CLIENTS: list[Action] = [
    kill_controller,
    restart_controller,
    freeze_controller,
    kill_pod,
    freeze_consumer,
    freeze_sidecar,
    lose_offsets,
    reset_offsets,
]
FAULTS = {action.__name__: action for action in OF_SERVERS + OF_CLIENTS}


class Fault(NamedTuple):
    action: Action
    seed: int


def deal(seed: int, count: int, kinds: Sequence[str]) -> list[Fault]:
    """Every kind comes once, in a random order, before any comes again."""
    dice = random.Random(seed)
    names: list[str] = []
    while len(names) < count:
        names += dice.sample(kinds, len(kinds))
    return [Fault(FAULTS[name], dice.getrandbits(32)) for name in names[:count]]
