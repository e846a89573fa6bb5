"""Landmarks: the leading singular vectors and values of each mode of some training samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tensim.model.algebra.tensor import batches, unfold_each
from tensim.model.arrays import FloatArray

NEGLIGIBLE_VALUE = 1e-6  # of a mode's largest singular value


@dataclass(frozen=True, eq=False)
class Landmarks:
    """For each mode, `bases` is (M, r_n, I_n) and `values` (M, r_n). A term left out is 0 in both."""

    bases: tuple[FloatArray, ...]
    values: tuple[FloatArray, ...]

    @classmethod
    def of(cls, scaled_samples: FloatArray, ranks: Sequence[int]) -> "Landmarks":
        modes = [_decompose(scaled_samples, mode, rank) for mode, rank in enumerate(ranks)]
        return cls(tuple(bases for bases, _ in modes), tuple(values for _, values in modes))

    @classmethod
    def joined(cls, parts: Sequence["Landmarks"]) -> "Landmarks":
        return cls(
            tuple(map(np.concatenate, zip(*(part.bases for part in parts), strict=True))),
            tuple(map(np.concatenate, zip(*(part.values for part in parts), strict=True))),
        )

    def __len__(self) -> int:
        return len(self.values[0])

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(bases.shape[2] for bases in self.bases)

    @property
    def ranks(self) -> tuple[int, ...]:
        return tuple(values.shape[1] for values in self.values)


def _decompose(samples: FloatArray, mode: int, rank: int) -> tuple[FloatArray, FloatArray]:
    bases = np.zeros((len(samples), rank, samples.shape[mode + 1]))
    values = np.zeros((len(samples), rank))
    for rows in batches(len(samples), int(np.prod(samples.shape[1:]))):
        fibres = unfold_each(np.asarray(samples[rows], np.float64), mode).mT
        if fibres.shape[1] > fibres.shape[2]:
            # The same values and vectors, from a far smaller matrix.
            fibres = np.asarray(np.linalg.qr(fibres, mode="r"))
        _, spectrum, vectors = np.linalg.svd(fibres, full_matrices=False)
        found = min(rank, spectrum.shape[1])
        bases[rows, :found], values[rows, :found] = vectors[:, :found], spectrum[:, :found]
    kept = values > NEGLIGIBLE_VALUE * values[:, :1]
    return np.where(kept[..., None], bases, 0.0), np.where(kept, values, 0.0)
