"""Loopback ports that no other lab or test will take."""

import random
import socket
import threading
from collections.abc import Iterator

BLOCK = 50  # ports per claim, since each claim holds a file descriptor
# Below Linux's ephemeral range, so no outgoing connection takes a port while its server is down.
BLOCKS = range(12000, 32000, BLOCK)


def _binds(holder: socket.socket, address: str | tuple[str, int]) -> bool:
    try:
        holder.bind(address)
    except OSError:
        return False
    return True


def _claim_ports() -> Iterator[int]:
    claims = []
    for first in random.SystemRandom().sample(BLOCKS, len(BLOCKS)):
        # An abstract socket's name is a machine-wide lock that cannot go stale.
        claims.append(socket.socket(socket.AF_UNIX))
        if not _binds(claims[-1], f"\0kafka-retention-ports-{first}"):
            claims.pop().close()
            continue
        for port in range(first, first + BLOCK):
            with socket.socket() as probe:
                free = _binds(probe, ("127.0.0.1", port))
            if free:
                yield port
    raise RuntimeError("no free port on loopback")


_ports = _claim_ports()
_lock = threading.Lock()


def free_port() -> int:
    """Returns a port that stays reserved until this process ends."""
    with _lock:
        return next(_ports)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex(("127.0.0.1", port)) == 0
