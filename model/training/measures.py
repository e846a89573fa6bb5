"""How good some held-out predictions are."""

from typing import Any

import numpy as np

from tensim.model.arrays import AnyArray
from tensim.model.training.ridge import sample_weights
from tensim.model.training.study import Study

DECIMALS = 6


def measures(study: Study, predicted: AnyArray) -> dict[str, Any]:
    """For the samples in use. A regression's are lists, with a figure for each target."""
    if not (targets := study.targets):
        right = predicted == study.labels
        return {
            "accuracy": round(float(right.mean()), DECIMALS),
            "balanced_accuracy": round(
                float(right @ sample_weights(study.labels, True) / len(right)), DECIMALS
            ),
        }
    errors = (predicted - targets.means) / targets.deviations - targets.standard[study.rows]
    squares = np.mean(errors**2, axis=0)
    return {
        "rmse": (np.sqrt(squares) * targets.deviations).tolist(),
        "mae": (np.abs(errors).mean(axis=0) * targets.deviations).tolist(),
        "r2": (1 - squares).round(DECIMALS).tolist(),
    }


def headline(measured: dict[str, Any]) -> float:
    """The accuracy, or the targets' mean R squared."""
    return round(float(np.mean(measured["accuracy" if "accuracy" in measured else "r2"])), DECIMALS)
