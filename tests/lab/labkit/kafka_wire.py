"""The few Kafka requests that confluent_kafka lacks or gets wrong, over a plaintext listener.

It lists only some types of group, cannot name the cluster-wide config, adds a zero byte to a
commit's metadata, and reads past the end of metadata that has none. Its consumers are also too
heavy to run by the hundred.
"""

import io
import socket
import struct
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

TIMEOUT = 10  # seconds
GROUP_ID_NOT_FOUND = 69
BROKER_RESOURCE = 4

type Address = tuple[str, int]


class BrokerError(Exception):
    pass


class Position(NamedTuple):
    offset: int
    leader_epoch: int | None
    metadata: str


class Reply(io.BytesIO):
    def number(self, size: int) -> int:
        return int.from_bytes(self.read(size), signed=True)

    def text(self) -> str:
        return self.read(max(self.number(2), 0)).decode()

    def array[T](self, item: Callable[[], T]) -> list[T]:
        return [item() for _ in range(self.number(4))]

    def check(self, *, allowed: int = 0) -> int:
        if (code := self.number(2)) not in (0, allowed):
            raise BrokerError(f"Kafka error code {code}")
        return code


def _text(value: str | None) -> bytes:
    return b"\xff\xff" if value is None else len(value.encode()).to_bytes(2) + value.encode()


def _array(items: Iterable[bytes]) -> bytes:
    items = list(items)
    return len(items).to_bytes(4) + b"".join(items)


def _call(address: Address, key: int, version: int, body: bytes) -> Reply:
    request = struct.pack(">hhi", key, version, 0) + _text("lab") + body
    with socket.create_connection(address, TIMEOUT) as connection:
        connection.sendall(len(request).to_bytes(4) + request)
        with connection.makefile("rb") as stream:
            reply = stream.read(int.from_bytes(stream.read(4)))
    if not reply:
        raise ConnectionError(f"{address} closed the connection")
    return Reply(reply[8:])  # past the correlation id and the throttle time


def find_coordinator(broker: Address, group: str) -> tuple[int, Address]:
    reply = _call(broker, 10, 2, _text(group) + b"\0")
    reply.check()
    reply.text()
    return reply.number(4), (reply.text(), reply.number(4))


def wake_coordinator(broker: Address, key_type: int) -> None:
    """Asks for one of groups (0), transactions (1) or share state (2), which creates its topic."""
    key = b"lab:AAAAAAAAAAAAAAAAAAAAAQ:0"
    keys = bytes([2, len(key) + 1]) + key
    _call(broker, 10, 6, b"\0" + bytes([key_type]) + keys + b"\0")


def list_groups(broker: Address) -> list[str]:
    reply = _call(broker, 16, 2, b"")
    reply.check()
    return reply.array(lambda: (reply.text(), reply.text())[0])


def delete_group(coordinator: Address, group: str) -> None:
    reply = _call(coordinator, 42, 1, _array([_text(group)]))
    reply.array(lambda: (reply.text(), reply.check(allowed=GROUP_ID_NOT_FOUND)))


def commit(coordinator: Address, group: str, topic: str, positions: Mapping[int, Position]) -> None:
    partitions = _array(
        struct.pack(">iqi", index, offset, -1 if epoch is None else epoch) + _text(metadata)
        for index, (offset, epoch, metadata) in positions.items()
    )
    outsider = struct.pack(">i", -1) + _text("")
    reply = _call(coordinator, 8, 6, _text(group) + outsider + _array([_text(topic) + partitions]))
    reply.array(lambda: (reply.text(), reply.array(lambda: (reply.number(4), reply.check()))))


def join(coordinator: Address, group: str, assigned: Mapping[str, range], session_ms: int) -> None:
    """Gives an empty group one member, which stays for `session_ms` with no heartbeat."""

    def consumer_data(items: Iterable[bytes]) -> bytes:
        data = bytes(2) + _array(items) + bytes(4)  # version 0, and no user data
        return len(data).to_bytes(4) + data

    timeouts = struct.pack(">ii", session_ms, session_ms)
    protocols = _text("consumer") + _array([_text("range") + consumer_data(map(_text, assigned))])
    reply = _call(coordinator, 11, 3, _text(group) + timeouts + _text("") + protocols)
    reply.check()
    generation, _protocol, member = reply.read(4), reply.text(), _text(reply.text())
    assignment = consumer_data(
        _text(topic) + _array(index.to_bytes(4) for index in partitions)
        for topic, partitions in assigned.items()
    )
    body = _text(group) + generation + member + _array([member + assignment])
    _call(coordinator, 14, 2, body).check()


def fetch_positions(coordinator: Address, group: str) -> dict[str, dict[int, Position]]:
    def partition() -> tuple[int, Position]:
        index, offset, epoch = reply.number(4), reply.number(8), reply.number(4)
        position = Position(offset, None if epoch < 0 else epoch, reply.text())
        reply.check()
        return index, position

    reply = _call(coordinator, 9, 5, _text(group) + struct.pack(">i", -1))  # -1: every topic
    topics = dict(reply.array(lambda: (reply.text(), dict(reply.array(partition)))))
    reply.check(allowed=GROUP_ID_NOT_FOUND)
    return topics


def alter_cluster_defaults(broker: Address, values: Mapping[str, str | None]) -> None:
    changes = _array(
        _text(key) + bytes([value is None]) + _text(value)  # 0 sets, 1 deletes
        for key, value in values.items()
    )
    resource = bytes([BROKER_RESOURCE]) + _text("") + changes
    reply = _call(broker, 44, 0, _array([resource]) + b"\0")
    reply.number(4)
    if reply.number(2) != 0:
        raise BrokerError(reply.text())


def reassign(broker: Address, topic: str, partition: int, replicas: list[int]) -> None:
    """Its only version is a flexible one: lengths are one more, and each part ends in tags."""
    ids = bytes([len(replicas) + 1]) + b"".join(replica.to_bytes(4) for replica in replicas)
    name = bytes([len(topic) + 1]) + topic.encode()
    topics = b"\2" + name + b"\2" + partition.to_bytes(4) + ids + b"\0\0"
    reply = _call(broker, 45, 0, b"\0" + (TIMEOUT * 1000).to_bytes(4) + topics + b"\0")
    reply.read(1)  # its header is a byte longer
    reply.check()
    reply.read(max(reply.number(1) - 1, 0))  # a message
    reply.read(1 + len(name) + 1 + 4)
    reply.check()
