"""A stand-in broker with one topic of more partitions than a real one can be given in a test.

It knows one empty group, and speaks the last versions of each request before it became flexible.
"""

import contextlib
import socketserver
import struct
import threading

from labkit.kafka_wire import Reply, _array, _text

LARGEST_COMMIT = 10_000  # positions; about what 1 MiB of __consumer_offsets holds
INVALID_COMMIT_OFFSET_SIZE = 28
LOG_END = 2**40
NO_ERROR, NO_THROTTLE = bytes(2), bytes(4)


class WideBroker(socketserver.ThreadingTCPServer):
    """`offsets` has the group's commits on the topic `wide`, by partition."""

    daemon_threads = True

    def __init__(self, partitions):
        super().__init__(("127.0.0.1", 0), None)
        self.offsets = {}
        host, port = self.server_address
        self.bootstrap = f"{host}:{port}"
        self._itself = bytes(4) + _text(host) + port.to_bytes(4)
        self._partitions = _array(NO_ERROR + n.to_bytes(4) + bytes(20) for n in range(partitions))
        self._requests = {
            2: (5, self._list_offsets),
            3: (7, self._metadata),
            8: (6, self._commit),
            9: (5, self._fetch_offsets),
            10: (2, lambda _: NO_ERROR + _text(None) + self._itself),
            15: (4, lambda _: _array([NO_ERROR + _text("") * 4 + bytes(8)])),
        }
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def server_close(self):
        self.shutdown()
        super().server_close()

    def finish_request(self, request, client_address):
        with contextlib.suppress(OSError), request.makefile("rb") as stream:
            while size := stream.read(4):
                asked = Reply(stream.read(int.from_bytes(size)))
                key, _, serial, _ = asked.number(2), asked.number(2), asked.read(4), asked.text()
                if key in self._requests:
                    answer = serial + NO_THROTTLE + self._requests[key][1](asked)
                else:
                    offered = (struct.pack(">3h", k, v, v) for k, (v, _) in self._requests.items())
                    answer = serial + NO_ERROR + _array(offered)
                request.sendall(len(answer).to_bytes(4) + answer)

    def _metadata(self, asked):
        topic = NO_ERROR + _text("wide") + b"\0" + self._partitions
        cluster = _array([self._itself + _text(None)]) + _text("cluster") + bytes(4)
        return cluster + _array([topic] if asked.number(4) else [])

    def _list_offsets(self, asked):
        def answer():
            partition, _, at = struct.unpack(">iiq", asked.read(16))
            return struct.pack(">ihqqi", partition, 0, -1, LOG_END if at == -1 else 0, 0)

        asked.read(5)
        return _array(asked.array(lambda: _text(asked.text()) + _array(asked.array(answer))))

    def _commit(self, asked):
        def position():
            partition, offset, _ = struct.unpack(">iqi", asked.read(16))
            asked.text()
            return partition, offset

        *_, topic = asked.text(), asked.number(4), asked.text(), asked.number(4), asked.text()
        offsets = dict(asked.array(position))
        code = INVALID_COMMIT_OFFSET_SIZE if len(offsets) > LARGEST_COMMIT else 0
        self.offsets |= {} if code else offsets
        return _array([_text(topic) + _array(struct.pack(">ih", n, code) for n in offsets)])

    def _fetch_offsets(self, _):
        positions = (struct.pack(">iqihh", *pair, 0, 0, 0) for pair in self.offsets.copy().items())
        return _array([_text("wide") + _array(positions)]) + NO_ERROR
