"""Two consumers stop until Kafka has forgotten them. The one with a sidecar resumes in place."""

from demos.screen import kubectl, say
from labkit.kube import Kube
from labkit.lab import Lab
from labkit.sidecar import Sidecar
from labkit.wait import eventually

RECORDS = 100  # for each run of a consumer


def tell(lab: Lab, kube: Kube) -> None:
    say("Starting a Kafka broker that keeps an idle group's offsets for a minute, and not a week")
    kafka = lab.kafka()
    kafka.create_topic("orders")
    kafka.produce("orders", 2 * RECORDS)

    def read(group: str) -> list[int]:
        offsets = [message.offset() for message in kafka.consume(group, "orders", RECORDS)]
        print(f"{group} read offsets {offsets[0]} to {offsets[-1]}", flush=True)
        return offsets

    def run_pod() -> list[int]:
        """In a native sidecar's order: it starts first, gates the consumer, and stops last."""
        sidecar = Sidecar(lab, kube, kafka, "with-sidecar")
        offsets = read("with-sidecar")
        sidecar.stop()
        return offsets

    say("Two consumers read half of a topic, and stop")
    first = run_pod()
    read("without")
    kubectl(kube, "get", "kafkaoffsetledgers")

    say("Waiting for Kafka to forget both")
    eventually(lambda: not kafka.groups(), 180, interval=1)

    say("Both start again")
    second = run_pod()
    read("without")
    kubectl(kube, "get", "events", "-o", "custom-columns=REASON:.reason,MESSAGE:.message")
    if first + second != list(range(2 * RECORDS)):
        raise SystemExit("That is not what the product promises")
    say("With the sidecar there was no duplicate and no gap. Without it, the consumer replayed")
    kafka.close()
