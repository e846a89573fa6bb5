"""Nested cross-validation: each fold judges a model whose every choice was made without it."""

from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from tensim.model.arrays import IntArray
from tensim.model.progress import Progress
from tensim.model.training.selection import Search
from tensim.model.training.space import Space
from tensim.model.training.trial import Candidate

MAX_THREADS = 2  # each holds every similarity of a large set


@dataclass(frozen=True, eq=False)
class Assessment:
    """Held-out predictions for the study's samples, and the same with fewer landmarks, by their number."""

    predicted: IntArray
    with_fewer: dict[int, IntArray]


def assess(space: Space, search: Search, counts: list[int], progress: Progress) -> Assessment:
    study = space.study
    predicted = np.zeros(len(study.rows), np.int64)
    with_fewer = {count: predicted.copy() for count in counts}
    judges: dict[Candidate, list[tuple[int, int]]] = {}
    for fold in range(study.fold_count):
        progress(f"choosing again without fold {fold + 1} of {study.fold_count}")
        choice = search.choose(fold)
        judges.setdefault(choice.candidate, []).append((fold, choice.lambda_index))

    def score(candidate: Candidate, folds: list[tuple[int, int]]) -> None:
        trial = space.trial(candidate)
        for fold, lambda_index in folds:
            held = frozenset({fold})
            landmarks = trial.landmarks(held, ranked=bool(counts))
            for count, predictions in {len(study.rows): predicted, **with_fewer}.items():
                outcome = trial.held_out(held, landmarks[:count])
                predictions[outcome.rows] = outcome.predicted[lambda_index]

    progress("scoring each fold")
    Parallel(min(MAX_THREADS, effective_n_jobs(None)), require="sharedmem")(
        delayed(score)(candidate, folds) for candidate, folds in judges.items()
    )
    return Assessment(predicted, with_fewer)
