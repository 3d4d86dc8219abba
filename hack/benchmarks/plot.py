"""Draws time, CPU and memory side by side."""

import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

# The figure, its unit, and the factor to that unit.
PANELS = [
    ("time", "ms", 1000),
    ("CPU", "ms", 1000),
    ("broker's CPU", "ms", 1000),
    ("peak RSS", "MB", 1),
]
OURS, THEIRS = "#1f6feb", "#8b949e"


def draw(path: Path, title: str, results: Mapping[str, Mapping[str, Sequence[float]]]) -> None:
    """The first of `results` is the product."""
    figure = Figure(figsize=(10, 2.8), layout="constrained")
    figure.suptitle(title, fontsize=11)
    colours = [OURS] + [THEIRS] * (len(results) - 1)
    panels = figure.subplots(1, len(PANELS), sharey=True)
    for axes, (key, unit, factor) in zip(panels, PANELS, strict=True):
        values = [factor * statistics.median(figures[key]) for figures in results.values()]
        axes.scatter(values, list(results), color=colours, s=60, zorder=2)
        for name, value in zip(results, values, strict=True):
            axes.annotate(f"{value:,.0f}", (value, name), (7, -3.5), textcoords="offset points")
        axes.set_title(f"{key} ({unit})", fontsize=10, loc="left")
        axes.set(xscale="log", xlim=(min(values) / 2, max(values) * 8))
        axes.margins(y=0.12)
        axes.grid(axis="y", color="#eceff2")
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(which="both", left=False, labelbottom=False)
    figure.supxlabel("Medians on logarithmic scales; less is better", fontsize=9)
    panels[0].invert_yaxis()
    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "plot"}):
        figure.savefig(path, metadata={"Date": None})
