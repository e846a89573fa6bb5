"""Fitting the head's probabilities and its threshold to scores of held-out samples."""

from math import floor

import numpy as np

from tensim.model.arrays import FloatArray, IntArray
from tensim.model.stages.head import softmax

_LOG_SHARPNESS_RANGE = (-7.0, 7.0)  # for scores of unit spread


def fit_sharpness(scores: FloatArray, labels: IntArray) -> float:
    """The factor on the scores whose softmax is likeliest. It changes no label.

    As in Platt's scaling, the targets stop short of certainty, so that faultless folds give a finite factor.
    """
    from scipy.optimize import minimize_scalar  # slow to import, and prediction never needs it

    count, classes = scores.shape
    spread = float(scores.std(axis=1).mean()) if count else 0.0
    if not spread:
        return 0.0
    targets = np.full(scores.shape, 1 / (count + 2) / (classes - 1))
    targets[np.arange(count), labels] = (count + 1) / (count + 2)

    def loss(log_sharpness: float) -> float:
        probabilities = softmax(scores * np.exp(log_sharpness) / spread)
        return float(-np.sum(targets * np.log(np.maximum(probabilities, np.finfo(float).tiny))))

    return float(np.exp(minimize_scalar(loss, bounds=_LOG_SHARPNESS_RANGE, method="bounded").x) / spread)


def fit_threshold(evidence: FloatArray, rate: float) -> float:
    """The value below which a new known sample's evidence falls with probability `rate`.

    The k-th lowest of n values has k / (n + 1) of new ones below it. A rate below the first is reached by
    continuing the lowest values as an exponential tail.
    """
    ordered = np.sort(evidence)
    rank = rate * (len(ordered) + 1)
    if rank >= 1 or len(ordered) < 2:
        return float(np.quantile(ordered, rate, method="weibull"))
    tail = ordered[: max(2, floor(len(ordered) ** 0.5))]
    return float(ordered[0] + np.log(rank) * (tail[-1] - tail[:-1]).mean())
