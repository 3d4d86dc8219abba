"""An HTTPS proxy before the API server, which records requests and injects faults."""

import contextlib
import http.client
import json
import re
import select
import socket
import ssl
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

HOP_HEADERS = {"connection", "content-length", "transfer-encoding", "accept-encoding", "expect"}
REASONS = {410: "Expired", 500: "InternalError"}


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: http.client.HTTPMessage
    body: bytes
    status: int | None = None  # None until it is answered

    @property
    def verb(self):
        """The method, or WATCH."""
        return "WATCH" if self.query.get("watch") in ("1", "true") else self.method

    def matches(self, verb="", path=""):
        """Both are regular expressions: the verb matches whole, and the path anywhere."""
        return bool(re.fullmatch(verb or ".*", self.verb) and re.search(path, self.path))


@dataclass
class Fault:
    """Acts on `times` matching requests (None: all), after letting `skip` of them pass."""

    act: Callable
    verb: str = ""
    path: str = ""
    times: int | None = 1
    skip: int = 0
    hits: int = 0


def status_body(code):
    phrase = HTTPStatus(code).phrase
    status = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code}
    return status | {"reason": REASONS.get(code, phrase.replace(" ", "")), "message": phrase}


class Proxy(ThreadingHTTPServer):
    """Methods that take **which accept the fields of `Fault`, and return it."""

    request_queue_size = 128

    def __init__(self, kube):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.kube = kube
        self.port = self.server_address[1]
        self.url = f"https://127.0.0.1:{self.port}"
        self.kubeconfig = kube.write_kubeconfig(server=self.url)
        self.env = {"KUBECONFIG": self.kubeconfig}
        self.requests = []
        self.exchanges = set()
        self.flowing = threading.Event()
        self.flowing.set()
        self.upstream_tls = ssl.create_default_context(cafile=kube.ca)
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(kube.serving.bundle)
        self._faults = []
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def seen(self, verb="", path=""):
        return [request for request in self.requests if request.matches(verb, path)]

    def writes(self, path=""):
        return self.seen("POST|PUT|PATCH|DELETE", path)

    def watches(self, path=""):
        """The watches that are open now."""
        exchanges = [exchange for exchange in self.exchanges.copy() if exchange.watching]
        return [exchange for exchange in exchanges if exchange.record.matches(path=path)]

    def intercept(self, act, **which):
        """Calls `act(exchange)` in place of `exchange.forward()`."""
        self._faults.append(Fault(act, **which))
        return self._faults[-1]

    def fail(self, code, retry_after=None, **which):
        """Answers with an error; the API server never sees the request."""
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        return self.intercept(lambda e: e.answer(code, status_body(code), headers), **which)

    def drop(self, **which):
        """Closes the connection; the API server never sees the request."""
        return self.intercept(Exchange.cut, **which)

    def drop_answer(self, **which):
        """Closes the connection after the API server has applied the request."""
        return self.intercept(lambda exchange: exchange.forward(reply=False), **which)

    def hang(self, **which):
        """Never answers; the API server never sees the request."""
        return self.intercept(Exchange.hang, **which)

    def expire_watches(self, path=""):
        """Ends the open watches with a 410 event, inside their 200 answer."""
        for exchange in self.watches(path):
            exchange.last_event = {"type": "ERROR", "object": status_body(410)}
            hang_up(exchange.upstream_socket)

    def mute_watches(self, path=""):
        """The open watches stay connected, but never deliver another event."""
        for exchange in self.watches(path):
            exchange.muted = True

    def silence(self):
        """Until `heal`, holds back watch events and swallows requests."""
        self.flowing.clear()

    def cut(self):
        """Closes every open connection."""
        for exchange in self.exchanges.copy():
            exchange.cut()

    def heal(self, path=None):
        """Ends the silence and removes the faults, or only those that were given that path."""
        self._faults = [fault for fault in self._faults if path not in (None, fault.path)]
        self.flowing.set()

    def close(self):
        self.shutdown()
        self.heal()
        self.cut()
        self.server_close()

    def action_for(self, request):
        with self._lock:
            self.requests.append(request)
            for fault in self._faults:
                if fault.hits == fault.times or not request.matches(fault.verb, fault.path):
                    continue
                if fault.skip == 0:
                    fault.hits += 1
                    return fault.act
                fault.skip -= 1
        return Exchange.forward

    def finish_request(self, request, client_address):
        # Either side may hang up at any moment, and we make them.
        with (
            contextlib.suppress(OSError, http.client.HTTPException),
            self._tls.wrap_socket(request, server_side=True) as secured,
        ):
            Exchange(secured, client_address, self)


def hang_up(connection):
    """Wakes a thread that reads from it. SSLSocket's own shutdown would race with that reader."""
    with contextlib.suppress(OSError):
        socket.socket.shutdown(connection, socket.SHUT_RDWR)


class Exchange(BaseHTTPRequestHandler):
    """One client connection. `record` is the request in hand."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    upstream_socket = last_event = None
    watching = muted = False

    def handle(self):
        proxy = self.server
        self.upstream = http.client.HTTPSConnection(
            "127.0.0.1", proxy.kube.port, context=proxy.upstream_tls
        )
        proxy.exchanges.add(self)
        try:
            super().handle()
        finally:
            proxy.exchanges.discard(self)
            self.upstream.close()

    def log_message(self, *_):
        pass

    def serve(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.record = Request(
            self.command, url.path, dict(parse_qsl(url.query)), self.headers, body
        )
        act = self.server.action_for(self.record)
        if self.server.flowing.is_set():
            act(self)
        else:
            self.server.flowing.wait()
            self.cut()

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def cut(self):
        self.close_connection = True
        hang_up(self.connection)
        if self.upstream_socket:
            hang_up(self.upstream_socket)

    def hang(self):
        poller = select.poll()
        poller.register(self.connection, select.POLLRDHUP)
        poller.poll()
        self.cut()

    def answer(self, code, body, headers=None):
        """`body` is bytes, or a value to send as JSON."""
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Content-Type": "application/json", **(headers or {})}
        self._begin(code, headers | {"Content-Length": str(len(body))})
        self.wfile.write(body)

    def apply(self):
        """Sends the request on, and returns the API server's response unread."""
        headers = end_to_end(self.headers)
        self.upstream.request(self.command, self.path, self.record.body or None, headers)
        self.upstream_socket = self.upstream.sock
        return self.upstream.getresponse()

    def forward(self, reply=True):
        response = self.apply()
        if not reply:
            self.cut()
        elif self.record.verb == "WATCH" and response.status == 200:
            self._stream(response)
        else:
            self.answer(response.status, response.read(), end_to_end(response.headers))

    def _begin(self, code, headers):
        self.record.status = code
        self.send_response_only(code)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _stream(self, response):
        self._begin(200, end_to_end(response.headers) | {"Transfer-Encoding": "chunked"})
        self.watching = True
        with contextlib.suppress(OSError, http.client.HTTPException):
            while (line := response.readline()).endswith(b"\n"):
                self.server.flowing.wait()
                if not self.muted:
                    self._chunk(line)
        self.watching = False
        self.upstream.close()
        self.server.flowing.wait()
        if self.muted:
            return self.hang()
        if self.last_event:
            self._chunk(json.dumps(self.last_event).encode() + b"\n")
            self.last_event = None
        return self._chunk(b"")

    def _chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


def end_to_end(headers):
    return {name: value for name, value in headers.items() if name.lower() not in HOP_HEADERS}
