"""From chosen settings and landmarks to a model: the final weights, in floats and in integers."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tensim.model.algebra.tensor import batches
from tensim.model.arrays import AnyArray, FloatArray, IntArray
from tensim.model.errors import CheckFailed
from tensim.model.fixed.formats import Form
from tensim.model.stages import FixedModel, FloatHead
from tensim.model.stages.predictor import Predictor
from tensim.model.stages.quantise import quantise
from tensim.model.trained import TEST_VECTORS, Model
from tensim.model.training.ridge import RidgePath, damp
from tensim.model.training.space import Space
from tensim.model.training.study import Study
from tensim.model.training.terms import landmarks_from
from tensim.model.training.trial import Candidate

MAX_BIAS_RATIO = 16  # to the largest weight, with which the bias shares a 16-bit format


def assemble(
    space: Space, candidate: Candidate, regularisation: float, ranked: IntArray
) -> tuple[Model, IntArray]:
    """The model, and its landmarks' indices in the training data. `ranked` lists pool places, best first."""
    study, target = space.study, space.target
    forms = study.options.forms and tuple(study.options.forms)
    predictor, fixed, places = _quantised(space, candidate, regularisation, ranked, forms)
    if target and not target.fits(fixed.formats, fixed.size):
        # The search could only forecast the forms; now they have been measured.
        choices = space.formats(candidate, [candidate.basis_bits], fixed.formats.forms)
        formats, count = target.best_formats(choices, fixed.size, exact=True)
        if not count:
            raise CheckFailed(f"the model does not fit {target.name}: {target.problem(choices, fixed.size)}")
        predictor, fixed, places = _quantised(space, candidate, regularisation, ranked[:count], formats.forms)
    if target or fixed.formats.basis_bits < 16:
        features = _features(study, lambda samples: fixed.similarities(fixed.encode(samples)[0]))
        fixed = fixed.with_head(FloatHead(*_fit(study, features, places, candidate.damping, regularisation)))
    return Model.of(study.classes, predictor, fixed, study.samples[study.rows[:TEST_VECTORS]]), study.rows[
        places
    ]


def _quantised(
    space: Space,
    candidate: Candidate,
    regularisation: float,
    places: IntArray,
    forms: tuple[Form, ...] | None,
) -> tuple[Predictor, FixedModel, IntArray]:
    """The landmarks keep the order that they have in the training data."""
    study = space.study
    places = places[np.argsort(study.rows[places])]
    scaling, rows = study.scaling(candidate.scale), study.rows[places]
    landmarks = landmarks_from(study.samples, rows, scaling, candidate.ranks)
    predictor = Predictor(study.shape, scaling, landmarks=landmarks, per_mode=candidate.per_mode)
    features = _features(study, predictor.similarities)
    weights, bias = _fit(study, features, places, candidate.damping, regularisation)
    predictor = replace(predictor, head=FloatHead(weights, bias))
    like = space.target.formats if space.target else None
    fixed = quantise(
        predictor, study.samples, study.samples[rows], basis_bits=candidate.basis_bits, forms=forms, like=like
    )
    return predictor, fixed, places


def _features(study: Study, similarities: Callable[[AnyArray], FloatArray]) -> FloatArray:
    parts = batches(len(study.rows), study.samples[0].size)
    return np.vstack([similarities(study.samples[study.rows[part]]) for part in parts])


def _fit(
    study: Study, features: FloatArray, places: IntArray, damping: float, regularisation: float
) -> tuple[FloatArray, FloatArray]:
    features = features.reshape(len(features), -1, len(places))
    damp(features, places, damping)
    weights, bias = RidgePath(study.problem(features, study.labels)).solution(regularisation)
    if np.abs(bias).max() > MAX_BIAS_RATIO * np.abs(weights).max():
        bias = bias - bias.mean()  # changes no label, and leaves a large lambda's tiny weights their bits
    return weights, bias
