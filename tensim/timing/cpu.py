"""The CPU's time for one sample: each baseline is checked against the float reference, then timed."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from tensim.model.algebra.landmarks import Landmarks
from tensim.model.arrays import AnyArray
from tensim.model.errors import CheckFailed, ToolMissing
from tensim.model.fixed.formats import Form, Scaler, products
from tensim.model.progress import Progress, silent
from tensim.model.stages.scale import Scaling
from tensim.model.trained import Model
from tensim.timing.baseline import Baseline, Forms, Task
from tensim.timing.literal import literal_baseline
from tensim.timing.tuned_c import c_baseline
from tensim.timing.tuned_numpy import numpy_baseline

BASELINES = {"literal": "literal NumPy", "numpy": "tuned NumPy", "c": "vectorised C"}
SLOWING_VARIABLES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")

SAMPLES = 16
K_TOLERANCE = 0.02
LITERAL_TOLERANCE = 1e-6
LARGEST_LITERAL_BASES = 1 << 27  # entries: 1 GiB


@dataclass(frozen=True)
class CpuTimes:
    microseconds: dict[str, float | None]  # for each of BASELINES; a note explains each None
    notes: tuple[str, ...]


def time_cpu(model: Model, X: AnyArray, progress: Progress = silent) -> CpuTimes:
    """One sample at a time, warm, on one thread."""
    X = X[:: -(-len(X) // SAMPLES)]
    task, tolerance = _task(model, X), _tolerance(model, X)
    forms = _forms_by_cost(task)
    seconds: dict[str, float] = {}
    notes = [f"{name} is set, which can slow NumPy." for name in SLOWING_VARIABLES if name in os.environ]

    def measure(name: str, task: Task, variants: Iterable[Baseline], tolerance: float) -> None:
        progress(f"Checking and timing {BASELINES[name]}")
        seconds[name] = first_correct(BASELINES[name], task, variants, tolerance).measure()

    with threadpool_limits(1), TemporaryDirectory() as scratch:
        if len(task.landmarks) * sum(side**2 for side in X.shape[1:]) > LARGEST_LITERAL_BASES:
            notes.append("Literal NumPy was not timed: its full bases would take over 1 GiB.")
        else:
            few = replace(task, samples=task.samples[:2])
            measure("literal", few, [literal_baseline(few)], LITERAL_TOLERANCE)
        measure("numpy", task, map(partial(numpy_baseline, task), forms), tolerance)
        try:
            measure("c", task, (c_baseline(task, each, Path(scratch)) for each in forms), tolerance)
        except ToolMissing as error:
            notes.append(f"C was not timed: {error}")
    return CpuTimes(
        {name: 1e6 * seconds[name] if name in seconds else None for name in BASELINES}, tuple(notes)
    )


def first_correct(name: str, task: Task, variants: Iterable[Baseline], tolerance: float) -> Baseline:
    """The first whose K is within `tolerance` of the reference's, and whose scores follow from its K."""
    predictor = task.predictor
    expected = predictor.similarities(task.samples)
    rounding = 1e-5 * (np.abs(predictor.head.weights).sum(axis=0) + np.abs(predictor.head.bias)).max()
    for variant in variants:
        k_error = np.abs(variant.similarities - expected).max()
        score_error = np.abs(
            variant.similarities @ predictor.head.weights + predictor.head.bias - variant.scores
        ).max()
        if k_error <= tolerance and score_error <= rounding:
            return variant
    raise CheckFailed(
        f"{name} differs from the float reference (by {k_error:.2g} in K and {score_error:.2g} in a score), "
        "so it was not timed. Check that the samples are of the kind that the model was trained on."
    )


def _task(model: Model, X: AnyArray) -> Task:
    """The CPU starts where the accelerator does: from raw counts, or from reals that the host has scaled."""
    predictor, fixed = model.predictor, model.fixed
    if fixed.formats.scaler is not Scaler.HOST:
        return Task(predictor, fixed.encode(X)[0].astype(fixed.formats.port.value))
    landmarks = Task(predictor, X).landmarks
    unit = max(values.max() for values in landmarks.values)  # keeps squares within float32's range
    in_units = Landmarks(landmarks.bases, tuple(values / unit for values in landmarks.values))
    samples = (predictor.scaling.apply(X) / unit).astype(np.float32)
    return Task(replace(predictor, scaling=Scaling.fit("none", samples), landmarks=in_units), samples)


def _tolerance(model: Model, X: AnyArray) -> float:
    """The CPU is never held to a tighter bound than the accelerator meets."""
    return float(model.similarity_errors(X)[~model.run(X).saturated].max(initial=K_TOLERANCE))


def _forms_by_cost(task: Task) -> list[Forms]:
    """Cheapest first. Projection everywhere is the most accurate, so nothing after it is worth trying."""
    shape, size = task.predictor.shape, task.size

    def cost(forms: Forms) -> int:
        return sum(products(shape, n, form, size.landmarks * size.ranks[n]) for n, form in enumerate(forms))

    ordered = sorted(product((Form.PROJECTION, Form.GRAM), repeat=len(shape)), key=cost)
    return ordered[: ordered.index((Form.PROJECTION,) * len(shape)) + 1]
