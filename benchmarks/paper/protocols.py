"""The paper's binary problems: which samples train and which test, in every run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.datasets import Samples, load_samples
from tensim.model.arrays import FloatArray, IntArray
from tensim.model.stages.scale import Scaling

RUNS = 10
FOLDS = 5
SYNTHETIC_SIZES = (10, 20, 50, 100, 200)
SYNTHETIC_TEST = 100


@dataclass(frozen=True, eq=False)
class Problem:
    """One run of one experiment. `train` and `test` are rows of a pool."""

    experiment: tuple[int, ...]  # the pair of classes, or the size of the synthetic training set
    train: IntArray
    test: IntArray
    folds: IntArray  # for each training row, the fold that holds it out in model selection


@dataclass(frozen=True, eq=False, repr=False)  # the cache would print every problem into its notes
class Pool:
    """Scaled samples whose kernels are computed once and shared by all the problems."""

    X: FloatArray
    y: IntArray
    problems: list[Problem]


@dataclass(frozen=True)
class Protocol:
    title: str
    pools: Callable[[Path], Iterator[Pool]]
    subspaces: tuple[int | None, ...] = (None,)  # dimensions open to the tensor kernel; None is the rank
    cp_tolerance: float = 1e-4


Split = tuple[IntArray, IntArray, IntArray]  # one class's training rows, test rows and folds
Draw = Callable[[Samples, IntArray, np.random.Generator], Split]


def draw_samples(train: int, test: int) -> Draw:
    def draw(data: Samples, rows: IntArray, random: np.random.Generator) -> Split:
        chosen = random.choice(rows, train + test, replace=False)
        return chosen[:train], chosen[train:], np.arange(train) % FOLDS

    return draw


def draw_objects(data: Samples, rows: IntArray, random: np.random.Generator) -> Split:
    """Three objects train and a fourth tests; selection too holds out whole objects."""
    assert data.groups is not None
    groups = data.groups[rows]
    *views, test = (rows[groups == group] for group in random.choice(np.unique(groups), 4, replace=False))
    return np.concatenate(views), test, np.repeat(np.arange(3), [len(view) for view in views])


def draw_gallery(data: Samples, rows: IntArray, random: np.random.Generator) -> Split:
    """One recording condition trains and the other tests, as the paper does with illuminations."""
    assert data.groups is not None
    gallery = rows[data.groups[rows] == 0]
    return gallery, rows[data.groups[rows] == 1], np.arange(len(gallery)) % FOLDS


def pairwise(data: Samples, draw: Draw, runs: int = RUNS) -> list[Problem]:
    random = np.random.default_rng(0)
    problems = []
    for pair in combinations(np.unique(data.y).tolist(), 2):
        for _ in range(runs):
            splits = [draw(data, np.flatnonzero(data.y == label), random) for label in pair]
            problems.append(Problem(pair, *(np.concatenate(part) for part in zip(*splits, strict=True))))
    return problems


def _images(name: str, draw: Draw, folder: Path) -> Iterator[Pool]:
    data = load_samples(folder, name)
    yield Pool(data.X / 255, data.y, pairwise(data, draw))


def _gait(subjects: int, draw: Draw, runs: int, folder: Path) -> Iterator[Pool]:
    data = load_samples(folder, "usf_gait")
    most_recorded = np.argsort(-np.bincount(data.y), kind="stable")[:subjects]
    data = data.take(np.flatnonzero(np.isin(data.y, most_recorded)))
    yield Pool(data.X.astype(np.float64), data.y, pairwise(data, draw, runs))


def _gas(scaling: str, folder: Path) -> Iterator[Pool]:
    """A pool for each problem, because a scaling may see that problem's training samples only."""
    data = load_samples(folder, "gas_drift")
    for problem in pairwise(data, draw_samples(25, 100)):
        rows = np.concatenate([problem.train, problem.test])
        train, test = np.split(np.arange(len(rows)), [len(problem.train)])
        X = Scaling.fit(scaling, data.X[problem.train]).apply(data.X[rows])
        yield Pool(X, data.y[rows], [Problem(problem.experiment, train, test, problem.folds)])


def sparsity_patterns(count: int, noise_variance: float, random: np.random.Generator) -> Samples:
    """Equation 38 with I = 6; the classes alternate."""
    y = np.arange(count) % 2
    X = random.normal(0, noise_variance**0.5, (count, 6, 6, 6))
    diagonal = 3 * y[:, None] + np.arange(3)
    X[np.arange(count)[:, None], diagonal, diagonal, diagonal] += random.normal(
        0, (1 - noise_variance) ** 0.5, (count, 3)
    )
    return Samples(X, y)


def _synthetic(noise_variance: float, folder: Path) -> Iterator[Pool]:
    """Each run draws afresh; within a run the smaller training sets are the start of the largest."""
    largest = max(SYNTHETIC_SIZES)
    test = largest + np.arange(SYNTHETIC_TEST)
    for run in range(RUNS):
        data = sparsity_patterns(largest + SYNTHETIC_TEST, noise_variance, np.random.default_rng(run))
        problems = [Problem((n,), np.arange(n), test, np.arange(n) // 2 % FOLDS) for n in SYNTHETIC_SIZES]
        yield Pool(data.X, data.y, problems)


SYNTHETIC = {
    "synthetic-deviation": Protocol("deviation 0.05", partial(_synthetic, 0.05**2), cp_tolerance=1e-3),
    "synthetic-variance": Protocol("variance 0.05", partial(_synthetic, 0.05), cp_tolerance=1e-3),
}
PAIRWISE = {
    "eth80": Protocol("ETH-80", partial(_images, "eth80_56", draw_objects)),
    # At full rank the tensor kernel is constant on square matrices.
    "yale": Protocol("Yale", partial(_images, "yale_64", draw_samples(9, 2)), subspaces=(4, 8, 16)),
    "flowers": Protocol("Flowers", partial(_images, "flowers17_75", draw_samples(20, 10)), cp_tolerance=1e-3),
    "gait-random": Protocol("Gait, random", partial(_gait, 6, draw_samples(15, 5), RUNS)),
    "gait-gallery": Protocol("Gait, gallery", partial(_gait, 9, draw_gallery, 1)),
    "gas": Protocol("Gas, unscaled", partial(_gas, "none")),
    "gas-scaled": Protocol("Gas, scaled", partial(_gas, "maxabs")),
}
