"""What other sizes of the chosen model would cost and score, so that a user can pick a point."""

from typing import Any

from tensim.model.training.assessment import resized_score
from tensim.model.training.measures import DECIMALS
from tensim.model.training.search import halvings
from tensim.model.training.selection import Choice, Final

Point = dict[str, Any]


def curves(final: Final, others: list[Choice], score: float) -> dict[str, list[Point]]:
    """`others` are the folds' choices, and `score` is the reported accuracy or R squared."""
    search, candidate, fixed = final.choice.search, final.choice.candidate, final.built.fixed
    study, name = search.study, "r2" if search.study.regression else "accuracy"
    alike = {choice.outer: choice for choice in others if choice.search is search}
    folds = [
        alike.get(fold) or Choice(search, search.choose(fold, False), fold, False)
        for fold in study.enough_folds
    ]
    landmarks = fixed.landmarks.count if fixed.landmarks else 0
    prototypes = fixed.prototypes.feature_count if fixed.prototypes else 0

    def point(landmarks: int, prototypes: int) -> Point:
        return {
            "products": search.products(search.resized(candidate, landmarks, prototypes)),
            name: round(resized_score(study, folds, landmarks, prototypes), DECIMALS),
            "method": search.method,
            "landmarks": landmarks,
            "prototypes": prototypes,
            "chosen": False,
        }

    chosen = {"products": fixed.products, name: score, "method": search.method}
    chosen |= {"landmarks": landmarks, "prototypes": prototypes, "chosen": True}
    fewer = [point(count, prototypes) for count in halvings(landmarks)][::-1]
    sizes = [
        (0, count)
        for count in (prototypes, *halvings(prototypes, 2))
        if count and (landmarks or count < prototypes)
    ]
    sizes += [
        larger for larger in search.larger_sizes(landmarks, prototypes) if larger != (landmarks, prototypes)
    ]
    found = {"cost_curve": _worthwhile([chosen, *fewer, *(point(*size) for size in sizes)], name)}
    if not study.regression:
        found["landmark_curve"] = [
            {"landmarks": one["landmarks"], name: one[name]} for one in (*fewer, chosen)
        ]
    return found


def _worthwhile(points: list[Point], name: str) -> list[Point]:
    """By rising cost: the chosen point, the dearest, and each that scores more than all cheaper ones."""
    points = sorted(points, key=lambda point: point["products"])
    kept: list[Point] = []
    for point in points:
        if point["chosen"] or point is points[-1] or all(point[name] > other[name] for other in kept):
            kept.append(point)
    return kept
