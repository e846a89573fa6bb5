"""What training found, as the JSON under a model's `metadata["training"]`.

docs/guides/training.md lists the keys.
"""

from typing import Any, TypeVar

import numpy as np

from tensim.model.algebra.landmarks import Landmarks
from tensim.model.algebra.tensor import possible_ranks
from tensim.model.arrays import AnyArray, IntArray
from tensim.model.stages import FloatBands, FloatCentring, FloatCompression, FloatGain, Predictor
from tensim.model.trained import Model
from tensim.model.training.measures import DECIMALS, measures
from tensim.model.training.selection import Final
from tensim.model.training.study import Study
from tensim.model.training.validation import confusion_matrix

PROBE_SAMPLES = 32

Stage = TypeVar("Stage")


def fitted(study: Study, final: Final, model: Model) -> dict[str, Any]:
    landmark_samples, unknown = (
        study.rows[final.built.landmark_places],
        final.answers and final.answers.unknown,
    )
    errors = model.similarity_errors(study.samples[study.rows[:PROBE_SAMPLES]])
    return {
        "method": final.choice.search.method,
        "task": study.options.task,
        "samples": len(study.samples),
        "samples_used": len(study.rows),
        "products": int(model.fixed.products),
        "choices": _choices(study, final, model),
        "unknown": unknown
        and {
            "rate": float(study.options.unknown or 0),
            "rejected": round(unknown.rejected, DECIMALS),
            "caught": None if unknown.caught is None else round(unknown.caught, DECIMALS),
        },
        "landmark_samples": landmark_samples.tolist(),
        "similarity_error": round(float(errors.max()), DECIMALS),
        "spectra": _spectra(study, model.predictor, landmark_samples),
    }


def assessed(study: Study, predicted: AnyArray) -> dict[str, Any]:
    found = {"folds": study.fold_count, "grouped": study.held_out != "samples", "held_out": study.held_out}
    found |= measures(study, predicted)
    if not study.regression:
        found["confusion"] = confusion_matrix(study.labels, predicted, len(study.classes)).tolist()
    return found


def _choices(study: Study, final: Final, model: Model) -> dict[str, Any]:
    options, predictor, fixed = study.options, model.predictor, model.fixed
    landmarks, prototypes, bands = fixed.landmarks, fixed.prototypes, _stage(predictor, FloatBands)
    return {
        "ranks": list(landmarks.ranks) if landmarks else [0] * len(fixed.shapes[-1]),
        "similarity": "per-mode" if predictor.per_mode else "joint",
        "regularisation": final.choice.regularisation,
        "landmarks": landmarks.count if landmarks else 0,
        "landmark_choice": options.landmark_choice,
        "basis_bits": landmarks.basis_bits if landmarks else 16,
        "prototypes": prototypes.feature_count if prototypes else 0,
        "dimensions": len(prototypes.bias) if prototypes else 0,
        "compression": list(fixed.shapes[-1]) if _stage(predictor, FloatCompression) else None,
        "whitening": None,
        "landmark_share": 1.0,
        "bands": bands and {"length": bands.basis.shape[2], "bands": len(bands.basis), "steps": bands.steps},
        "centring": _stage(predictor, FloatCentring) is not None,
        "gain": _stage(predictor, FloatGain) is not None,
        "smooth": fixed.stream.smooth if fixed.stream else 1,
        "bias": bool(options.bias),
        "balance": bool(options.balance),
        "seed": int(options.seed),
    } | final.built.choices


def _stage(predictor: Predictor, kind: type[Stage]) -> Stage | None:
    return next((stage for stage in predictor.features if isinstance(stage, kind)), None)


def _spectra(study: Study, predictor: Predictor, landmark_samples: IntArray) -> list[dict[str, list[float]]]:
    if not len(landmark_samples):
        return []
    spread = landmark_samples[:: -(-len(landmark_samples) // PROBE_SAMPLES)]
    tensors = (predictor.tensors(study.samples[np.array([row])]) for row in spread)
    each = [Landmarks.of(tensor, possible_ranks(tensor.shape[1:])).values for tensor in tensors]
    summaries = []
    for values in map(np.vstack, zip(*each, strict=True)):
        low, median, high = np.percentile(values / values[:, :1], (10, 50, 90), axis=0).round(2 * DECIMALS)
        summaries.append({"low": low.tolist(), "median": median.tolist(), "high": high.tolist()})
    return summaries
