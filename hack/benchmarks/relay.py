"""Stands before a broker's listener, to count requests and to make the network seem long."""

import contextlib
import queue
import socket
import threading
import time
from collections.abc import Callable

from labkit.ports import free_port

_CLOSED = (0.0, b"")


class Relay:
    """Each request is `delay` seconds on its way, and holds up no other, as on a real network."""

    def __init__(self, target_port: int) -> None:
        self.port = free_port()
        self.delay = 0.0
        self.requests: list[int] = []  # the API key of each
        self._target_port = target_port
        _spawn(self._listen, socket.create_server(("127.0.0.1", self.port)))

    def _listen(self, server: socket.socket) -> None:
        while True:
            _spawn(self._serve, server.accept()[0])

    def _serve(self, client: socket.socket) -> None:
        with (
            client,
            contextlib.suppress(OSError),
            socket.create_connection(("127.0.0.1", self._target_port)) as broker,
        ):
            for connection in (client, broker):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            under_way: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
            _spawn(self._receive, client, under_way)
            _spawn(_copy, broker, client)
            for due, request in iter(under_way.get, _CLOSED):
                time.sleep(max(due - time.monotonic(), 0))
                broker.sendall(request)
            broker.shutdown(socket.SHUT_RDWR)

    def _receive(
        self, client: socket.socket, under_way: queue.SimpleQueue[tuple[float, bytes]]
    ) -> None:
        with contextlib.suppress(OSError), client.makefile("rb") as stream:
            while size := stream.read(4):
                request = stream.read(int.from_bytes(size))
                self.requests.append(int.from_bytes(request[:2]))
                under_way.put((time.monotonic() + self.delay, size + request))
        under_way.put(_CLOSED)


def _spawn(function: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=function, args=arguments, daemon=True).start()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 20):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_RDWR)
