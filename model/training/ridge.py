"""Regularised least squares on similarities, solved once for every lambda."""

from collections.abc import Iterator

import numpy as np

from tensim.model.arrays import AnyArray, FloatArray, IntArray

LAMBDAS = tuple(float(f"1e{power}") for power in range(-6, 7))  # the paper's grid


def sample_weights(labels: IntArray, balance: bool) -> FloatArray:
    """Weights that average 1 and, with `balance`, give every class the same total."""
    if not balance:
        return np.ones(len(labels))
    counts = np.bincount(labels)
    weights: FloatArray = len(labels) / (np.count_nonzero(counts) * counts[labels])
    return weights


def class_targets(labels: IntArray, classes: IntArray) -> FloatArray:
    """One class against the rest: +1 and -1."""
    return np.where(labels[:, None] == classes, 1.0, -1.0)


def damp(features: AnyArray, own_rows: IntArray, damping: float) -> None:
    """Lower each landmark's K against itself, in place, towards its K against its nearest other sample.

    A landmark scores exactly 1 against itself, which no new sample comes near, and least squares leans
    on that spike. `features` is (n, similarities a landmark, landmarks); `own_rows` is each landmark's row.
    """
    diagonal = own_rows, slice(None), np.arange(len(own_rows))
    own = features[diagonal]
    features[diagonal] = -1
    features[diagonal] = own + damping * (features.max(axis=0).T - own)


class LeastSquares:
    """Features and targets, centred and weighted. Centring leaves the bias unpenalised."""

    def __init__(self, features: AnyArray, targets: FloatArray, weights: FloatArray, bias: bool) -> None:
        """`features` is (n, ...), `targets` (n, outputs) and `weights` (n,)."""
        columns = features.reshape(len(features), -1).astype(np.float64)
        shares = weights / len(weights) * bias
        self.feature_mean, self.target_mean = shares @ columns, shares @ targets
        columns -= self.feature_mean
        columns *= np.sqrt(weights)[:, None]
        self.features: FloatArray = columns.reshape(features.shape)
        self.targets = (targets - self.target_mean) * np.sqrt(weights)[:, None]


class RidgePath:
    """The weights for any lambda, from one eigendecomposition of the smaller side.

    The penalty is lambda times `penalty`: the number of landmarks gives Algorithm 1's K / sqrt(landmarks).
    """

    def __init__(self, problem: LeastSquares, penalty: float = 1.0) -> None:
        columns = problem.features.reshape(len(problem.features), -1)
        if len(columns) < columns.shape[1]:
            energies, vectors = np.linalg.eigh(columns @ columns.T)
            self._directions, self._loadings = columns.T @ vectors, vectors.T @ problem.targets
        else:
            energies, vectors = np.linalg.eigh(columns.T @ columns)
            self._directions, self._loadings = vectors, vectors.T @ (columns.T @ problem.targets)
        self._energies = np.maximum(energies, 0.0)[:, None]
        self._penalty = penalty
        self._feature_mean, self._target_mean = problem.feature_mean, problem.target_mean

    def solution(self, regularisation: float) -> tuple[FloatArray, FloatArray]:
        """Weights (features, outputs) that multiply the features themselves, and the bias (outputs,)."""
        weights = self._directions @ self._coefficients(regularisation)
        return weights, self._target_mean - self._feature_mean @ weights

    def scores(self, features: AnyArray, lambdas: tuple[float, ...]) -> Iterator[FloatArray]:
        """(n, outputs) of other samples, for each lambda in turn."""
        coordinates = (features.reshape(len(features), -1) - self._feature_mean) @ self._directions
        return (coordinates @ self._coefficients(strength) + self._target_mean for strength in lambdas)

    def _coefficients(self, regularisation: float) -> FloatArray:
        shrunk: FloatArray = self._loadings / (self._energies + regularisation * self._penalty)
        return shrunk
