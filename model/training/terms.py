"""The terms between training samples and candidate landmarks, computed once for all candidates."""

from collections.abc import Sequence

import numpy as np
from joblib import Parallel, delayed

from tensim.model.algebra.landmarks import Landmarks
from tensim.model.algebra.similarity import features_of, slice_energies, terms
from tensim.model.algebra.tensor import batches, unfold_each
from tensim.model.arrays import AnyArray, BoolArray, IntArray
from tensim.model.stages.landmark_rounding import drop_unresolved
from tensim.model.stages.scale import Scaling

_BYTE_HIGH = 127
_FAR = 1e30  # a sum that gives K = -1 and fits single precision


def landmarks_from(samples: AnyArray, rows: IntArray, scaling: Scaling, ranks: Sequence[int]) -> Landmarks:
    """The landmarks that some raw training samples make, without the terms that rounding would swamp."""
    parts = batches(len(rows), scaling.offset.size)
    exact = Landmarks.joined([Landmarks.of(scaling.apply(samples[rows[part]]), ranks) for part in parts])
    return drop_unresolved(exact, scaling, samples)


class TermBank:
    """Under one scaling, each mode's sum of terms up to each of its `ladders` of ranks.

    The samples are `samples[rows]`, and the first `pool` of them are the candidate landmarks.
    """

    def __init__(
        self, samples: AnyArray, rows: IntArray, pool: int, scaling: Scaling, ladders: Sequence[Sequence[int]]
    ) -> None:
        self._samples, self._rows, self._scaling, self._ladders = samples, rows, scaling, ladders
        self.landmarks = landmarks_from(samples, rows[:pool], scaling, [max(ladder) for ladder in ladders])
        has_terms = np.any([values[:, 0] > 0 for values in self.landmarks.values], axis=0)
        self.usable: BoolArray = has_terms & np.array([samples[row].any() for row in rows[:pool]])
        self._sums: dict[int, list[dict[int, AnyArray]]] = {}

    def prepare(self, basis_bits: int) -> None:
        """Compute the terms now, so that threads which share the bank only read it."""
        if basis_bits not in self._sums:
            self._sums[basis_bits] = Parallel(require="sharedmem")(
                delayed(self._mode_sums)(mode, basis_bits) for mode in range(len(self._ladders))
            )

    def features(self, ranks: Sequence[int], per_mode: bool, basis_bits: int) -> AnyArray:
        """K as (samples, similarities a landmark, pool), in single precision."""
        self.prepare(basis_bits)
        sums = [by_rank[rank] for by_rank, rank in zip(self._sums[basis_bits], ranks, strict=True)]
        count, pool = sums[0].shape
        result = np.empty((count, len(ranks) if per_mode else 1, pool), np.float32)
        for part in batches(count, result[0].size):
            result[part] = features_of([mode[part] for mode in sums], per_mode).reshape(-1, *result.shape[1:])
        return result

    def _mode_sums(self, mode: int, basis_bits: int) -> dict[int, AnyArray]:
        bases, values = self.landmarks.bases[mode], self.landmarks.values[mode]
        if basis_bits == 8:
            # As in the integer reference, `s` is the landmark's own norm along the rounded vector.
            bases = np.rint(bases * _BYTE_HIGH)
            own = (self._scaled(slice(index, index + 1)) for index in range(len(bases)))
            values = np.vstack(
                [
                    np.linalg.norm(vectors @ unfold_each(sample, mode), axis=2)
                    for vectors, sample in zip(bases, own, strict=True)
                ]
            )
        sums = {rank: np.empty((len(self._rows), len(values)), np.float32) for rank in self._ladders[mode]}
        for part in batches(len(self._rows), max(self._scaling.offset.size, values.size)):
            each = terms(slice_energies(self._scaled(part), bases, mode), values)
            for rank, total in sums.items():
                total[part] = np.minimum(each[..., :rank].sum(axis=2), _FAR)
        return sums

    def _scaled(self, part: slice) -> AnyArray:
        return self._scaling.apply(self._samples[self._rows[part]])
