"""Choosing a candidate and its lambda by cross-validation, one setting at a time."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import log2

import numpy as np
from joblib import Parallel, delayed

from tensim.model.arrays import FloatArray
from tensim.model.fixed.formats import Size
from tensim.model.training.ridge import sample_weights
from tensim.model.training.space import Space
from tensim.model.training.study import Study
from tensim.model.training.trial import Candidate, HeldOut, Trial

MARGIN_SCALE = 0.35  # of the scores' spread: margins within it count as partly right
PRACTICAL_WORDS = 150_000  # of bases and weights: about what the largest board holds
SEPARATED_ERROR = 0.02
MAX_FREE_LAMBDA = 1.0  # beyond it the weights only shrink together
USUAL_RANKS = (4, 8)
USUAL_LOG_LAMBDA = {True: -2.2, False: -2.8}  # by `per_mode`: one K a landmark has less variance to shrink

# With a few samples a class, cross-validated accuracy is noisy enough to pick a poor candidate by luck.
# So an unusual setting must win by a handicap, in units of 1 / sqrt(samples), which more data wears away.
JOINT_HANDICAP = 0.25
SCALING_HANDICAP = 0.15
RANK_HANDICAP = 0.2  # for each doubling or halving beyond the usual, averaged over the modes
LAMBDA_HANDICAP = 0.15  # for each decade
DAMPING_HANDICAP = 0.2  # times the distance from the usual
SIZE_HANDICAP = 0.02  # for each doubling of the stored words, so that ties go to the smaller model
OVERSIZE_HANDICAP = 0.3
NARROW_HANDICAP = 0.1  # for 8-bit bases, which take K further from the float predictor
SLOW_HANDICAP = 0.04  # for each doubling of the products on a target


@dataclass(frozen=True)
class Choice:
    candidate: Candidate
    lambda_index: int  # into the study's lambdas


class Evidence:
    """A candidate's results on the held-out samples that are not in fold `outer`."""

    def __init__(
        self, study: Study, candidate: Candidate, outcomes: list[HeldOut], outer: int | None = None
    ) -> None:
        rows = np.concatenate([outcome.rows for outcome in outcomes])
        inner = study.folds[rows] != outer
        labels = study.labels[rows[inner]]
        self._lambdas = study.lambdas
        self._margins = np.hstack([outcome.margins for outcome in outcomes])[:, inner]
        # For each lambda, a smoothed accuracy in units of 1 / sqrt(samples), less its handicap.
        self.merits: FloatArray = -LAMBDA_HANDICAP * np.abs(
            np.log10(study.lambdas) - USUAL_LOG_LAMBDA[candidate.per_mode]
        )
        if len(labels):
            spread = np.hstack([outcome.spreads for outcome in outcomes])[:, inner].mean(
                axis=1, keepdims=True
            )
            right = (1 + np.tanh(self._margins / np.maximum(2 * MARGIN_SCALE * spread, 1e-300))) / 2
            self.merits += right @ sample_weights(labels, study.options.balance) / np.sqrt(len(labels))

    def best_lambda(self) -> int:
        """Its index. Where the classes are as good as separated, shrinkage that adds no error is taken."""
        index, count = int(self.merits.argmax()), self._margins.shape[1]
        errors = (self._margins <= 0).sum(axis=1)
        if count and errors[index] <= SEPARATED_ERROR * count:
            highest = min(MAX_FREE_LAMBDA, self._lambdas[-1])
            while self._lambdas[index] < highest and errors[index + 1] <= errors[index]:
                index += 1
        return index


def stored_words(shape: tuple[int, ...], size: Size) -> int:
    vectors = sum(rank * (length + 1) for rank, length in zip(size.ranks, shape, strict=True))
    return size.landmarks * vectors + size.features * size.classes


