"""What training achieves on the workloads: accuracy, time, greedy landmarks and the cost of a small board."""

import argparse
import multiprocessing
import resource
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.command import CHECKOUT, publish, run_command, say, table
from benchmarks.datasets import Samples, load_samples
from benchmarks.workloads import WORKLOADS
from tensim.boards.fitting import train_for_board
from tensim.boards.flow.build import build
from tensim.boards.planning import estimate
from tensim.boards.table import find_board
from tensim.model.trained import Model
from tensim.model.training import train
from tensim.model.training.options import TrainingOptions
from tensim.timing.accelerator import time_core

RANDOM_DRAWS = 5
RTL_SAMPLES = 4  # the slowest models take three million cycles for each
QUICK = TrainingOptions(assess=False)  # the same model, without the figures about it


def accuracy(model: Model, test: Samples) -> float:
    return float(np.mean(model.predict(test.X) == test.y))


def described(model: Model) -> str:
    choices = model.metadata["training"]["choices"]
    ranks = ",".join(map(str, choices["ranks"]))
    return f"{choices['landmarks']} landmarks, ranks {ranks}, {choices['scale']}, {choices['similarity']}"


def with_mean(
    header: list[str],
    rows: dict[str, tuple[list[float], list[object]]],
    below: Sequence[Sequence[object]] = (),
) -> str:
    """A row for each workload: its accuracies, which are averaged below, then its other cells."""
    means: list[float] = np.array([figures for figures, _ in rows.values()]).mean(axis=0).tolist()
    blanks: list[object] = [""] * (len(header) - len(means))
    lines = {**rows, "mean": (means, blanks)}
    cells = [[name, *(f"{one:.3f}" for one in figures), *rest] for name, (figures, rest) in lines.items()]
    return table(["workload", *header], [*cells, *below])


def default_training(folder: Path) -> str:
    rows: dict[str, tuple[list[float], list[object]]] = {}
    for workload in WORKLOADS:
        say(f"training {workload.name}")
        training, test = workload.load(folder)
        start = time.perf_counter()
        model = train(training.X, training.y)
        seconds, found = time.perf_counter() - start, model.metadata["training"]
        fits = estimate(model.fixed.formats, model.fixed.size, find_board("ulx3s-85f")).fits
        figures = [accuracy(model, test), found["accuracy"], found["baseline"]["accuracy"]]
        rows[workload.name] = figures, [described(model), "yes" if fits else "no", f"{seconds:.0f}"]
    header = ["test", "cross-validated", "baseline, cross-validated", "chosen", "fits `ulx3s-85f`", "seconds"]
    return with_mean(header, rows)


def _greedy_against_random(training: Samples, test: Samples, options: TrainingOptions) -> list[float]:
    greedy = replace(options, landmarks=len(training.y) // 4)
    drawn = [replace(greedy, landmark_choice="random", seed=seed) for seed in range(RANDOM_DRAWS)]
    columns = [[options], [greedy], drawn, [replace(one, damping=1.0) for one in drawn]]
    every, chosen, random, damped = (
        float(np.mean([accuracy(train(training.X, training.y, one), test) for one in column]))
        for column in columns
    )
    return [every, chosen, random, chosen - random, damped]


def quarter_of_the_landmarks(folder: Path) -> str:
    """With every other setting selected; then, as means, with the workloads' own ranks and scaling."""
    rows: dict[str, tuple[list[float], list[object]]] = {}
    given: dict[str, list[list[float]]] = {"joint": [], "per-mode": []}
    for workload in WORKLOADS:
        say(f"choosing landmarks for {workload.name}")
        training, test = workload.load(folder)
        rows[workload.name] = _greedy_against_random(training, test, QUICK), []
        for similarity, figures in given.items():
            options = replace(workload.options(len(training.y)), similarity=similarity)
            figures.append(_greedy_against_random(training, test, options))
    means = [
        [f"mean, own ranks and scaling, {similarity}", *(f"{one:.3f}" for one in np.mean(figures, axis=0))]
        for similarity, figures in given.items()
    ]
    return with_mean(["all", "greedy", "random", "lead", "random, damped"], rows, means)


def board_cost(folder: Path) -> str:
    board = find_board("icebreaker")
    rows: dict[str, tuple[list[float], list[object]]] = {}
    for workload in WORKLOADS:
        say(f"fitting {workload.name} to {board.name}")
        training, test = workload.load(folder)
        model = train_for_board(training.X, training.y, board, QUICK)
        free, fitted = accuracy(train(training.X, training.y, QUICK), test), accuracy(model, test)
        built = build(model, board, CHECKOUT / "build/training" / workload.name, progress=say)
        core = time_core(model, test.X[:RTL_SAMPLES], board, built, say)
        cells: list[object] = [described(model), model.fixed.formats.basis_bits, f"{core.clock_mhz:.4g}"]
        cells += [f"{core.core_us / 1000:.1f}", f"on {core.simulated_samples} samples"]
        rows[workload.name] = [free, fitted, free - fitted], cells
    header = ["no board", board.name, "cost", "chosen", "basis bits", "routed MHz", "ms"]
    return with_mean([*header, "RTL equals reference"], rows)


def _train_all_gas(folder: Path) -> list[object]:
    gas = load_samples(folder, "gas_drift")
    start = time.perf_counter()
    model = train(gas.X, gas.y)
    seconds = time.perf_counter() - start
    usage, found = resource.getrusage(resource.RUSAGE_SELF), model.metadata["training"]
    mebibytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    figures = [f"{found['accuracy']:.3f}", f"{found['baseline']['accuracy']:.3f}", described(model)]
    return [f"{len(gas.y):,}", *figures, f"{seconds:.0f}", f"{mebibytes:,.0f}"]


def large_set(folder: Path) -> str:
    say("training on the whole gas set")
    # A process of its own, so that the peak memory is this training's alone.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        row = pool.submit(_train_all_gas, folder).result()
    return table(["samples", "cross-validated", "baseline", "chosen", "seconds", "peak MiB"], [row])


SECTIONS = {
    "default": default_training,
    "landmarks": quarter_of_the_landmarks,
    "board": board_cost,
    "large": large_set,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the workloads and gas_drift.npz")
    parser.add_argument("--only", choices=SECTIONS, action="append", help="measure just this table")
    arguments = parser.parse_args()
    for name in arguments.only or SECTIONS:
        publish(CHECKOUT / "docs/guides/training.md", {name: SECTIONS[name](arguments.folder)})


if __name__ == "__main__":
    run_command(main)
