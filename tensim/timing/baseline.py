"""What the CPU baselines share: their task, their result and the stopwatch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from tensim.model.arrays import AnyArray, FloatArray
from tensim.model.fixed.formats import Form, Size
from tensim.model.stages import Landmarks, Predictor

Single = NDArray[np.float32]

TIMING_SECONDS = 0.5
SMALLEST_RATIO = 1e-20  # stands for t = 0, and keeps its reciprocal root finite


@dataclass(frozen=True, eq=False)
class Task:
    """Classify each of `samples`. The predictor's scaling is what the accelerator too has left to do."""

    predictor: Predictor
    samples: AnyArray

    @property
    def landmarks(self) -> Landmarks:
        assert self.predictor.landmarks
        return self.predictor.landmarks

    @property
    def size(self) -> Size:
        landmarks, predictor = self.landmarks, self.predictor
        return Size(len(landmarks), landmarks.ranks, len(predictor.head.bias), predictor.per_mode)

    @property
    def scales(self) -> bool:
        scaling = self.predictor.scaling
        return bool(scaling.offset.any() or np.any(scaling.divisor != 1))

    def ratio_bases(self, mode: int) -> FloatArray:
        """(r, M, I): the bases over their singular values, so that an energy is `t^2 / s^2` at once."""
        landmarks = self.landmarks
        values = landmarks.values[mode]
        return (landmarks.bases[mode] / np.where(values > 0, values, 1)[..., None]).swapaxes(0, 1)

    def ratio_floors(self, mode: int) -> FloatArray:
        """(r, M): the least ratio. A term left out has a zero vector; raised to 1, it adds nothing."""
        return np.where(self.landmarks.values[mode].T > 0, SMALLEST_RATIO, 1.0)

    def readout(self) -> tuple[FloatArray, FloatArray]:
        """Weights (classes, features) and bias for `1 / (1 + delta)`, which is `(K + 1) / 2`."""
        weights = self.predictor.head.weights
        return 2 * weights.T, self.predictor.head.bias - weights.sum(axis=0)


@dataclass(frozen=True, eq=False)
class Baseline:
    """A baseline's answers for the task's samples, to be checked before `measure` is called."""

    similarities: FloatArray
    scores: FloatArray
    measure: Callable[[], float]  # seconds a sample


Forms = tuple[Form, ...]


def best_seconds(classify: Callable[[AnyArray], object], samples: Sequence[AnyArray], budget: float) -> float:
    """The mean over the samples of each one's quickest call. Other work can only slow a call down."""
    best, deadline = [np.inf] * len(samples), perf_counter() + budget
    while True:
        for index, sample in enumerate(samples):
            start = perf_counter()
            classify(sample)
            best[index] = min(best[index], perf_counter() - start)
        if perf_counter() > deadline:
            return float(np.mean(best))
