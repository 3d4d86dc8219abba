import argparse
import importlib
import os
from pathlib import Path

from labkit.lab import Lab

BENCHMARKS = ["history", "edit", "restore"]


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{os.cpu_count()} cores of {models[0] if models else os.uname().machine}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="hack/bench")
    parser.add_argument("benchmarks", nargs="*", choices=BENCHMARKS, help="all of them by default")
    chosen = parser.parse_args().benchmarks or BENCHMARKS
    print(f"{hardware()}; Kafka {os.environ['KAFKA_VERSION']}")
    for name in chosen:
        module = importlib.import_module(f"benchmarks.{name}")
        print(f"\n## {name}\n\n{module.__doc__}\n", flush=True)
        with Lab() as lab:
            module.run(lab)


main()
