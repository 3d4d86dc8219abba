"""Fails one call of the product, to Kafka or to Kubernetes, and counts the others."""

import collections
import contextlib
import threading
from dataclasses import dataclass

from harness.answers import failed, request_name
from harness.front import Front
from harness.proxy import Proxy, status_body

KAFKA_WRITES = {"IncrementalAlterConfigs", "DeleteRecords", "OffsetCommit"}
# A read whose connection closes, or whose topic is unknown, is sent again once.
REPEATED = {"cut", "part"}
HOLD_SECONDS = 120


@dataclass(frozen=True)
class Step:
    """The `nth` call of a kind, such as "ListGroups" or "PUT configmaps", and what befalls it.

    error       it is answered with an error; Kafka has applied it all the same
    cut         the connection closes before the server sees it
    silence     it is never answered, and the server never sees it
    part        the broker does not know one of the topics in it
    unanswered  the connection closes after the server has applied it
    kill        the process is killed before the server sees it
    kill-after  the process is killed after the server has applied it
    """

    call: str
    nth: int
    fault: str

    def __str__(self):
        return f"{self.call} #{self.nth}: {self.fault}"

    @property
    def writes(self):
        return self.call in KAFKA_WRITES or self.call.startswith(("POST", "PUT", "PATCH"))


class Tripwire(contextlib.ExitStack):
    """Stands before both servers. `topic` is the one that a "part" fault takes out."""

    def __init__(self, kube, kafka, topic, step=None):
        super().__init__()
        self.step, self.topic = step, topic.encode()
        self.victim = None  # the process to kill
        self.hits = 0
        self.calls = []  # kind, number, and whether it names the topic
        self._counts = collections.Counter()
        self._lock = threading.Lock()
        self._over = threading.Event()
        self.front = self.enter_context(Front(kafka))
        self.front.intercept = self._on_kafka
        self.proxy = self.enter_context(contextlib.closing(Proxy(kube)))
        self.proxy.intercept(self._on_kubernetes, times=None)
        self.callback(self._over.set)

    def steps(self):
        """Every fault that applies to each call seen so far."""
        for call, nth, names_topic in list(self.calls):
            faults = ["error", "cut", "silence"] + ["part"] * names_topic
            if Step(call, nth, "").writes:
                faults += ["unanswered", "kill", "kill-after"]
            yield from (Step(call, nth, fault) for fault in faults)

    def _fault_for(self, call, names_topic=False):
        with self._lock:
            self._counts[call] += 1
            nth, step = self._counts[call], self.step
            self.calls.append((call, nth, names_topic))
            if not step or step.call != call or nth < step.nth:
                return None
            if self.hits > (step.fault in REPEATED and not step.writes):
                return None
            if step.fault == "part" and not names_topic:
                return None
            self.hits += 1
            return step.fault

    def _on_kafka(self, key, version, request, forward):
        fault = self._fault_for(request_name(key), self.topic in request)
        if not fault:
            return forward(request)
        if fault == "error":
            return failed(key, version, forward(request))
        if fault == "part":
            stranger = self.topic.upper()
            return forward(request.replace(self.topic, stranger)).replace(stranger, self.topic)
        self._leave_unanswered(fault, lambda: forward(request))
        return None

    def _on_kubernetes(self, exchange):
        request = exchange.record
        resource = request.path.partition("/namespaces/")[2].split("/")[1::2]
        fault = self._fault_for(f"{request.verb} {'/'.join(resource)}")
        if not fault:
            exchange.forward()
        elif fault == "error":
            exchange.answer(500, status_body(500))
        elif fault == "silence":
            exchange.hang()
        else:
            self._leave_unanswered(fault, exchange.apply)
            exchange.cut()

    def _leave_unanswered(self, fault, apply):
        if fault in ("unanswered", "kill-after"):
            apply()
        if fault.startswith("kill"):
            self.victim.kill()
        if fault == "silence":
            self._over.wait(HOLD_SECONDS)
