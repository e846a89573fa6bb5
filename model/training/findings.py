"""What training found, as the JSON under a model's `metadata["training"]`.

Always:
    samples, samples_used   how many were given, and how many the fit had room for
    choices                 scale, ranks, similarity, regularisation, damping, landmarks, landmark_choice,
                            basis_bits, bias, balance, seed
    landmark_samples        each landmark's index in the training data
    spectra                 for each mode, `low`, `median` and `high`: lists of the singular values,
                            kept or not, as fractions of the largest (10th, 50th and 90th percentile)
    similarity_error        the integer reference's worst error in K, on some training samples
    notes                   sentences to show the user

Unless `assess` was off, by nested cross-validation:
    folds, grouped          how many folds, and whether they followed the user's groups
    accuracy, balanced_accuracy
    confusion               a row for each true class and a column for each predicted one
    baseline                name, accuracy, balanced_accuracy, on the same folds
    landmark_curve          a list of {landmarks, accuracy}, ending at the model's own

With a board or an existing build:
    fit                     target; unless `assess` was off, also `unconstrained` (the landmarks, ranks and
                            accuracy of training without the target) and `cost`, the accuracy given up
"""

from typing import Any

import numpy as np

from tensim.model.algebra.landmarks import Landmarks
from tensim.model.algebra.tensor import possible_ranks
from tensim.model.arrays import IntArray
from tensim.model.stages.scale import Scaling
from tensim.model.trained import Model
from tensim.model.training import baseline
from tensim.model.training.assessment import Assessment
from tensim.model.training.ridge import sample_weights
from tensim.model.training.study import Study
from tensim.model.training.validation import confusion_matrix

PROBE_SAMPLES = 32
LARGE_ERROR = 0.1  # in K
DECIMALS = 6


def accuracies(study: Study, predicted: IntArray) -> dict[str, float]:
    right = predicted == study.labels
    return {
        "accuracy": round(float(right.mean()), DECIMALS),
        "balanced_accuracy": round(float(right @ sample_weights(study.labels, True) / len(right)), DECIMALS),
    }


def spectra(study: Study, scaling: Scaling, landmark_samples: IntArray) -> list[dict[str, list[float]]]:
    spread = landmark_samples[:: -(-len(landmark_samples) // PROBE_SAMPLES)]
    ranks = possible_ranks(study.shape)
    each = [Landmarks.of(scaling.apply(study.samples[[row]]), ranks).values for row in spread]
    summaries = []
    for values in map(np.vstack, zip(*each, strict=True)):
        low, median, high = np.percentile(values / values[:, :1], (10, 50, 90), axis=0).round(2 * DECIMALS)
        summaries.append({"low": low.tolist(), "median": median.tolist(), "high": high.tolist()})
    return summaries


def similarity_error(study: Study, model: Model) -> float:
    return round(float(model.similarity_errors(study.samples[study.rows[:PROBE_SAMPLES]]).max()), DECIMALS)


def assessed(study: Study, assessment: Assessment, landmarks: int) -> dict[str, Any]:
    curve = {**assessment.with_fewer, landmarks: assessment.predicted}
    return {
        "folds": study.fold_count,
        "grouped": study.grouped,
        **accuracies(study, assessment.predicted),
        "confusion": confusion_matrix(study.labels, assessment.predicted, len(study.classes)).tolist(),
        "baseline": {"name": baseline.NAME, **accuracies(study, baseline.baseline_predictions(study))},
        "landmark_curve": [
            {"landmarks": count, "accuracy": accuracies(study, predicted)["accuracy"]}
            for count, predicted in curve.items()
        ],
    }


def notes(study: Study, found: dict[str, Any]) -> list[str]:
    """What a user should know before trusting the figures."""
    said, kept, asked = [], found["choices"]["landmarks"], study.options.landmarks
    if found["samples_used"] < found["samples"]:
        said.append(
            f"Training used {found['samples_used']:,} of {found['samples']:,} samples, to bound memory."
        )
    if asked is not None and kept < asked:
        said.append(f"The model has {kept} landmarks, not {asked}: no more were usable or would fit.")
    elif asked is None and kept == study.most_landmarks < found["samples"]:
        said.append(f"The model has the default limit of {kept} landmarks. Ask for more to raise it.")
    if found["similarity_error"] > LARGE_ERROR and found["choices"]["basis_bits"] == 16:
        said.append(
            f"In fixed point a similarity is off by up to {found['similarity_error']:.2f}, so the hardware's "
            "accuracy may differ. Lower ranks help; so does building again, if a build imposed the formats."
        )
    if "accuracy" not in found:
        return said
    # Two standard errors of an accuracy are at most 1 / sqrt(samples).
    ours, noise = found["balanced_accuracy"], float(len(study.rows) ** -0.5)
    if found["baseline"]["balanced_accuracy"] > ours + noise:
        said.append(f"An {baseline.NAME} does clearly better: this method may not suit the data.")
    chance = 1 / len(study.classes)
    if ours < chance + 2 * noise * (chance * (1 - chance)) ** 0.5:
        said.append("The cross-validated accuracy is no better than guessing.")
    folds_seen = np.array(
        [len(set(study.folds[study.labels == label])) for label in range(len(study.classes))]
    )
    if (scarce := int((folds_seen < 3).sum())) > 0:
        unit = "groups" if study.grouped else "distinct samples"
        said.append(
            f"{scarce} of {len(study.classes)} classes have fewer than three {unit}. Holding one out "
            "leaves little to learn from, so the cross-validated accuracy is pessimistic."
        )
    return said
