"""Which of the pool's samples become landmarks."""

import numpy as np

from tensim.model.arrays import AnyArray, BoolArray, IntArray
from tensim.model.training.greedy import greedy_order
from tensim.model.training.ridge import damp
from tensim.model.training.study import Split, Study

GREEDY_PENALTY = 0.3  # on K itself: keeps near-copies of a chosen landmark from looking useful
MAX_GREEDY_OUTPUTS = 128  # more targets than this are mixed down, since each step visits them all


class Ranking:
    """Landmarks as places in the pool, for K as (samples, similarities a landmark, pool).

    Held-out samples are neither landmarks nor seen by the greedy choice.
    """

    def __init__(
        self, study: Study, features: AnyArray, usable: BoolArray, damping: float, choosing: float
    ) -> None:
        """The fit sees K damped by `damping`, and the greedy choice by `choosing`."""
        self.features, self._study, self._usable = features, study, usable
        self._damping, self._choosing = damping, choosing
        self._orders: dict[Split, IntArray] = {}

    def landmarks(self, split: Split, count: int, ranked: bool = False) -> IntArray:
        """Best first if any are left out, or if `ranked`."""
        study, pool = self._study, split.training[split.training < len(self._usable)]
        pool = pool[self._usable[pool]]
        count = min(len(pool), count)
        if count == len(pool) and not (ranked and count):
            return pool
        if study.options.landmark_choice == "random":
            return study.draw[np.isin(study.draw, pool)][:count]
        order = self._orders.get(split, pool[:0])
        if len(order) < count:
            features = self.features[split.training].take(pool, axis=2)
            problem = study.problem(damped(features, split, pool, self._choosing), split)
            targets = problem.targets
            if targets.shape[1] > MAX_GREEDY_OUTPUTS:
                targets = targets @ np.random.default_rng(0).normal(
                    size=(targets.shape[1], MAX_GREEDY_OUTPUTS)
                )
            order = self._orders[split] = pool[greedy_order(problem.features, targets, count, GREEDY_PENALTY)]
        return order[:count]

    def training_features(self, split: Split, landmarks: IntArray) -> AnyArray:
        return damped(self.features[split.training].take(landmarks, axis=2), split, landmarks, self._damping)

    def held_features(self, split: Split, landmarks: IntArray) -> AnyArray:
        return self.features[split.held].take(landmarks, axis=2)


def damped(features: AnyArray, split: Split, landmarks: IntArray, damping: float) -> AnyArray:
    """The training samples' K as (samples, similarities a landmark, landmarks), damped in place."""
    features = features.reshape(len(features), -1, len(landmarks))
    damp(features, np.searchsorted(split.training, landmarks), damping)
    return features
