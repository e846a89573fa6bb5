"""One candidate, trained without some folds and scored on them."""

from dataclasses import dataclass, field

import numpy as np

from tensim.model.arrays import AnyArray, FloatArray, IntArray
from tensim.model.training.greedy import greedy_order
from tensim.model.training.ridge import RidgePath, damp
from tensim.model.training.study import Study
from tensim.model.training.terms import TermBank

GREEDY_PENALTY = 0.3  # on K itself: keeps near-copies of a chosen landmark from looking useful


@dataclass(frozen=True)
class Candidate:
    """The settings that selection chooses between, lambda aside."""

    scale: str
    ranks: tuple[int, ...]
    per_mode: bool
    damping: float
    landmarks: int  # the most it may keep
    basis_bits: int = 16
    products: int = field(default=1, compare=False)  # on the target, where they set the latency


@dataclass(frozen=True, eq=False)
class HeldOut:
    """What each lambda (first axis) made of the held-out samples `rows` (second axis)."""

    rows: IntArray
    predicted: IntArray
    margins: FloatArray  # the true class's score less the best other's
    spreads: FloatArray  # the deviation of a sample's scores, which sets the margins' scale


class Trial:
    """Held-out samples are neither landmarks nor seen by the greedy choice."""

    def __init__(self, study: Study, bank: TermBank, candidate: Candidate) -> None:
        self._study, self._candidate, self._usable = study, candidate, bank.usable
        self._features = bank.features(candidate.ranks, candidate.per_mode, candidate.basis_bits)

    def landmarks(self, held: frozenset[int] = frozenset(), ranked: bool = False) -> IntArray:
        """The landmarks, as places in the pool: best first if any are left out, or if `ranked`."""
        study, rows = self._study, self._rows(held, held_out=False)
        pool = rows[rows < len(self._usable)]
        pool = pool[self._usable[pool]]
        count = min(len(pool), self._candidate.landmarks)
        if count == len(pool) and not (ranked and count):
            return pool
        if study.options.landmark_choice == "random":
            return study.draw[np.isin(study.draw, pool)][:count]
        problem = study.problem(self._training_features(rows, pool), study.labels[rows])
        return pool[greedy_order(problem.features, problem.targets, count, GREEDY_PENALTY)]

    def held_out(self, held: frozenset[int], landmarks: IntArray | None = None) -> HeldOut:
        study = self._study
        training, rows = self._rows(held, held_out=False), self._rows(held, held_out=True)
        landmarks = self.landmarks(held) if landmarks is None else landmarks
        shape = len(study.lambdas), len(rows)
        result = HeldOut(rows, np.zeros(shape, np.int64), np.zeros(shape), np.zeros(shape))
        if not len(landmarks) or not len(rows):
            return result  # too few samples or groups: every candidate does equally badly
        path = RidgePath(study.problem(self._training_features(training, landmarks), study.labels[training]))
        true = np.arange(len(rows)), study.labels[rows]
        for index, scores in enumerate(path.scores(self._features[rows][..., landmarks], study.lambdas)):
            result.predicted[index], result.spreads[index] = scores.argmax(axis=1), scores.std(axis=1)
            own = scores[true]
            scores[true] = -np.inf
            result.margins[index] = own - scores.max(axis=1)
        # A class that was never seen cannot be right, and how wrong it is says nothing about the candidate.
        result.margins[:, ~np.isin(study.labels[rows], study.labels[training])] = 0
        return result

    def _rows(self, held: frozenset[int], held_out: bool) -> IntArray:
        return np.flatnonzero(np.isin(self._study.folds[: len(self._features)], list(held)) == held_out)

    def _training_features(self, rows: IntArray, landmarks: IntArray) -> AnyArray:
        features = self._features[rows].take(landmarks, axis=2)
        damp(features, np.searchsorted(rows, landmarks), self._candidate.damping)
        return features
