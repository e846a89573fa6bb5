"""One training set as selection sees it: its folds, its scalings, and the subsets that bound the work."""

import numpy as np
from numpy.typing import ArrayLike

from tensim.model.algebra.tensor import possible_ranks
from tensim.model.arrays import AnyArray, IntArray
from tensim.model.checks import checked_labels, checked_samples, numbered
from tensim.model.errors import InputError
from tensim.model.stages.scale import Scaling
from tensim.model.training.options import DEFAULT_LANDMARKS, MAX_LANDMARKS, TrainingOptions
from tensim.model.training.ridge import LAMBDAS, LeastSquares
from tensim.model.training.terms import TermBank
from tensim.model.training.validation import assign_folds, duplicate_groups, stratified_order

RANK_LADDER = (1, 2, 4, 8, 16, 32)
SEARCH_SAMPLES = 400  # settings are compared on at most this many, or three a class
LANDMARK_POOL = 1024  # landmarks are picked from at most this many, or twice as many as wanted
MAX_SIMILARITIES = 1 << 25  # samples x pool x modes; more samples than this allows are left out


class Study:
    """`rows` lists the samples in use, in an order whose prefixes are the search set and the pool.

    `labels` and `folds` follow that order.
    """

    def __init__(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None, options: TrainingOptions
    ) -> None:
        self.samples = checked_samples(X)
        count, self.shape = len(self.samples), self.samples.shape[1:]
        self.classes, labels = checked_labels(y, count)
        options.check(count, self.shape)
        self.options, self.grouped = options, groups is not None
        self.lambdas = LAMBDAS if options.regularisation is None else (float(options.regularisation),)
        self.most_landmarks = min(count, int(options.landmarks or DEFAULT_LANDMARKS))
        self.pool = min(count, MAX_LANDMARKS, max(LANDMARK_POOL, 2 * self.most_landmarks))

        random = np.random.default_rng(options.seed)
        used = max(self.pool, len(self.classes), MAX_SIMILARITIES // (self.pool * len(self.shape)))
        self.rows = stratified_order(labels, options.balance, random)[:used]
        self.labels = labels[self.rows]
        self.folds = assign_folds(self.labels, self._groups(groups)[self.rows], random)
        self.fold_count = int(self.folds.max()) + 1
        self.search_count = min(len(self.rows), self.pool, max(SEARCH_SAMPLES, 3 * len(self.classes)))
        self.draw = random.permutation(self.pool)  # the order in which random landmarks are taken
        self._scalings: dict[str, Scaling] = {}

    def scaling(self, kind: str) -> Scaling:
        if kind not in self._scalings:
            self._scalings[kind] = Scaling.fit(kind, self.samples)
        return self._scalings[kind]

    def ladders(self, highest: tuple[int, ...] | None) -> list[list[int]]:
        """The ranks worth trying in each mode."""
        if self.options.ranks is not None:
            return [[int(rank)] for rank in self.options.ranks]
        return [
            sorted({min(rank, *limits) for rank in RANK_LADDER})
            for limits in zip(possible_ranks(self.shape), highest or self.shape, strict=True)
        ]

    def bank(self, kind: str, count: int, ladders: list[list[int]]) -> TermBank:
        """The terms of the first `count` samples in use."""
        return TermBank(self.samples, self.rows[:count], min(count, self.pool), self.scaling(kind), ladders)

    def problem(self, features: AnyArray, labels: IntArray) -> LeastSquares:
        return LeastSquares(features, labels, len(self.classes), self.options.bias, self.options.balance)

    def _groups(self, groups: ArrayLike | None) -> IntArray:
        if groups is None:
            return duplicate_groups(self.samples)
        names, places = numbered(groups, len(self.samples), "group")
        if len(names) < 2:
            raise InputError("all samples are in one group, so none can be held out. Train without groups.")
        return places
