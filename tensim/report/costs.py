"""Accuracy against cost, from what training found, with the options that give each point."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Point:
    cost: int
    merit: float
    options: str  # of `tensim train`
    chosen: bool


@dataclass(frozen=True)
class CostCurve:
    unit: str
    measure: str
    points: list[Point]
    baseline: float


def cost_curve(found: Mapping[str, Any]) -> CostCurve | None:
    """None for a model that was not cross-validated. Release 0.1 counted only landmarks."""
    if found.get("cost_curve"):
        measure, key = ("R2", "r2") if "r2" in found else ("accuracy", "accuracy")
        points = [
            Point(point["products"], float(np.mean(point[key])), _options(point), point["chosen"])
            for point in found["cost_curve"]
        ]
        return CostCurve("products for one sample", measure, points, float(np.mean(found["baseline"][key])))
    if counted := found.get("landmark_curve"):
        points = [
            Point(
                point["landmarks"],
                point["accuracy"],
                f"--landmarks {point['landmarks']}",
                point is counted[-1],
            )
            for point in counted
        ]
        return CostCurve("landmarks", "accuracy", points, found["baseline"]["accuracy"])
    return None


def _options(point: Mapping[str, Any]) -> str:
    options = f"--method {point['method']} --landmarks {point['landmarks']}"
    return options if point["method"] == "paper" else f"{options} --prototypes {point['prototypes']}"
