"""One training set as selection sees it: its targets, its folds, and the subsets that bound the work."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, prod, sqrt

import numpy as np
from numpy.typing import ArrayLike

from tensim.model.algebra.tensor import WORKING_ELEMENTS
from tensim.model.arrays import AnyArray, FloatArray, IntArray
from tensim.model.checks import check_shape, checked_labels, checked_samples, numbered
from tensim.model.errors import InputError
from tensim.model.stages import Scaling, Stream
from tensim.model.stages.ranges import reaches, spread_rows
from tensim.model.stages.scale import SCALINGS
from tensim.model.training import timeline
from tensim.model.training.options import DEFAULT_LANDMARKS, MAX_LANDMARKS, TrainingOptions
from tensim.model.training.ridge import LeastSquares, class_targets, sample_weights
from tensim.model.training.targets import Targets
from tensim.model.training.validation import (
    SEARCHED_OF_A_CLASS,
    assign_folds,
    duplicate_groups,
    few_classes_first,
    stratified_order,
)
from tensim.model.windows import SampleArray, WindowArray

SEARCH_SAMPLES = 400  # settings are compared on at most this many
LANDMARK_POOL = 1024  # landmarks are picked from at most this many, or twice as many as wanted
MAX_SIMILARITIES = 1 << 25  # samples x pool x modes; more samples than this allows are left out
MAX_WINDOWS = 4096  # neighbours overlap, so more add little
ENOUGH_HELD_OUT = 1000  # samples, to choose lambda and to calibrate
_CALIBRATION_WINDOWS = (32, 1024)


@dataclass(frozen=True, eq=False)
class Split:
    """Places among the first `count` samples in use, in rising order, and the outputs that are fitted."""

    count: int
    training: IntArray
    held: IntArray
    outputs: IntArray


class Study:
    """`rows` lists the samples in use, in an order whose prefixes are the search set and the pool.

    `labels`, `folds` and `units` follow that order. A regression's labels are strata of its targets.
    """

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None,
        options: TrainingOptions,
        target_names: Sequence[str] = (),
    ) -> None:
        self.samples = _checked(X)
        count, self.shape = len(self.samples), self.samples.shape[1:]
        self.windows = X.windows if isinstance(X, WindowArray) else None
        self.targets = Targets.of(y, count, target_names) if options.task == "regress" else None
        self.regression = self.targets is not None
        self.classes, labels = (
            (self.targets.names, self.targets.strata()) if self.targets else checked_labels(y, count)
        )
        options.check(count, self.shape)
        self.options, self.balance = options, options.balance and not self.regression
        framed = options.framed or self.windows is not None or options.bands not in ("auto", "none")
        self.framed = framed and len(self.shape) == 2
        self.most_landmarks = min(
            count, DEFAULT_LANDMARKS if options.landmarks is None else options.landmarks
        )
        self.pool = min(count, MAX_LANDMARKS, max(LANDMARK_POOL, 2 * self.most_landmarks))

        random = np.random.default_rng(options.seed)
        used = MAX_WINDOWS if self.windows else MAX_SIMILARITIES // (self.pool * len(self.shape))
        order = few_classes_first(stratified_order(labels, self.balance, random), labels, SEARCH_SAMPLES)
        firsts = np.unique(labels[order], return_index=True)[1]
        self.rows = order[: max(used, self.pool, firsts.max() + 1)]
        self.labels = labels[self.rows]
        self._assign_folds(groups, labels * (not self.regression), random)
        self.search_count = min(len(self.rows), self.pool, SEARCH_SAMPLES)
        self.draw = random.permutation(self.pool)  # the order in which random landmarks are taken
        self.stream = self._stream(labels)
        self._scalings: dict[tuple[str, bool], Scaling] = {}
        self._splits: dict[tuple[frozenset[int], int], Split] = {}

    def split(self, held: frozenset[int] = frozenset(), count: int | None = None) -> Split:
        """The first `count` samples, by default all, without the `held` folds and whatever is near them."""
        count = count or len(self.rows)
        if (held, count) not in self._splits:
            training = np.flatnonzero(~self._near[:count, list(held)].any(axis=1))
            outputs = np.arange(len(self.classes)) if self.regression else np.unique(self.labels[:count])
            judges = np.flatnonzero(np.isin(self.folds[:count], list(held)))
            self._splits.setdefault((held, count), Split(count, training, judges, outputs))
        return self._splits[held, count]

    def inner_splits(self, outer: int | None) -> list[Split]:
        """The search set's folds. A fit without folds a and b serves as an inner fit both for a and for b."""
        inner = [fold for fold in range(self.fold_count) if fold != outer] or [0]
        outside = frozenset(() if outer is None else {outer})
        return [self.split(outside | {fold}, self.search_count) for fold in inner]

    @property
    def scarce(self) -> bool:
        """A class that loses half its samples to a fold unduly favours K, and strong shrinkage."""
        return not self.regression and len(self.rows) < SEARCHED_OF_A_CLASS * len(self.classes)

    @property
    def enough_folds(self) -> range:
        """With groups or time the folds differ in kind, so no few of them stand for the rest."""
        few = ceil(self.fold_count * ENOUGH_HELD_OUT / len(self.rows))
        return range(min(self.fold_count, few) if self.held_out == "samples" else self.fold_count)

    def scaled_down(self, wanted: int, split: Split) -> int:
        """The landmarks or prototypes that are to a split's samples what `wanted` are to all of them."""
        return ceil(wanted * sqrt(split.count / len(self.rows) * len(split.outputs) / len(self.classes)))

    def problem(self, features: AnyArray, split: Split) -> LeastSquares:
        """`features` are those of the split's training samples."""
        labels = self.labels[split.training]
        wanted = self.values(split.training) if self.regression else class_targets(labels, split.outputs)
        return LeastSquares(features, wanted, sample_weights(labels, self.balance), self.options.bias)

    def values(self, places: IntArray) -> FloatArray:
        """A regression's standardised targets."""
        assert self.targets
        return self.targets.standard[self.rows[places]]

    def guesses(self) -> AnyArray:
        """What stands for each sample in use where there is no model: the first class, or the mean."""
        count = len(self.rows)
        return np.tile(self.targets.means, (count, 1)) if self.targets else np.zeros(count, np.int64)

    def scaling(self, kind: str, by_channel: bool) -> Scaling:
        if (kind, by_channel) not in self._scalings:
            self._scalings[kind, by_channel] = Scaling.fit(kind, self.calibration, 1 if by_channel else None)
        return self._scalings[kind, by_channel]

    @cached_property
    def scales(self) -> list[str]:
        """The scalings worth comparing."""
        if self.options.scale != "auto":
            return [self.options.scale]
        return [kind for kind in SCALINGS if kind != "min" or self.scaling(kind, False).offset.any()]

    @cached_property
    def calibration(self) -> AnyArray:
        """The raw samples that set scalings and ranges: all, or some windows with the loudest among them."""
        if not isinstance(self.samples, WindowArray):
            return self.samples
        count = int(np.clip(WORKING_ELEMENTS // prod(self.shape), *_CALIBRATION_WINDOWS))
        rows = np.sort(self.rows)
        loudest = reaches(WindowArray(self.samples.windows.only(rows))).argmax()  # type: ignore[arg-type]
        return self.samples[rows[np.union1d(spread_rows(len(rows), count), loudest)]]

    @cached_property
    def extremes(self) -> AnyArray:
        """The two of those with the lowest and the highest value, which decide the input port."""
        flat = self.calibration.reshape(len(self.calibration), -1)
        return self.calibration[[flat.min(axis=1).argmin(), flat.max(axis=1).argmax()]]

    def _assign_folds(self, groups: ArrayLike | None, labels: IntArray, random: np.random.Generator) -> None:
        """`held_out` names what a fold keeps whole, and `units` numbers those things."""
        windows, folds = self.windows, None
        if groups is not None:
            self.held_out, units = "groups", _numbered_groups(groups, len(labels))
        elif windows is None:
            self.held_out, units = "samples", duplicate_groups(self.calibration)
        elif timeline.each_class_has_several(labels, windows.recording):
            self.held_out, units = "recordings", windows.recording
        else:
            stretches = timeline.stretch_folds(windows, labels)
            self.held_out, units = "stretches", timeline.label_runs(windows, labels * len(labels) + stretches)
            folds = np.unique(stretches[self.rows], return_inverse=True)[1]
        self.units: IntArray = units[self.rows]
        self.folds: IntArray = assign_folds(self.labels, self.units, random) if folds is None else folds
        self.fold_count = int(self.folds.max()) + 1
        self._near = self.folds[:, None] == np.arange(self.fold_count)
        if windows:
            self._near |= timeline.near_folds(windows.only(self.rows), self.folds)

    def _stream(self, labels: IntArray) -> Stream | None:
        if not self.windows:
            return None
        usual = 1 if self.regression else timeline.usual_smoothing(self.windows, labels)
        return Stream(int(self.windows.hop), int(self.options.smooth or usual))


def _checked(X: ArrayLike) -> SampleArray:
    if not isinstance(X, WindowArray):
        return checked_samples(X)
    check_shape(X.shape[1:])
    checked_samples(X.windows.frames)
    return X


def _numbered_groups(groups: ArrayLike, count: int) -> IntArray:
    names, places = numbered(groups, count, "group")
    if len(names) < 2:
        raise InputError("all samples are in one group, so none can be held out. Train with --group none.")
    return places
