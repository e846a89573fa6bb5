"""The workloads' results as Markdown tables and a chart."""

import io
import platform
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from benchmarks.command import table
from benchmarks.workloads import Workload
from tensim.model.checks import shape_text
from tensim.model.compiler import find_compiler
from tensim.model.files import write_atomically
from tensim.model.fixed.formats import Formats, Size
from tensim.timing.accelerator import CoreTimes
from tensim.timing.compare import microseconds
from tensim.timing.cpu import BASELINES, CpuTimes

HEADLINE_BOARD = "ulx3s-85f"
LEAST_CLOCK_MHZ = {HEADLINE_BOARD: 100}  # part of the target
LABEL_SHARE = 0.01  # that may differ from float, or one label in a small test set


@dataclass(frozen=True)
class Agreement:
    samples: int
    accuracy: float
    labels_differ: int
    saturated: int
    k_error: float  # the worst, over unsaturated samples


@dataclass(frozen=True)
class Measured:
    workload: Workload
    formats: Formats
    size: Size
    agreement: Agreement
    boards: dict[str, CoreTimes | str]  # or why there is no bitstream
    cpu: CpuTimes

    @property
    def keeps_bounds(self) -> bool:
        found = self.agreement
        return (
            found.labels_differ <= max(1, LABEL_SHARE * found.samples)
            and found.k_error <= self.workload.k_bound
        )


def sections(results: Sequence[Measured], command: str) -> dict[str, str]:
    return {
        "comparison": f"{_comparison(results)}\n\n{_conditions(results, command)}",
        "boards": _boards(results),
        "agreement": _agreement(results),
    }


def _headline_us(result: Measured) -> float | None:
    core = result.boards.get(HEADLINE_BOARD)
    return core.core_us if isinstance(core, CoreTimes) else None


def _comparison(results: Sequence[Measured]) -> str:
    def cell(cpu_us: float | None, core_us: float | None) -> str:
        if cpu_us is None or core_us is None:
            return microseconds(cpu_us) if cpu_us else "-"
        text = f"{microseconds(cpu_us)} ({cpu_us / core_us:,.2f}x)"
        return f"**{text}**" if cpu_us < core_us else text

    rows = []
    for result in results:
        core_us = _headline_us(result)
        cpu = (cell(result.cpu.microseconds[name], core_us) for name in BASELINES)
        rows.append([result.workload.name, cell(core_us, None), *cpu])
    return table(
        ["Workload", f"Core on `{HEADLINE_BOARD}`", *(f"CPU, {name}" for name in BASELINES.values())], rows
    )


def _boards(results: Sequence[Measured]) -> str:
    header = [
        "Workload",
        "Board",
        "Cycles",
        "Clock",
        "Core latency",
        "Target",
        "After input",
        "Samples a second",
    ]
    header += ["Multipliers, use", "UART", "RTL equals reference"]
    rows = []
    for result in results:
        for board, core in result.boards.items():
            target = result.workload.targets_us[board]
            cells = (
                _board_cells(core, target) if isinstance(core, CoreTimes) else [f"**No bitstream:** {core}"]
            )
            rows.append([result.workload.name, f"`{board}`", *cells, *[""] * (len(header) - 2 - len(cells))])
    return table(header, rows)


def _board_cells(core: CoreTimes, target_us: float) -> list[str]:
    if core.core_us > target_us:
        outcome = f"**missed by {core.core_us / target_us - 1:.1%}**"
    elif core.clock_mhz < LEAST_CLOCK_MHZ.get(core.board, 0):
        outcome = "**clock too low**"
    else:
        outcome = "met" if core.routed and core.simulated_samples else "met on paper"
    return [
        f"{core.cycles:,}",
        f"{core.clock_mhz:.4g} MHz, {'routed' if core.routed else '**planned**'}",
        microseconds(core.core_us),
        f"{target_us:,g} us, {outcome}",
        microseconds(core.after_input_us),
        f"{core.samples_per_second:,.0f}",
        f"{core.multipliers}, {core.multiplier_use:.0%}",
        f"{core.link_us / 1000:.1f} ms",
        f"on {core.simulated_samples} samples" if core.simulated_samples else "**not simulated**",
    ]


def _agreement(results: Sequence[Measured]) -> str:
    header = ["Workload", "Shape", "Ranks", "Scaling", "Landmarks", "Classes", "Forms", "Float accuracy"]
    header += ["Labels unlike float", "Saturated", "Worst K error (bound)"]
    rows = []
    for result in results:
        workload, found = result.workload, result.agreement
        model = [shape_text(result.formats.shape), ", ".join(map(str, workload.ranks)), workload.scale]
        model += [str(result.size.landmarks), str(result.size.classes)]
        model += [", ".join(form.value for form in result.formats.forms)]
        checks = [f"{found.accuracy:.3f}", f"{found.labels_differ} of {found.samples}", found.saturated]
        name = workload.name if result.keeps_bounds else f"{workload.name}, **out of bounds**"
        rows.append([name, *model, *checks, f"{found.k_error:.4f} ({workload.k_bound})"])
    return table(header, rows)


def _conditions(results: Sequence[Measured], command: str) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    machine = [named[1] if named else platform.processor(), platform.system(), f"NumPy {np.__version__}"]
    if any(result.cpu.microseconds["c"] for result in results):
        machine.append(subprocess.check_output([*find_compiler(), "--version"], text=True).splitlines()[0])
    notes = dict.fromkeys(note for result in results for note in result.cpu.notes)
    return " ".join([f"Measured by `{command}` on {'; '.join(machine)}.", *notes])


def draw_chart(results: Sequence[Measured], path: Path) -> None:
    """Dots rather than bars, whose lengths would mean nothing on a logarithmic axis."""
    series = {f"core on {HEADLINE_BOARD} (simulated)": [_headline_us(result) for result in results]}
    for name, title in BASELINES.items():
        series[f"{title} (measured)"] = [result.cpu.microseconds[name] for result in results]
    figure = Figure((8, 1.4 + 0.45 * len(results)), layout="constrained")
    axes = figure.subplots()
    names = [result.workload.name for result in results]
    styles = zip("Dos^", ("#d55e00", "#888888", "#0072b2", "#009e73"), strict=True)
    for (label, values), (marker, colour) in zip(series.items(), styles, strict=True):
        axes.plot(np.array(values, float), names, marker, color=colour, markersize=8, alpha=0.85, label=label)
    axes.set(xscale="log", xlabel="microseconds a sample (less is better)", ylim=(len(names) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    axes.grid(color="#e4e4e4")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    picture = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tensim"}):  # small, and repeatable
        figure.savefig(picture, format="svg", metadata={"Date": None})
    write_atomically(path, picture.getvalue())
