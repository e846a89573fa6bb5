"""Input scalings, fitted on the training samples and stored in the model."""

from dataclasses import dataclass

import numpy as np

from tensim.model.algebra.tensor import batches
from tensim.model.arrays import AnyArray, FloatArray
from tensim.model.errors import InputError

SCALINGS = ("none", "min", "maxabs", "standard")  # cheapest on the chip first
DIVISOR_FLOOR = 0.01  # of the typical element's divisor
ROUNDING_NOISE = 1e-12  # a deviation this far below an element's magnitude is not variation


@dataclass(frozen=True, eq=False)
class Scaling:
    """`(X - offset) / divisor`, element by element; both arrays have the sample's shape."""

    kind: str
    offset: FloatArray
    divisor: FloatArray

    @classmethod
    def fit(cls, kind: str, X: AnyArray) -> "Scaling":
        offset, divisor = np.zeros(X.shape[1:]), np.ones(X.shape[1:])
        if kind == "min":
            offset += float(X.min())
        elif kind == "maxabs":
            divisor = _floored(_magnitudes(X))
        elif kind == "standard":
            offset = X.mean(axis=0, dtype=np.float64)
            squares = sum(((X[rows] - offset) ** 2).sum(axis=0) for rows in batches(len(X), offset.size))
            deviation = np.sqrt(squares / len(X))
            divisor = _floored(np.where(deviation > ROUNDING_NOISE * _magnitudes(X), deviation, 0.0))
        elif kind != "none":
            raise InputError(f"there is no scaling called {kind!r}. Choose from {', '.join(SCALINGS)}.")
        return cls(kind, offset, divisor)

    def apply(self, X: AnyArray) -> FloatArray:
        return (np.asarray(X, np.float64) - self.offset) / self.divisor


def _magnitudes(X: AnyArray) -> FloatArray:
    """Widened first, because the most negative integer has no absolute value in its own type."""
    largest: FloatArray = np.maximum(X.max(axis=0).astype(np.float64), -X.min(axis=0).astype(np.float64))
    return largest


def _floored(divisor: FloatArray) -> FloatArray:
    """Keeps a nearly constant element from being amplified until it drowns the others."""
    varying = divisor[divisor > 0]
    if not varying.size:
        return np.ones_like(divisor)
    return np.maximum(divisor, DIVISOR_FLOOR * float(np.median(varying)))
