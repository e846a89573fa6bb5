"""The core beside a CPU that runs the same models, as a table and a chart."""

import io
import os
import subprocess
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from benchmarks.command import machine, say, table
from benchmarks.latency.subjects import Subject
from tensim.boards.planning import estimate
from tensim.boards.table import BOARDS
from tensim.model.compiler import find_compiler
from tensim.model.files import write_atomically
from tensim.timing.compare import microseconds
from tensim.timing.cpu import BASELINES, SLOWING_VARIABLES, CpuTimes, time_cpu

BOARD = "ulx3s-85f"
PACED_SECONDS = 4.0
TUNED = {"c": "#009e73", "numpy": "#0072b2"}  # with their colours


def comparison(subjects: Sequence[Subject], chart: Path) -> str:
    compiler = subprocess.check_output([*find_compiler(), "--version"], text=True).splitlines()[0]
    # OpenBLAS reads these when it is loaded, so the timing needs a new process.
    for name in SLOWING_VARIABLES:
        os.environ.pop(name, None)
    say("Timing the CPU")
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        times = [fresh.submit(time_cpu, s.model, s.X, paced_seconds=PACED_SECONDS).result() for s in subjects]
    names = [subject.name for subject in subjects]
    cores = [estimate(subject.model.fixed, BOARDS[BOARD]).core_us for subject in subjects]
    draw(names, cores, times, chart)
    return f"{times_table(names, cores, times)}\n\nMeasured on {machine()}; {compiler}."


def _figures(cpu: CpuTimes, name: str) -> list[float]:
    return [cpu.microseconds[name] or np.nan, cpu.paced[name].median, cpu.paced[name].p99]


def times_table(names: Sequence[str], cores: Sequence[float], times: Sequence[CpuTimes]) -> str:
    def cell(cpu_us: float, core_us: float) -> str:
        return f"**{microseconds(cpu_us)}**" if cpu_us < core_us else microseconds(cpu_us)

    rows = [
        [name, microseconds(core), *(cell(figure, core) for each in TUNED for figure in _figures(cpu, each))]
        for name, core, cpu in zip(names, cores, times, strict=True)
    ]
    header = [
        title for each in TUNED for title in (f"{BASELINES[each]}: quickest", "paced median", "paced 99%")
    ]
    return table(["Data", f"Core on `{BOARD}`", *header], rows)


def draw(names: Sequence[str], cores: Sequence[float], times: Sequence[CpuTimes], path: Path) -> None:
    """Dots rather than bars, whose lengths would mean nothing on a logarithmic axis."""
    figure = Figure((8, 1.5 + 0.55 * len(names)), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(names))
    axes.plot(cores, places, "D", color="#d55e00", markersize=8, label=f"core on {BOARD} (simulated)")
    for shift, (name, colour) in zip((-0.22, 0.22), TUNED.items(), strict=True):
        quickest, median, p99 = np.array([_figures(cpu, name) for cpu in times]).T
        label = f"{BASELINES[name]}: paced median, from the quickest call to the 99th percentile"
        axes.hlines(places + shift, quickest, p99, colour)
        axes.plot(median, places + shift, "o", color=colour, label=label)
    axes.set(xscale="log", xlabel="microseconds a sample (less is better)", ylim=(len(names) - 0.5, -0.5))
    axes.set_yticks(places, names)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    axes.grid(axis="x", color="#e4e4e4")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", frameon=False)
    picture = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tensim"}):  # small, and repeatable
        figure.savefig(picture, format="svg", metadata={"Date": None})
    write_atomically(path, picture.getvalue())
