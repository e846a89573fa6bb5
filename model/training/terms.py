"""The terms between training samples and candidate landmarks, computed once for all candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from threading import Lock

import numpy as np

from tensim.model.algebra.landmarks import Landmarks
from tensim.model.algebra.similarity import features_of, slice_energies, terms
from tensim.model.algebra.tensor import batches, unfold_each
from tensim.model.arrays import AnyArray, BoolArray, FloatArray, IntArray
from tensim.model.stages.landmark_rounding import drop_unresolved
from tensim.model.stages.scale import Scaling
from tensim.model.windows import SampleArray

RANK_LADDER = (1, 2, 4, 8, 16, 32)
_BYTE_HIGH = 127
_FAR = 1e30  # a sum that gives K = -1 and fits single precision


@dataclass(frozen=True, eq=False)
class Tensors:
    """What K compares: `samples[rows]` under a scaling, to be quantised for the range of `calibration`."""

    samples: SampleArray
    rows: IntArray
    scaling: Scaling
    calibration: AnyArray

    @classmethod
    def plain(cls, values: FloatArray) -> "Tensors":
        return cls(values, np.arange(len(values)), Scaling("none", np.zeros(()), np.ones(())), values)

    @property
    def elements(self) -> int:
        return prod(self.samples.shape[1:])

    def scaled(self, places: IntArray | slice) -> FloatArray:
        return self.scaling.apply(self.samples[self.rows[places]])

    def landmarks(self, places: IntArray, ranks: Sequence[int]) -> Landmarks:
        """The landmarks that some of them make, without the terms that rounding would swamp."""
        parts = batches(len(places), self.elements)
        exact = Landmarks.joined([Landmarks.of(self.scaled(places[part]), ranks) for part in parts])
        return drop_unresolved(exact, self.scaling, self.calibration)


class TermBank:
    """Each mode's sum of terms up to each of its `ladders` of ranks. The first `pool` are landmarks."""

    def __init__(self, tensors: Tensors, pool: int, ladders: Sequence[Sequence[int]]) -> None:
        self._tensors, self._ladders = tensors, ladders
        self.landmarks = tensors.landmarks(np.arange(pool), [max(ladder) for ladder in ladders])
        has_terms = np.any([(values > 0).any(axis=1) for values in self.landmarks.values], axis=0)
        self.usable: BoolArray = has_terms & [tensors.samples[row].any() for row in tensors.rows[:pool]]
        self._lock = Lock()
        self._sums: dict[int, list[dict[int, AnyArray]]] = {}

    def features(self, ranks: Sequence[int], per_mode: bool, basis_bits: int = 16) -> AnyArray:
        """K as (samples, similarities a landmark, pool), in single precision. A mode of rank 0 has none."""
        with self._lock:
            if basis_bits not in self._sums:
                self._sums[basis_bits] = [self._mode_sums(mode, basis_bits) for mode in range(len(ranks))]
        sums = [by_rank[rank] for by_rank, rank in zip(self._sums[basis_bits], ranks, strict=True) if rank]
        count, pool = sums[0].shape
        result = np.empty((count, len(sums) if per_mode else 1, pool), np.float32)
        for part in batches(count, result[0].size):
            result[part] = features_of([mode[part] for mode in sums], per_mode).reshape(-1, *result.shape[1:])
        return result

    def _mode_sums(self, mode: int, basis_bits: int) -> dict[int, AnyArray]:
        bases, values = self.landmarks.bases[mode], self.landmarks.values[mode]
        if not values.size:
            return {}
        count = len(self._tensors.rows)
        if basis_bits == 8:
            # As in the integer reference, `s` is the landmark's own norm along the rounded vector.
            bases = np.rint(bases * _BYTE_HIGH)
            own = (self._tensors.scaled(slice(index, index + 1)) for index in range(len(bases)))
            values = np.vstack(
                [
                    np.linalg.norm(vectors @ unfold_each(sample, mode), axis=2)
                    for vectors, sample in zip(bases, own, strict=True)
                ]
            )
        sums = {rank: np.empty((count, len(values)), np.float32) for rank in self._ladders[mode]}
        for part in batches(count, max(self._tensors.elements, values.size)):
            each = terms(slice_energies(self._tensors.scaled(part), bases, mode), values)
            for rank, total in sums.items():
                total[part] = np.minimum(each[..., :rank].sum(axis=2), _FAR)
        return sums
