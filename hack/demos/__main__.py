import argparse
import importlib
import logging
import sys

from demos.screen import say
from labkit.lab import Lab

STORIES = ["disk", "offsets"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="hack/demo")
    parser.add_argument("stories", nargs="*", choices=STORIES, help="all of them by default")
    stories = parser.parse_args().stories or STORIES
    logging.getLogger("librdkafka").setLevel(logging.ERROR)  # retries while a broker starts
    with Lab() as lab:
        say("Starting a Kubernetes API server")
        control_plane = lab.kube()
        for story in stories:
            importlib.import_module(f"demos.{story}").tell(lab, control_plane.new_namespace(story))
    say("Done. The servers are stopped, and their data is removed")


try:
    main()
except KeyboardInterrupt:
    print("\nInterrupted. The servers are stopped, and their data is removed", file=sys.stderr)
    sys.exit(130)
