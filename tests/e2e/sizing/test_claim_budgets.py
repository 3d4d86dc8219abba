"""Claims on a file system that is shared and far larger, where each is a budget."""

from harness.policies import MIB, Policy, create_claims, limit, storage
from labkit.wait import eventually

SEGMENTS = {"segment.bytes": 2 * MIB}


def test_logs_somewhat_over_their_claim_at_first_sight_are_cut(kube, kafka, controller):
    create_claims(kube, "40Mi")
    kafka.create_topic("orders", config=SEGMENTS)
    kafka.produce_bytes("orders", 45 * MIB)
    Policy(kube, kafka, storage=storage())
    eventually(lambda: 0 < limit(kafka, "orders") <= 32 * MIB)
    eventually(lambda: kafka.brokers[0].disk_bytes(topic="orders") < 38 * MIB)


def test_logs_that_outgrew_a_trusted_claim_are_cut_after_a_restart(
    kube, kafka, controller, product
):
    create_claims(kube, "20Mi")
    Policy(kube, kafka, storage=storage()).wait()
    controller.stop()
    kafka.create_topic("orders", config=SEGMENTS)
    kafka.produce_bytes("orders", 60 * MIB)
    product.start("controller", "--namespace", kube.namespace, listen=True)
    eventually(lambda: 0 < limit(kafka, "orders") <= 16 * MIB)
    eventually(lambda: kafka.brokers[0].disk_bytes(topic="orders") < 19 * MIB)
