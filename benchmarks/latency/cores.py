"""Tables of the core's latency on the standard gateware."""

from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np

from benchmarks import cortex_m4
from benchmarks.command import say, table
from benchmarks.latency.subjects import BUDGETS_US, Subject
from benchmarks.models import described
from benchmarks.workloads import WORKLOADS
from tensim.boards.planning import Estimate, estimate
from tensim.boards.table import BOARDS
from tensim.model.checks import shape_text
from tensim.model.errors import CheckFailed
from tensim.sim.verify import verify
from tensim.timing.compare import microseconds

RTL_SAMPLES = 20
M4_SAMPLES = 8
LABEL_SHARE = 0.01  # that may differ from float, or one label in a small test set


def verified(subject: Subject, board: str) -> Estimate:
    """Raises CheckFailed unless the standard gateware gives the reference's results in the counted cycles."""
    say(f"{subject.name}: simulating on {board}")
    fixed = subject.model.fixed
    planned = estimate(fixed, BOARDS[board])
    counted = planned.require().cycles
    if planned.tailored:
        raise CheckFailed(f"{subject.name} does not fit the standard gateware of {board}.")
    found = verify(fixed, fixed.encode(subject.X[:RTL_SAMPLES])[0], planned.geometry)
    found.require()
    if found.cycles != counted:
        raise CheckFailed(f"{subject.name} took {found.cycles:,} cycles, and `estimate` says {counted:,}.")
    return planned


def _described(subject: Subject) -> list[str]:
    model = subject.model
    return [subject.name, described(model), f"{model.fixed.products:,}", f"{subject.accuracy:.3f}"]


_DESCRIPTION = ["Data", "Model", "Products", "Test accuracy"]


def _with_mean(header: list[str], rows: list[list[str]], subjects: Sequence[Subject]) -> str:
    mean = ["mean", "", "", f"{fmean(subject.accuracy for subject in subjects):.3f}"]
    return table(_DESCRIPTION + header, [*rows, mean + [""] * len(header)])


def on_every_board(subjects: Sequence[Subject]) -> str:
    def latency(subject: Subject, board: str) -> str:
        planned = estimate(subject.model.fixed, BOARDS[board])
        if not planned.fits:
            return "does not fit"
        return microseconds(planned.core_us) + " (tailored)" * planned.tailored

    rows = [[*_described(subject), *(latency(subject, board) for board in BOARDS)] for subject in subjects]
    return _with_mean([f"`{board}`" for board in BOARDS], rows, subjects)


def within_budgets(subjects_for: Callable[[str], Sequence[Subject]]) -> str:
    tables = []
    for board, budgets in BUDGETS_US.items():
        subjects, small, rows = subjects_for(board), BOARDS[board].family == "ice40", []
        for subject, budget in zip(subjects, budgets, strict=True):
            planned, fixed = verified(subject, board), subject.model.fixed
            program = planned.require()
            row = [f"{budget:,}", f"{program.cycles:,}", microseconds(planned.core_us)]
            row.append(microseconds(program.cycles_after_input / planned.clock_mhz))
            if small:
                ran = cortex_m4.checked(fixed, fixed.encode(subject.X[:M4_SAMPLES])[0])
                row.append(f"{ran.instructions:,.0f}")
            rows.append(_described(subject) + row)
        header = ["`--latency-us`", "Cycles", "Core latency", "After input"]
        tables.append(
            f"On `{board}`:\n\n{_with_mean(header + ['Cortex-M4 instructions'] * small, rows, subjects)}"
        )
    return "\n\n".join(tables)


def streams(subjects_for: Callable[[str], Sequence[Subject]]) -> str:
    rows = []
    for board in BUDGETS_US:
        for subject in subjects_for(board):
            fixed, planned = subject.model.fixed, verified(subject, board)
            between_us = planned.require().hop_cycles / planned.clock_mhz
            frames = fixed.stream.hop if fixed.stream else fixed.shape[0]
            pace = f"{1e6 * frames / between_us / subject.rate:,.0f}x" if subject.rate else ""
            rows.append([f"`{board}`", *_described(subject), microseconds(between_us), pace])
    return table(["Board", *_DESCRIPTION, "Between results", "Times the sensor's rate"], rows)


def check_agreement(subject: Subject, k_bound: float) -> list[str]:
    """The integer reference against floating point, within its bounds."""
    model = subject.model
    differ = int(np.sum(model.predict(subject.X) != model.predict(subject.X, "float")))
    error = model.similarity_errors(subject.X)[~model.run(subject.X).saturated].max(initial=0)
    if differ > max(1, LABEL_SHARE * len(subject.y)) or error > k_bound:
        raise CheckFailed(f"{subject.name}'s integers change {differ} labels, and K by up to {error:.4f}.")
    return [f"{differ} of {len(subject.y)}", f"{error:.4f}"]


def paper_models(subjects: Sequence[Subject]) -> str:
    rows = []
    for subject, workload in zip(subjects, WORKLOADS, strict=True):
        settings = [shape_text(subject.model.shape), ", ".join(map(str, workload.ranks)), workload.scale]
        row = _described(subject) + settings + check_agreement(subject, workload.k_bound)
        for board in BUDGETS_US:
            planned = estimate(subject.model.fixed, BOARDS[board])
            standard = planned.fits and not planned.tailored
            row.append(microseconds(verified(subject, board).core_us) if standard else "does not fit")
        rows.append(row)
    header = ["Shape", "Ranks", "Scaling", "Labels unlike float", "Worst K error"]
    return table([*_DESCRIPTION, *header, *(f"`{board}`" for board in BUDGETS_US)], rows)
