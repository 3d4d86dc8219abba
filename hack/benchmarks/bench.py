"""What the benchmarks of one run share. A server starts when it is first asked for."""

import argparse
import shutil
from functools import cached_property

from benchmarks.cluster import Cluster
from benchmarks.shape import Shape
from labkit.kube import Kube
from labkit.lab import Lab

SMALL_TOPICS = 50


class Bench:
    def __init__(self, lab: Lab, options: argparse.Namespace) -> None:
        self.lab, self.options = lab, options

    @cached_property
    def kube(self) -> Kube:
        return self.lab.kube()

    @cached_property
    def small(self) -> Cluster:
        return Cluster(self.lab, self.kube, Shape(SMALL_TOPICS, self.options.seed))

    @cached_property
    def large(self) -> Cluster:
        return Cluster(self.lab, self.kube, Shape(self.options.topics, self.options.seed))

    def peer(self, name: str) -> str | None:
        """The path of a peer's program. If it has none, this says so."""
        wanted: str = getattr(self.options, name.lower())
        if not (path := shutil.which(wanted)):
            print(f"\nSkipped {name}: there is no program {wanted}.")
        return path
