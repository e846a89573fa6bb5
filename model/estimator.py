"""The scikit-learn face of training."""

import os
from collections.abc import Sequence
from dataclasses import fields
from math import prod
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from tensim.model import file as modelfile
from tensim.model.arrays import AnyArray, FloatArray
from tensim.model.checks import checked_samples, shape_text
from tensim.model.errors import InputError
from tensim.model.training import train
from tensim.model.training.options import TrainingOptions


class TensorSimilarityClassifier(ClassifierMixin, BaseEstimator):
    """Classifies tensors by their similarity to landmarks taken from the training set.

    `X` is (samples, *shape), or flat row-major rows together with `shape`. The other parameters are those of
    `TrainingOptions`: whatever is left at None or "auto" is chosen by cross-validation on the training data.
    Predictions are in floating point; `model_.predict` gives the hardware's.

    Fitted attributes: `classes_`; `model_`, the trained `Model`; `findings_`, its choices and, with
    `assess`, a cross-validated accuracy, a confusion matrix and a baseline.
    """

    def __init__(
        self,
        *,
        shape: Sequence[int] | None = None,
        ranks: Sequence[int] | None = None,
        scale: str = "auto",
        similarity: str = "auto",
        regularisation: float | None = None,
        landmarks: int | None = None,
        landmark_choice: str = "greedy",
        damping: float | None = None,
        bias: bool = True,
        balance: bool = True,
        assess: bool = False,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.shape = shape
        self.ranks = ranks
        self.scale = scale
        self.similarity = similarity
        self.regularisation = regularisation
        self.landmarks = landmarks
        self.landmark_choice = landmark_choice
        self.damping = damping
        self.bias = bias
        self.balance = balance
        self.assess = assess
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Samples that share a value of `groups` are held out together."""
        samples, labels = validate_data(self, X, y, allow_nd=True)
        check_classification_targets(labels)
        self.model_ = train(self._shaped(samples), labels, self._options(), groups)
        self.classes_: AnyArray = np.unique(labels)
        self.findings_: dict[str, Any] = self.model_.metadata["training"]
        return self

    def decision_function(self, X: ArrayLike) -> FloatArray:
        """(samples, classes) scores; for two classes, (samples,), positive for the second."""
        scores = self._scores(X)
        return (scores[:, 1] - scores[:, 0]) / 2 if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> AnyArray:
        best: AnyArray = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file that the command line takes."""
        check_is_fitted(self)
        modelfile.save(self.model_, path)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _scores(self, X: ArrayLike) -> FloatArray:
        check_is_fitted(self)
        samples = self._shaped(validate_data(self, X, allow_nd=True, reset=False))
        return self.model_.predictor.scores(checked_samples(samples, self.model_.shape))

    def _shaped(self, samples: AnyArray) -> AnyArray:
        if self.shape is None:
            return samples
        if samples.shape[1:] not in (tuple(self.shape), (prod(self.shape),)):
            raise InputError(
                f"each sample is {shape_text(samples.shape[1:])}, but shape is {shape_text(self.shape)}. "
                f"Give samples of that shape, or flat rows of {prod(self.shape)} values."
            )
        return samples.reshape(len(samples), *self.shape)

    def _options(self) -> TrainingOptions:
        shared = {field.name for field in fields(TrainingOptions)}
        settings = {name: value for name, value in self.get_params().items() if name in shared}
        state = self.random_state
        seed = int(state) if isinstance(state, Integral) else check_random_state(state).randint(1 << 31)
        return TrainingOptions(**settings, jobs=self.n_jobs, seed=seed)
