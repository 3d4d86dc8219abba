"""Draws time, CPU and memory side by side."""

import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

# The figure, its unit, and the factor to that unit.
PANELS = [("time", "ms", 1000), ("CPU", "ms", 1000), ("peak RSS", "MB", 1)]
OURS, THEIRS = "#1f6feb", "#a8b1bb"


def draw(path: Path, title: str, results: Mapping[str, Mapping[str, Sequence[float]]]) -> None:
    """The first of `results` is the product. A bar is a median."""
    figure = Figure(figsize=(9, 2.6), layout="constrained")
    figure.suptitle(title, fontsize=11)
    colours = [OURS] + [THEIRS] * (len(results) - 1)
    panels = figure.subplots(1, len(PANELS), sharey=True)
    for axes, (key, unit, factor) in zip(panels, PANELS, strict=True):
        values = [factor * statistics.median(figures[key]) for figures in results.values()]
        axes.bar_label(axes.barh(list(results), values, color=colours), fmt="{:,.0f}", padding=3)
        axes.set_title(f"{key} ({unit})", fontsize=10, loc="left")
        axes.set(xticks=[], xlim=(0, 1.3 * max(values)))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
        axes.tick_params(left=False)
    panels[0].invert_yaxis()
    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "plot"}):
        figure.savefig(path, metadata={"Date": None})