class Search:
    """Selection on the search set. With `outer`, it never sees that fold, which can then judge the result.

    A fit without folds a and b serves both as an inner fit for a and as one for b.
    """

    def __init__(self, space: Space) -> None:
        self.space, self._study = space, space.study
        self._outcomes: dict[tuple[Candidate, frozenset[int]], HeldOut] = {}

    @cached_property
    def unconstrained(self) -> "Search":
        """The same search without the target."""
        return Search(Space(self._study, None))

    def choose(self, outer: int | None = None) -> Choice:
        """A board that holds the unconstrained choice whole gets just that, so that it costs nothing."""
        target = self.space.target
        if target and not target.formats:
            free = self.unconstrained.choose(outer)
            placed = filter(None, self.space.in_each_format(free.candidate))
            if any(replace(one, damping=free.candidate.damping) == free.candidate for one in placed):
                return free
        return self._descend(outer)

    def _descend(self, outer: int | None) -> Choice:
        space = self.space

        def best_of(*candidates: Candidate | None) -> Candidate:
            return self._best([candidate for candidate in candidates if candidate], outer)

        best = best_of(*self._starts())
        scale, per_mode = best.scale, best.per_mode
        best = best_of(best, *(space.candidate(scale, self._capped(cap), per_mode) for cap in (2, 4, 8, 16)))
        for mode, ladder in enumerate(space.ladders):
            varied = [(*best.ranks[:mode], rank, *best.ranks[mode + 1 :]) for rank in ladder]
            best = best_of(best, *(space.candidate(scale, ranks, per_mode) for ranks in varied))
        best = best_of(*space.in_each_format(best), best)
        best = best_of(*(replace(best, damping=damping) for damping in space.dampings))
        if len(self._study.lambdas) == 1:
            return Choice(best, 0)
        self._evaluate([best], outer)
        return Choice(best, self._evidence(best, outer).best_lambda())

    def _starts(self) -> list[Candidate]:
        """Every scaling and kind of similarity at a usual rank; on a device, also at one that leaves room."""
        space = self.space
        for caps in ((8, 2) if space.target else (8,), (1,)):
            starts = [
                candidate
                for cap in caps
                for scale in space.banks
                for per_mode in space.per_modes
                if (candidate := space.candidate(scale, self._capped(cap), per_mode))
            ]
            if starts:
                return starts
        raise space.nothing_fits()

    def _capped(self, cap: int) -> tuple[int, ...]:
        return tuple(
            max([ladder[0], *(rank for rank in ladder if rank <= cap)]) for ladder in self.space.ladders
        )

    def _best(self, candidates: list[Candidate], outer: int | None) -> Candidate:
        candidates = list(dict.fromkeys(candidates))
        if len(candidates) == 1:
            return candidates[0]
        self._evaluate(candidates, outer)
        return max(candidates, key=lambda one: self._evidence(one, outer).merits.max() - self._handicap(one))

    def _held_sets(self, outer: int | None) -> list[frozenset[int]]:
        inner = [fold for fold in range(self._study.fold_count) if fold != outer] or [0]
        return [frozenset({fold} if outer is None else {fold, outer}) for fold in inner]

    def _evaluate(self, candidates: list[Candidate], outer: int | None) -> None:
        def run(candidate: Candidate, missing: list[frozenset[int]]) -> None:
            trial = Trial(self._study, self.space.banks[candidate.scale], candidate)
            self._outcomes.update({(candidate, held): trial.held_out(held) for held in missing})

        jobs = []
        for candidate in candidates:
            if missing := [
                held for held in self._held_sets(outer) if (candidate, held) not in self._outcomes
            ]:
                self.space.banks[candidate.scale].prepare(candidate.basis_bits)
                jobs.append(delayed(run)(candidate, missing))
        Parallel(require="sharedmem")(jobs)

    def _evidence(self, candidate: Candidate, outer: int | None) -> Evidence:
        outcomes = [self._outcomes[candidate, held] for held in self._held_sets(outer)]
        return Evidence(self._study, candidate, outcomes, outer)

    def _handicap(self, candidate: Candidate) -> float:
        low, high = USUAL_RANKS
        unusual = [
            max(log2(min(low, ladder[-1]) / rank), log2(rank / high), 0)
            for rank, ladder in zip(candidate.ranks, self.space.ladders, strict=True)
        ]
        words = stored_words(self._study.shape, self.space.size(candidate))
        return (
            JOINT_HANDICAP * (not candidate.per_mode)
            + SCALING_HANDICAP * (candidate.scale != "none")
            + RANK_HANDICAP * sum(unusual) / len(unusual)
            + DAMPING_HANDICAP * abs(candidate.damping - self.space.usual_damping(candidate.landmarks))
            + NARROW_HANDICAP * (candidate.basis_bits < 16)
            + SLOW_HANDICAP * log2(candidate.products)
            + SIZE_HANDICAP * log2(words)
            + OVERSIZE_HANDICAP * (words > PRACTICAL_WORDS and not self.space.target)
        )
