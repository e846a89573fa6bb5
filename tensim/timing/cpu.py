"""The CPU's time for one sample: each baseline is checked against the float reference, then timed."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from tensim.model.errors import CheckFailed, ToolMissing
from tensim.model.fixed.formats import Form, products
from tensim.model.progress import Progress, silent
from tensim.model.stages import Landmarks
from tensim.model.trained import Model
from tensim.model.windows import SampleArray
from tensim.timing.literal import literal_baseline
from tensim.timing.stopwatch import Baseline
from tensim.timing.task import Forms, Task, raw_samples, windows_of
from tensim.timing.tuned_c import c_baseline
from tensim.timing.tuned_numpy import numpy_baseline

BASELINES = {"literal": "literal NumPy", "numpy": "tuned NumPy", "c": "vectorised C"}
SLOWING_VARIABLES = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")

K_TOLERANCE = 0.02
LITERAL_TOLERANCE = 1e-6
LARGEST_LITERAL_BASES = 1 << 27  # entries: 1 GiB


@dataclass(frozen=True)
class Paced:
    """Microseconds a call, with one call every `stopwatch.PACE_SECONDS`."""

    median: float
    p99: float


@dataclass(frozen=True)
class CpuTimes:
    microseconds: dict[
        str, float | None
    ]  # the quickest warm call of each of BASELINES; a note explains a None
    notes: tuple[str, ...]
    paced: dict[str, Paced] = field(default_factory=dict)  # the tuned ones that were timed


def time_cpu(
    model: Model, X: SampleArray, progress: Progress = silent, paced_seconds: float = 1.0
) -> CpuTimes:
    """One sample, or one hop of a stream, at a time on one thread. A paced run lasts `paced_seconds`."""
    task, tolerance = Task.of(model, X), _tolerance(model, X)
    landmarks = task.predictor.landmarks
    forms = _forms_by_cost(landmarks) if landmarks else [{}]
    quickest: dict[str, float | None] = dict.fromkeys(BASELINES)
    paced = {}
    notes = [f"{name} is set, which can slow NumPy." for name in SLOWING_VARIABLES if name in os.environ]

    def measure(name: str, task: Task, variants: Iterable[Baseline], tolerance: float) -> None:
        progress(f"Checking and timing {BASELINES[name]}")
        baseline = first_correct(BASELINES[name], task, variants, tolerance)
        quickest[name] = 1e6 * baseline.quickest()
        if name != "literal" and paced_seconds:
            paced[name] = Paced(*np.percentile(1e6 * baseline.paced(paced_seconds), [50, 99]).tolist())

    with threadpool_limits(1), TemporaryDirectory() as scratch:
        if landmarks and len(landmarks) * sum(side**2 for side in landmarks.shape) > LARGEST_LITERAL_BASES:
            notes.append("Literal NumPy was not timed: its full bases would take over 1 GiB.")
        else:
            few = replace(task, samples=task.windows[:2])
            measure("literal", few, [literal_baseline(few)], LITERAL_TOLERANCE)
        measure("numpy", task, (numpy_baseline(task, each) for each in forms), tolerance)
        try:
            measure("c", task, (c_baseline(task, each, Path(scratch)) for each in forms), tolerance)
        except ToolMissing as error:
            notes.append(f"C was not timed: {error}")
    return CpuTimes(quickest, tuple(notes), paced)


def first_correct(name: str, task: Task, variants: Iterable[Baseline], tolerance: float) -> Baseline:
    """The first whose K is within `tolerance` of the reference's, and whose scores follow from its K."""
    expected, (weights, bias) = task.predictor.similarities(task.windows), task.head()
    rounding = 1e-5 * (np.abs(weights).sum(axis=0) + np.abs(bias)).max()
    for variant in variants:
        k_error = np.abs(variant.similarities - expected).max()
        score_error = np.abs(variant.similarities @ weights + bias - variant.scores).max()
        if k_error <= tolerance and score_error <= rounding:
            return variant
    raise CheckFailed(
        f"{name} differs from the float reference (by {k_error:.2g} in K and {score_error:.2g} in a score), "
        "so it was not timed. Check that the samples are of the kind that the model was trained on."
    )


def _tolerance(model: Model, X: SampleArray) -> float:
    """The CPU is never held to a tighter bound than the accelerator meets."""
    windows = windows_of(raw_samples(model, X), model.shape[0])
    return float(model.similarity_errors(windows)[~model.run(windows).saturated].max(initial=K_TOLERANCE))


def _forms_by_cost(landmarks: Landmarks) -> list[Forms]:
    """Cheapest first. Projection everywhere is the most accurate, so nothing after it is worth trying."""
    modes = [mode for mode, rank in enumerate(landmarks.ranks) if rank]

    def cost(forms: Forms) -> int:
        return sum(products(landmarks.shape, n, form, landmarks.values[n].size) for n, form in forms.items())

    choices = product((Form.PROJECTION, Form.GRAM), repeat=len(modes))
    ordered = sorted((dict(zip(modes, forms, strict=True)) for forms in choices), key=cost)
    return ordered[: ordered.index(dict.fromkeys(modes, Form.PROJECTION)) + 1]
