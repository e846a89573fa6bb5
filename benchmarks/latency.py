"""Train, check, build and time the workloads, and write the performance page's tables and chart."""

import argparse
import json
import os
import shlex
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.command import CHECKOUT, publish, run_command, say
from benchmarks.latency_page import Agreement, Measured, draw_chart, sections
from benchmarks.workloads import WORKLOADS, Workload
from tensim.boards.flow.build import build, cached_build
from tensim.boards.planning import estimate
from tensim.boards.table import Board, find_board
from tensim.model.arrays import AnyArray
from tensim.model.errors import CheckFailed, InputError
from tensim.model.file import load, save
from tensim.model.files import write_atomically
from tensim.model.trained import Model
from tensim.model.training import train
from tensim.timing.accelerator import CoreTimes, time_core
from tensim.timing.cpu import SLOWING_VARIABLES, time_cpu

RTL_SAMPLES = 20


def agreement(model: Model, X: AnyArray, y: AnyArray) -> Agreement:
    """The integer reference against floating point."""
    outcome, floating = model.run(X), model.predict(X, "float")
    return Agreement(
        samples=len(X),
        accuracy=float(np.mean(floating == y)),
        labels_differ=int(np.sum(model.classes[outcome.labels] != floating)),
        saturated=int(outcome.saturated.sum()),
        k_error=float(model.similarity_errors(X)[~outcome.saturated].max(initial=0)),
    )


def on_board(model: Model, X: AnyArray, board: Board, folder: Path | None) -> CoreTimes | str:
    """Builds into `folder` if there is one. A model that does not fit is a result; a wrong score is not."""
    try:
        plan = estimate(model.fixed, board).require().geometry
        built = cached_build(plan, board)
        if folder and not built:
            built = build(board, folder, plan, progress=say)
    except CheckFailed as error:
        return str(error)
    return time_core(model, X[:RTL_SAMPLES], board, built, say)


def measure_hardware(workload: Workload, data: Path, folder: Path, may_build: bool) -> None:
    """Bitstreams and compiled simulations are cached by content, so a repeat is quick and never stale."""
    training, test = workload.load(data)
    say(f"{workload.name}: training")
    model = train(training.X, training.y, workload.options(len(training.y)))
    boards = {}
    for name in workload.targets_us:
        say(f"{workload.name}: {name}")
        found = on_board(model, test.X, find_board(name), folder / name if may_build else None)
        boards[name] = found if isinstance(found, str) else asdict(found)
    record = {"agreement": asdict(agreement(model, test.X, test.y)), "boards": boards}
    save(model, folder / "model.tsim")
    write_atomically(folder / "hardware.json", json.dumps(record, indent=2))


def add_cpu_times(workload: Workload, data: Path, folder: Path) -> Measured:
    if not (folder / "hardware.json").is_file():
        raise InputError(f"{folder} holds no results yet. Run without --cpu-only first.")
    record = json.loads((folder / "hardware.json").read_bytes())
    model = load(folder / "model.tsim")
    say(f"{workload.name}: timing the CPU")
    return Measured(
        workload,
        model.fixed.formats,
        model.fixed.size,
        Agreement(**record["agreement"]),
        {
            name: found if isinstance(found, str) else CoreTimes(**found)
            for name, found in record["boards"].items()
        },
        time_cpu(model, workload.load(data)[1].X),
    )


def main(workloads: Sequence[Workload] = WORKLOADS, docs: Path = CHECKOUT / "docs/results") -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.latency", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that benchmarks.prepare wrote")
    parser.add_argument(
        "--work", type=Path, default=CHECKOUT / "build/latency", help="for models and results"
    )
    parser.add_argument(
        "--no-build", action="store_true", help="where no bitstream is cached, plan the clock"
    )
    parser.add_argument("--cpu-only", action="store_true", help="keep the last run's hardware results")
    arguments = parser.parse_args()
    for workload in workloads:
        workload.load(arguments.data)  # a missing file is reported now, not after the builds
    for workload in () if arguments.cpu_only else workloads:
        measure_hardware(workload, arguments.data, arguments.work / workload.name, not arguments.no_build)

    # OpenBLAS reads these when it is loaded, so the timing needs a new process.
    for name in SLOWING_VARIABLES:
        os.environ.pop(name, None)
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        results = [
            fresh.submit(add_cpu_times, w, arguments.data, arguments.work / w.name).result()
            for w in workloads
        ]

    draw_chart(results, docs / "latency.svg")
    options = [word for word in sys.argv if word == "--no-build"]
    publish(docs / "performance.md", sections(results, shlex.join([*parser.prog.split(), "DATA", *options])))
    if failed := [result.workload.name for result in results if not result.keeps_bounds]:
        raise CheckFailed(f"the integer reference is outside its bounds on {', '.join(failed)}.")


if __name__ == "__main__":
    run_command(main)
