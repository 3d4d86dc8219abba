"""Stands before a plaintext cluster, to make it act as other brokers do, or to step in."""

import contextlib
import re
import socket
import socketserver
import struct
import threading

OFFSET_COMMIT, API_VERSIONS, DESCRIBE_CONFIGS = 8, 18, 32
ADDRESS_BEARERS = (3, 10)  # Metadata and FindCoordinator
# OffsetCommit's key and oldest version, which is 0 before Kafka 4, ahead of its newest.
OFFERED_COMMITS = re.compile(rb"\x00\x08\x00[\x00\x02](?=\x00[\x08-\x0f])")
HOST = b"127.0.0.1"


def _read_frame(stream):
    size = stream.read(4)
    return stream.read(int.from_bytes(size)) if size else None


def _send_frame(connection, frame):
    connection.sendall(len(frame).to_bytes(4) + frame)


def _past_text(frame, at):
    return at + 2 + max(int.from_bytes(frame[at : at + 2], signed=True), 0)


class Front:
    """`retention` is what becomes of a commit's retention time: "kept", "ignored" or "unoffered".

    `before` maps a request's key to a function that runs once, before such a request goes on.
    `intercept(key, version, request, forward)` gives each answer; None closes the connection.
    """

    def __init__(self, kafka, retention="kept", hide_setting=False):
        self.retention, self.hide_setting = retention, hide_setting
        self.before = {}
        self.intercept = lambda key, version, request, forward: forward(request)
        self.commits = 0
        self._servers = {broker.port: self._serve(broker.port) for broker in kafka.brokers}
        self.bootstrap = ",".join(
            f"127.0.0.1:{s.server_address[1]}" for s in self._servers.values()
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for server in self._servers.values():
            server.shutdown()
            server.server_close()

    def _serve(self, port):
        def handle(client, *_):
            with contextlib.suppress(OSError):
                self._relay(client, port)

        server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), handle)
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        return server

    def _relay(self, client, port):
        with socket.create_connection(("127.0.0.1", port)) as broker:
            requests, answers = client.makefile("rb"), broker.makefile("rb")

            def forward(request):
                _send_frame(broker, request)
                return _read_frame(answers)

            while request := _read_frame(requests):
                key, version = struct.unpack_from(">hh", request)
                self.before.pop(key, lambda: None)()
                request = self._edit_request(key, version, request)
                if not (answer := self.intercept(key, version, request, forward)):
                    return
                _send_frame(client, self._edit_answer(key, answer))

    def _edit_request(self, key, version, request):
        self.commits += key == OFFSET_COMMIT
        if key == OFFSET_COMMIT and version <= 4 and self.retention == "ignored":
            # Past the header with its client id, the group, the generation and the member.
            at = _past_text(request, _past_text(request, _past_text(request, 8)) + 4)
            return request[:at] + struct.pack(">q", -1) + request[at + 8 :]
        if key == DESCRIBE_CONFIGS and self.hide_setting:
            return request.replace(b"offsets.retention.minutes", b"offsets.retention.unknown")
        return request

    def _edit_answer(self, key, answer):
        if key == API_VERSIONS and self.retention == "unoffered":
            answer, found = OFFERED_COMMITS.subn(struct.pack(">hh", OFFSET_COMMIT, 5), answer, 1)
            assert found
        if key in ADDRESS_BEARERS:
            for port, server in self._servers.items():
                ours = server.server_address[1]
                answer = answer.replace(HOST + port.to_bytes(4), HOST + ours.to_bytes(4))
        return answer
