import argparse
import logging
import sys

from chaoskit.faults import FAULTS, deal
from chaoskit.run import run
from chaoskit.world import CLUSTER, World
from labkit.lab import Lab


def main() -> int:
    parser = argparse.ArgumentParser(prog="hack/chaos")
    parser.add_argument("--faults", type=int, default=200, help="how many; 200 by default")
    parser.add_argument("--seed", type=int, default=1, help="picks the faults and their targets")
    parser.add_argument("--minutes", type=float, default=30, help="start no fault after this long")
    parser.add_argument("--only", action="append", choices=FAULTS, help="a kind; may be repeated")
    parser.add_argument("--when-full", choices=["KeepUnread", "DropUnread"], default="KeepUnread")
    parser.add_argument(
        "--unprotected",
        action="store_true",
        help="with guard: false, keepOffsets: false and no sidecar; succeeds if losses are found",
    )
    options = parser.parse_args()
    logging.getLogger("librdkafka").setLevel(logging.CRITICAL)  # brokers come and go
    schedule = deal(options.seed, options.faults, options.only or list(FAULTS))
    with Lab() as lab:
        kube, kafka = lab.kube().new_namespace("chaos"), lab.kafka(**CLUSTER)
        world = World(lab, kube, kafka, not options.unprotected, options.when_full)
        violations = run(world, schedule, options.minutes)
    if options.unprotected:
        return 0 if any(violation.kind == "gap" for violation in violations) else 1
    return 1 if violations else 0


try:
    sys.exit(main())
except KeyboardInterrupt:
    sys.exit(130)
