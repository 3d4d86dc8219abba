"""Loopback ports that no other lab or test will take."""

import random
import socket

# Below Linux's ephemeral range, so no outgoing connection takes a port while its server is down.
PORTS = range(12000, 32000)

_claims: list[socket.socket] = []


def free_port() -> int:
    """Returns a port that stays reserved until this process ends."""
    for port in random.SystemRandom().sample(PORTS, 1000):
        # An abstract socket's name is a machine-wide lock that cannot go stale.
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0kafka-retention-port-{port}")
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            claim.close()
            continue
        _claims.append(claim)
        return port
    raise RuntimeError("no free port on loopback")


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex(("127.0.0.1", port)) == 0
