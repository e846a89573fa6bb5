"""The report's line charts, each as an SVG image in a data URL."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, PercentFormatter, StrMethodFormatter

from tensim.model.algebra.landmarks import NEGLIGIBLE_VALUE
from tensim.report.hardware import BoardFit

BLUE, ORANGE, GREY, PALE = "#1f5fae", "#c4560c", "#5c6672", "#d9dee5"
LIMIT_TEXT: dict[str, Any] = {"color": ORANGE, "rotation": 90, "ha": "right", "va": "bottom", "fontsize": 8}
STYLE: dict[Any, Any] = {
    "font.size": 10,
    "svg.hashsalt": "tensim",  # the same chart gives the same bytes
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": PALE,
    "axes.labelcolor": GREY,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.titlesize": 10,
    "grid.color": "#eef1f4",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "legend.frameon": False,
}


@matplotlib.rc_context(STYLE)
def landmark_chart(found: Mapping[str, Any], boards: Sequence[BoardFit]) -> str:
    counts, accuracies = (
        [point[key] for point in found["landmark_curve"]] for key in ("landmarks", "accuracy")
    )
    figure = Figure(figsize=(5.4, 2.75), layout="constrained")
    axes = figure.subplots()
    axes.plot(counts, accuracies, "o-", color=BLUE, markersize=4, label="tensor similarity", clip_on=False)
    axes.axhline(found["baseline"]["accuracy"], color=GREY, linestyle=":", label=found["baseline"]["name"])
    limits: dict[int, str] = {}
    for board in boards:
        if 0 < board.most_landmarks <= 8 * counts[-1] and not board.is_capped:
            limits.setdefault(board.most_landmarks, board.name)
    for most, name in limits.items():
        axes.axvline(most, color=ORANGE, linewidth=1, linestyle="--")
        axes.annotate(f"{name} is full", (most, 0), (-2, 4), "data", "offset points", **LIMIT_TEXT)
    axes.set(xscale="log", xlabel="landmarks", ylim=(0, 1), xlim=(0.9, 1.15 * max(2, counts[-1], *limits)))
    axes.xaxis.set(
        major_locator=LogLocator(2),
        major_formatter=StrMethodFormatter("{x:.0f}"),
        minor_locator=NullLocator(),
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper left", ncols=2)
    return _data_url(figure)


@matplotlib.rc_context(STYLE)
def spectrum_chart(spectra: Sequence[Mapping[str, list[float]]], ranks: Sequence[int]) -> str:
    figure = Figure(figsize=(11.2, 2.4), layout="constrained")
    panels = figure.subplots(1, len(ranks), sharey=True, squeeze=False)[0]
    for mode, (axes, spectrum, rank) in enumerate(zip(panels, spectra, ranks, strict=True), 1):
        low, median, high = (np.maximum(spectrum[key], NEGLIGIBLE_VALUE) for key in ("low", "median", "high"))
        places, kept = np.arange(1, len(median) + 1), min(rank, len(median))
        axes.fill_between(places, low, high, color=PALE, alpha=0.7, linewidth=0)
        axes.plot(places, median, "o-", color=GREY, markersize=3, linewidth=1, markerfacecolor="white")
        axes.plot(places[:kept], median[:kept], "o-", color=BLUE, markersize=4)
        axes.axvline(kept + 0.5, color=ORANGE, linewidth=1, linestyle="--")
        axes.set(
            yscale="log", xlim=(0.5, len(median) + 0.8), title=f"Mode {mode}: {kept} of {len(median)} kept"
        )
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.yaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_locator=NullLocator())
    panels[0].set_ylabel("share of the largest")
    return _data_url(figure)


def _data_url(figure: Figure) -> str:
    content = io.BytesIO()
    figure.savefig(content, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(content.getvalue()).decode()}"
