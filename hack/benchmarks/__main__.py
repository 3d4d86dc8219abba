import argparse
import os
import time
from pathlib import Path

from benchmarks import (
    commands,
    edit,
    history,
    policies,
    quiet,
    rest,
    restore,
    scale,
    watch,
    whole_pass,
)
from benchmarks.bench import Bench
from labkit.lab import Lab

# Those that share the large cluster come last, so that its broker disturbs no other.
BENCHMARKS = {
    "history": history,
    "scale": scale,
    "edit": edit,
    "restore": restore,
    "rest": rest,
    "policies": policies,
    "quiet": quiet,
    "watch": watch,
    "pass": whole_pass,
    "commands": commands,
}


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{os.cpu_count()} cores of {models[0] if models else os.uname().machine}"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="hack/bench")
    add = parser.add_argument
    add("benchmarks", nargs="*", choices=BENCHMARKS, help="all of them by default")
    add("--topics", type=int, default=2000, metavar="N", help="of the large cluster (%(default)s)")
    add("--seed", type=int, default=1, metavar="N", help="gives the clusters another shape")
    add("--plot", type=Path, metavar="FILE", help="draws the results of `pass`, as SVG or PNG")
    add = parser.add_argument_group("peers", "One that is absent is skipped.").add_argument
    for program in ("kafka_exporter", "kminion", "burrow"):
        flag = f"--{program.replace('_', '-')}"
        add(flag, default=program, metavar="PATH", help=f"{program} on PATH by default")
    add("--topic-operator", metavar="CLASSPATH", help="the jars of Strimzi's Topic Operator 1.x")
    options = parser.parse_args()
    if options.topics < 20:
        parser.error("--topics must be 20 or more")
    return options


def main() -> None:
    options = parse_options()
    print(f"{hardware()}; Kafka {os.environ['KAFKA_VERSION']}; seed {options.seed}")
    with Lab() as lab:
        bench = Bench(lab, options)
        for name, module in BENCHMARKS.items():
            if name in (options.benchmarks or BENCHMARKS):
                print(f"\n## {name}\n\n{module.__doc__}", flush=True)
                started = time.monotonic()
                module.run(bench)
                print(f"\nThat took {time.monotonic() - started:.0f} s.", flush=True)


main()
