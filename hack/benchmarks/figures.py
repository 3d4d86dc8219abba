"""Measuring, and printing the results as Markdown."""

import statistics
from collections.abc import Sequence
from pathlib import Path


def spread(seconds: Sequence[float]) -> str:
    """The median, with the least and the greatest."""
    low, middle, high = (1000 * f(seconds) for f in (min, statistics.median, max))
    return f"{middle:,.1f} ms ({low:,.0f} to {high:,.0f})"


def ratio(numerator: Sequence[float], denominator: Sequence[float]) -> str:
    return f"{statistics.median(numerator) / statistics.median(denominator):.2f}x"


def peak_rss_mb(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def heading(*columns: str) -> None:
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
