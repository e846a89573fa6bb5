"""The predictor in floating point: a weighted sum of similarities for each class."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tensim.model.algebra.landmarks import Landmarks
from tensim.model.algebra.similarity import similarities
from tensim.model.algebra.tensor import batches
from tensim.model.arrays import AnyArray, FloatArray
from tensim.model.fixed.formats import Size
from tensim.model.stages.scaling import Scaling


@dataclass(frozen=True, eq=False)
class Predictor:
    """`weights` is (features, classes), with the paper's 1/sqrt(M) folded in; `bias` is (classes,).

    A feature is a landmark or, with `per_mode`, number `mode * M + landmark`.
    """

    scaling: Scaling
    landmarks: Landmarks
    per_mode: bool
    weights: FloatArray
    bias: FloatArray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.landmarks.shape

    @property
    def size(self) -> Size:
        return Size(len(self.landmarks), self.landmarks.ranks, len(self.bias), self.per_mode)

    def similarities(self, X: AnyArray) -> FloatArray:
        """(n, features) for raw samples."""
        result = np.empty((len(X), self.size.features))
        for rows, features in self._batched_similarities(X):
            result[rows] = features
        return result

    def scores(self, X: AnyArray) -> FloatArray:
        """(n, classes) for raw samples, in working memory that does not grow with n."""
        result = np.empty((len(X), len(self.bias)))
        for rows, features in self._batched_similarities(X):
            result[rows] = features @ self.weights + self.bias
        return result

    def _batched_similarities(self, X: AnyArray) -> Iterator[tuple[slice, FloatArray]]:
        widest = max(self.scaling.offset.size, *(values.size for values in self.landmarks.values))
        for rows in batches(len(X), widest):
            yield rows, similarities(self.scaling.apply(X[rows]), self.landmarks, self.per_mode)
