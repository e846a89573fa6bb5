"""Algorithm 1, with everything that the caller leaves open chosen on the training data."""

from dataclasses import replace
from math import ceil
from typing import Any

from joblib import parallel_config
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from tensim.model.progress import Progress, silent
from tensim.model.trained import Model
from tensim.model.training import findings
from tensim.model.training.assembly import assemble
from tensim.model.training.assessment import assess
from tensim.model.training.options import TrainingOptions
from tensim.model.training.selection import Evidence, Search
from tensim.model.training.space import Space
from tensim.model.training.study import Study
from tensim.model.training.target import Target

ENOUGH_HELD_OUT = 1000  # samples, to choose lambda alone


def train(
    X: ArrayLike,
    y: ArrayLike,
    options: TrainingOptions | None = None,
    groups: ArrayLike | None = None,
    progress: Progress = silent,
    target: Target | None = None,
) -> Model:
    """`X` is (samples, *shape). A group's samples are held out together. `findings` lists the metadata."""
    study = Study(X, y, groups, options or TrainingOptions())
    # One BLAS thread is quickest on these small matrices, and makes every sum's order reproducible.
    with threadpool_limits(1), parallel_config("threading", n_jobs=study.options.jobs):
        progress(f"comparing settings on {study.search_count:,} samples")
        space = Space(study, target)
        search = Search(space)
        model, found = _fit(space, search, progress)
        if study.options.assess:
            kept = model.fixed.size.landmarks
            fewer = [1 << power for power in range((kept - 1).bit_length())]
            assessment = assess(space, search, fewer, progress)
            progress("cross-validating the baseline")
            found |= findings.assessed(study, assessment, kept)
        if target:
            found["fit"] = {"target": target.name}
            if study.options.assess:
                found["fit"] |= _cost_of_fitting(search.unconstrained, found["accuracy"], progress)
    return replace(model, metadata={"training": found | {"notes": findings.notes(study, found)}})


def _fit(space: Space, search: Search, progress: Progress) -> tuple[Model, dict[str, Any]]:
    study, options = space.study, space.study.options
    choice = search.choose()
    candidate, lambda_index = choice.candidate, choice.lambda_index
    progress(f"fitting ranks {','.join(map(str, candidate.ranks))} with scaling {candidate.scale}")
    trial = space.trial(candidate)
    if study.search_count < len(study.rows) and len(study.lambdas) > 1:
        progress(f"choosing lambda on {len(study.rows):,} samples")
        folds = min(study.fold_count, ceil(study.fold_count * ENOUGH_HELD_OUT / len(study.rows)))
        # With groups, the folds differ in kind, so no few of them stand for the rest.
        folds = study.fold_count if study.grouped else folds
        outcomes = [trial.held_out(frozenset({fold})) for fold in range(folds)]
        lambda_index = Evidence(study, candidate, outcomes).best_lambda()
    ranked = trial.landmarks(ranked=space.target is not None)
    model, landmark_samples = assemble(space, candidate, study.lambdas[lambda_index], ranked)
    return model, {
        "samples": len(study.samples),
        "samples_used": len(study.rows),
        "choices": {
            "scale": candidate.scale,
            "ranks": list(candidate.ranks),
            "similarity": "per-mode" if candidate.per_mode else "joint",
            "regularisation": study.lambdas[lambda_index],
            "damping": candidate.damping,
            "landmarks": len(landmark_samples),
            "landmark_choice": options.landmark_choice,
            "basis_bits": model.fixed.formats.basis_bits,
            "bias": bool(options.bias),
            "balance": bool(options.balance),
            "seed": int(options.seed),
        },
        "landmark_samples": landmark_samples.tolist(),
        "similarity_error": findings.similarity_error(study, model),
        "spectra": findings.spectra(study, model.predictor.scaling, landmark_samples),
    }


def _cost_of_fitting(search: Search, accuracy: float, progress: Progress) -> dict[str, Any]:
    """Against the same options without the target, on the same folds."""
    progress("training without the device's limits, to see what they cost")
    space, study = search.space, search.space.study
    free = search.choose().candidate
    unconstrained = findings.accuracies(study, assess(space, search, [], progress).predicted)["accuracy"]
    return {
        "unconstrained": {"landmarks": free.landmarks, "ranks": list(free.ranks), "accuracy": unconstrained},
        "cost": round(unconstrained - accuracy, findings.DECIMALS),
    }
