"""Joins and leaves a streams group (KIP-1071) on a single broker. Only Java has a client for it."""

import socket
import struct

HEARTBEAT_KEY = 88
NULL, EMPTY, NO_TAGS, PRESENT, ABSENT = b"\0", b"\1", b"\0", b"\1", b"\xff"


def _text(value):
    return bytes([len(value) + 1]) + value.encode()


def _one(item):
    return b"\2" + item


def _heartbeat(kafka, group, epoch, topology, tasks):
    request = b"".join(
        [
            struct.pack(">hhih", HEARTBEAT_KEY, 0, 1, 0) + NO_TAGS,
            _text(group) + _text("member") + struct.pack(">ii", epoch, 0),
            NULL * 2 + struct.pack(">i", 60_000),  # instance, rack, rebalance timeout
            topology + tasks * 3 + _text("process"),
            ABSENT + NULL * 3 + b"\0" + NO_TAGS,  # endpoint, tags, offsets, shutdown
        ]
    )
    with socket.create_connection(("127.0.0.1", kafka.brokers[0].port), 60) as connection:
        connection.sendall(struct.pack(">i", len(request)) + request)
        answer = connection.recv(15, socket.MSG_WAITALL)
    assert struct.unpack(">iibih", answer)[-1] == 0, answer


def join(kafka, group, topic):
    changelog = _text(f"{group}-changelog") + struct.pack(">ih", 0, 1)
    changelog += _one(_text("cleanup.policy") + _text("compact") + NO_TAGS) + NO_TAGS
    subtopology = _text("0") + _one(_text(topic)) + EMPTY + _one(changelog) + EMPTY * 3 + NO_TAGS
    _heartbeat(kafka, group, 0, PRESENT + bytes(4) + _one(subtopology) + NO_TAGS, EMPTY)


def leave(kafka, group):
    _heartbeat(kafka, group, -1, ABSENT, NULL)
