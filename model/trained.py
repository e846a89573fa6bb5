"""A trained model: what `train` returns and the model file holds."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from tensim.model.algebra.tensor import batches
from tensim.model.arrays import AnyArray, FloatArray, IntArray
from tensim.model.checks import checked_samples
from tensim.model.errors import InputError
from tensim.model.stages import FixedModel, Outcome
from tensim.model.stages.predictor import Predictor


@dataclass(frozen=True, eq=False)
class Vectors:
    """Encoded samples (n, *shape) and the integer scores (n, classes) that every back end must give."""

    elements: IntArray
    scores: IntArray


@dataclass(frozen=True, eq=False)
class Model:
    """`classes` holds the user's labels in score order. `metadata` is any JSON; no result depends on it."""

    classes: AnyArray
    predictor: Predictor
    fixed: FixedModel
    test_vectors: Vectors
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.fixed.formats.shape

    def run(self, X: ArrayLike) -> Outcome:
        """The integer reference on raw samples, in bounded memory. What the host clips is saturated."""
        samples = checked_samples(X, self.shape)
        scores = np.empty((len(samples), len(self.classes)), np.int64)
        saturated = np.empty(len(samples), bool)
        for rows in batches(len(samples), self.fixed.formats.elements):
            elements, clipped = self.fixed.encode(samples[rows])
            outcome = self.fixed.run(elements)
            scores[rows], saturated[rows] = outcome.scores, outcome.saturated | clipped
        return Outcome(scores, scores.argmax(axis=1), saturated)

    def similarity_errors(self, X: AnyArray) -> FloatArray:
        """For each raw sample, how far the integer reference's K is from floating point at worst."""
        errors = np.empty(len(X))
        for rows in batches(len(X), self.fixed.formats.elements + self.fixed.size.features):
            quantised = self.fixed.similarities(self.fixed.encode(X[rows])[0])
            errors[rows] = np.abs(quantised - self.predictor.similarities(X[rows])).max(axis=1)
        return errors

    def predict(self, X: ArrayLike, backend: Literal["fixed", "float"] = "fixed") -> AnyArray:
        """Each sample's label, as the hardware gives it or in floating point."""
        if backend == "fixed":
            return self.classes[self.run(X).labels]
        if backend == "float":
            best: IntArray = self.predictor.scores(checked_samples(X, self.shape)).argmax(axis=1)
            return self.classes[best]
        raise InputError(f"there is no back end called {backend!r}. Choose fixed or float.")
