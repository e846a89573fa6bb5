"""How far training values reach, judged so that a few wild samples set no scale."""

from dataclasses import dataclass

import numpy as np

from tensim.model.algebra.tensor import batches
from tensim.model.arrays import AnyArray, BoolArray, FloatArray, IntArray

FULL_SCALE = 32000  # short of the rail, so that rounding never raises the flag
INPUT_HEADROOM = 8  # times the largest ordinary training value
INNER_HEADROOM = 4  # after a stage that sums, whose small outputs need the bit more
WILD_FACTOR = 8
WILD_SHARE = 0.05  # more samples than this are a kind of data, however large
_FEWEST_TO_JUDGE = 4
_CENTRE_SAMPLES = 33


@dataclass(frozen=True, eq=False)
class Probes:
    """Calibration samples between two stages. One unit of `whole` stands for the float value `step`."""

    whole: IntArray
    step: float

    @property
    def real(self) -> FloatArray:
        return self.whole.astype(np.float64) * self.step


def spread_rows(count: int, most: int) -> IntArray:
    """Up to `most` indices, evenly from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)


def reaches(X: AnyArray, centre: FloatArray | float = 0.0) -> FloatArray:
    """Each sample's largest distance of an element from `centre`."""
    parts = (np.abs(np.asarray(X[rows], np.float64) - centre) for rows in batches(len(X), X[0].size))
    return np.concatenate([part.reshape(len(part), -1).max(axis=1) for part in parts])


def _tame(reach: FloatArray) -> BoolArray:
    if len(reach) < _FEWEST_TO_JUDGE:
        return np.ones(len(reach), bool)
    usual = np.sort(reach)[-1 - max(1, int(WILD_SHARE * len(reach)))]
    return np.asarray((reach <= WILD_FACTOR * usual) | (usual == 0))


def ordinary(X: AnyArray) -> BoolArray:
    """False for the few samples that lie many times further from the median sample than all the others."""
    centre = np.median(np.asarray(X[spread_rows(len(X), _CENTRE_SAMPLES)], np.float64), axis=0)
    return _tame(reaches(X, centre))


def without_wild(X: AnyArray) -> AnyArray:
    kept = ordinary(X)
    return X if kept.all() else X[kept]


def peak(X: AnyArray) -> float:
    """The largest magnitude, wild samples aside; 1 if all is zero."""
    reach = reaches(X)
    return float(reach[_tame(reach)].max()) or 1.0
