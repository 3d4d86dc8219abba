"""Skewed producers write five times the volume while one consumer stalls and resumes."""

import time

import yaml

from demos.screen import LiveView, bar, kubectl, paint, say
from labkit.controller import Controller, policy_manifest, wait_until_ready
from labkit.kafka import Kafka
from labkit.kube import Kube
from labkit.lab import Lab
from labkit.traffic import RECORD_BYTES, Reader, Writer
from labkit.wait import eventually

MIB = 1 << 20
VOLUME_BYTES = 300 * MIB
THRESHOLD, CEILING = 0.8, 0.95
TOPICS = ["clicks", "logs", "orders", "payments", "emails", "audit"]
SECONDS = 90
STALLED = "orders"
STALL = (1.5, 2.9)  # in volumes written; longer than the 0.8 that the history would reach
WIDTH = 30


class Run:
    def __init__(self, kafka: Kafka, controller: Controller) -> None:
        self.kafka, self.controller = kafka, controller
        weights = {topic: 1 / rank for rank, topic in enumerate(TOPICS, 1)}
        scale = 5 * VOLUME_BYTES / SECONDS / sum(weights.values())
        rates = {topic: weight * scale for topic, weight in weights.items()}
        self.writer = Writer(kafka, rates, 5 * VOLUME_BYTES)
        self.readers = {topic: Reader(kafka, f"{topic}-service", topic) for topic in TOPICS}
        self.peak_bytes = 0

    def frame(self, used: int) -> list[str]:
        history = self.controller.samples("topic_history_seconds", "topic")
        limits = self.controller.samples("topic_limit_bytes", "topic")
        disk = bar(used / VOLUME_BYTES, 40, {THRESHOLD: "|", CEILING: "!"})
        peak = self.peak_bytes / VOLUME_BYTES
        lines = [
            f"written  {self.writer.written_bytes / VOLUME_BYTES:.1f}x the volume",
            f"disk     {disk} {used / VOLUME_BYTES:4.0%}, peak {peak:.0%}",
            paint(f"{'':9}| threshold 80%   ! ceiling 95%", 2),
            "",
            paint(f"{'TOPIC':9}{'HISTORY':{WIDTH + 8}}{'LIMIT':>7}{'UNREAD':>8}", 1),
        ]
        for topic, reader in self.readers.items():
            seconds = history.get(topic, 0)
            unread = (self.writer.counts[topic] - reader.read) * RECORD_BYTES
            lines.append(
                f"{topic:9}{bar(seconds / 40, WIDTH)} {seconds:3.0f}s "
                f"{limits.get(topic, 0) / MIB:5.0f}Mi{unread / MIB:6.0f}Mi"
                + (paint("  stalled", 33) if reader.stalled else "")
            )
        return lines

    def play(self) -> None:
        for thread in (*self.readers.values(), self.writer):
            thread.start()
        view = LiveView()
        samples = 0
        try:
            while self.writer.is_alive():
                volumes = self.writer.written_bytes / VOLUME_BYTES
                self.readers[STALLED].stalled = STALL[0] <= volumes < STALL[1]
                used = self.kafka.brokers[0].disk_bytes()
                self.peak_bytes = max(self.peak_bytes, used)
                if samples % 5 == 0:
                    view.draw(self.frame(used))
                samples += 1
                time.sleep(0.05)
            eventually(lambda: all(self.has_caught_up(topic) for topic in TOPICS))
        finally:
            for reader in self.readers.values():
                reader.finish()

    def has_caught_up(self, topic: str) -> bool:
        return self.readers[topic].read + self.readers[topic].missed == self.writer.counts[topic]


def tell(lab: Lab, kube: Kube) -> None:
    say(f"Starting a Kafka broker with {len(TOPICS)} topics, and giving it a claim of 300Mi")
    # Kafka sweeps each five minutes by default. Here everything runs a thousand times as fast.
    kafka = lab.kafka(properties={"log.retention.check.interval.ms": 300})
    kafka.create_topics(TOPICS)
    kube.create_claim("data-kafka-0", "300Mi", {"app": "kafka"})
    controller = Controller(lab, kube)

    say("Applying a policy")
    storage = {
        "claims": [{"selector": {"matchLabels": {"app": "kafka"}}}],
        "whenFull": "DropUnread",
    }
    policy = policy_manifest(kafka, storage=storage, interval="1s")
    kubectl(kube, "apply", "-f", "-", stdin=yaml.safe_dump(policy, sort_keys=False))
    wait_until_ready(kube)
    kubectl(kube, "get", "krp")

    say(f"Writing five times the volume; the consumer of {STALLED} stalls, and resumes")
    run = Run(kafka, controller)
    run.play()
    read = sum(reader.read for reader in run.readers.values())
    missed = sum(reader.missed for reader in run.readers.values())
    peak = run.peak_bytes / VOLUME_BYTES
    say(f"The disk peaked at {peak:.0%}. The consumers read {read:,} records, and missed {missed}")
    if peak > CEILING or missed or controller.stop() != 0:
        raise SystemExit(f"That is not what the product promises. Its log:\n{controller.tail(150)}")
    kafka.close()
