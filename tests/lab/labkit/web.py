"""Probes and metrics of a program on loopback."""

import contextlib
import http.client
from collections import defaultdict


def get(port: int, path: str, timeout: float = 10) -> str:
    """Any status but 200 is an OSError, as a refused connection is."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        if response.status != 200:
            raise OSError(f"{path} answered {response.status}")
        return response.read().decode()


def sums(metrics: str, name: str, label: str) -> dict[str, float]:
    """One metric of a Prometheus page, summed for each value of one label."""
    totals: dict[str, float] = defaultdict(float)
    for line in metrics.splitlines():
        if line.startswith(name + "{"):
            value = line.replace("{", ",", 1).partition(f',{label}="')[2].partition('"')[0]
            totals[value] += float(line.rpartition(" ")[2])
    return dict(totals)
