"""Runs a Kubernetes control plane and Kafka on loopback."""

import argparse
import os
import shlex
import sys

from labkit.disk import parse_size
from labkit.kafka import Kafka
from labkit.lab import ROOT, STATE, Lab
from labkit.process import destroy, recorded_processes

NAME = "up"
ENV_FILE = STATE / NAME / "env"
MAX_BROKERS = 9


def setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return key, value


def size(text: str) -> int:
    try:
        return parse_size(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def up(brokers: int, log_dirs: int, disk: int | None, properties: dict[str, str]) -> None:
    if recorded_processes(STATE / NAME):
        sys.exit("error: the lab is already up; `hack/lab down` stops it")
    destroy(STATE / NAME)
    with Lab(NAME) as lab:
        kafka = Kafka(
            lab.folder("kafka"), brokers, log_dirs=log_dirs, disk=disk, properties=properties
        )
        # Once this process has ended, nothing would measure a plain directory.
        if error := next(filter(None, (each.mount_error for each in kafka.disks)), None):
            sys.exit(f"error: --disk needs the right to mount a tmpfs, as root has: {error}")
        print("==> Starting etcd, kube-apiserver and kube-controller-manager", file=sys.stderr)
        kube = lab.kube()
        print(f"==> Starting Kafka {os.environ['KAFKA_VERSION']}", file=sys.stderr)
        kafka.start()
        inherited = ["JAVA_HOME", "KAFKA_HOME", "KAFKA_VERSION", "PYTHONPATH"]
        variables = {name: os.environ[name] for name in inherited}
        variables |= {"KUBECONFIG": str(kube.kubeconfig), "KAFKA_BOOTSTRAP": kafka.bootstrap}
        path = f"{ROOT}/build:{os.environ['KAFKA_HOME']}/bin:{os.environ['TOOLS']}/bin"
        lines = [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
        ENV_FILE.write_text("\n".join([*lines, f'export PATH={shlex.quote(path)}:"$PATH"\n']))
        lab.detach()
    print(f"==> Kubernetes is at {kube.url}, and Kafka at {kafka.bootstrap}", file=sys.stderr)
    print('    To use them: eval "$(hack/lab env)"', file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(prog="hack/lab", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    start = commands.add_parser("up", help="start the servers")
    counts = range(1, MAX_BROKERS + 1)
    start.add_argument("--brokers", type=int, default=1, choices=counts, metavar="N")
    start.add_argument("--log-dirs", type=int, default=1, choices=counts, metavar="N")
    start.add_argument(
        "--disk",
        type=size,
        metavar="SIZE",
        help="give each log directory a file system of this size, such as 400Mi",
    )
    start.add_argument(
        "--set",
        type=setting,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a broker setting; may be repeated",
    )
    commands.add_parser("down", help="stop the servers and delete their data")
    commands.add_parser("env", help="print the shell commands that point tools at the lab")
    arguments = parser.parse_args()

    if arguments.command == "up":
        up(arguments.brokers, arguments.log_dirs, arguments.disk, dict(arguments.set))
    elif arguments.command == "down":
        destroy(STATE / NAME)
    elif ENV_FILE.exists() and recorded_processes(STATE / NAME):
        print(ENV_FILE.read_text(), end="")
    else:
        sys.exit("error: the lab is not up; `hack/lab up` starts it")


if __name__ == "__main__":
    try:
        main()
    except RuntimeError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
