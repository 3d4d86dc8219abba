"""Printing the results as Markdown."""

import statistics
from collections.abc import Sequence


def spread(seconds: Sequence[float]) -> str:
    """The median, with the least and the greatest."""
    low, middle, high = (1000 * f(seconds) for f in (min, statistics.median, max))
    return f"{middle:,.1f} ms ({low:,.0f} to {high:,.0f})"


def ratio(numerator: Sequence[float], denominator: Sequence[float]) -> str:
    return f"{statistics.median(numerator) / statistics.median(denominator):.2f}x"


def heading(*columns: str) -> None:
    print()
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
