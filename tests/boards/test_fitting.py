from dataclasses import replace

import numpy as np
import pytest
from toy import toy_data, toy_model

from tensim.boards.fitting import train_for_board, train_like
from tensim.boards.planning import estimate, fits
from tensim.boards.table import BOARDS
from tensim.hw.plan import small_plan
from tensim.model.errors import CheckFailed, InputError
from tensim.model.fixed.formats import Form, Scaler
from tensim.model.training import space
from tensim.model.training.options import TrainingOptions

BOARD = BOARDS["icebreaker"]
QUICK = TrainingOptions(assess=False, jobs=1)


def latency_us(model):
    planned = estimate(model.fixed.formats, model.fixed.size, BOARD)
    planned.require()
    return planned.cycles.total / planned.clock_mhz


def test_a_model_that_fits_anyway_keeps_everything_and_costs_nothing():
    model = train_for_board(*toy_data(noise=0.1), BOARD, TrainingOptions(ranks=(2, 2), jobs=1))
    fit = model.metadata["training"]["fit"]
    assert (model.fixed.size.landmarks, model.fixed.formats.basis_bits) == (24, 16)
    assert (fit["target"], fit["cost"], fit["unconstrained"]["landmarks"]) == ("icebreaker", 0, 24)


def test_large_samples_give_up_gram_matrices_and_element_tables_and_fill_the_memory():
    X, y = toy_data((64, 64), samples=45, dtype="uint8")
    options = replace(QUICK, ranks=(32, 32), similarity="joint")
    counts = {}
    for bits in (16, 8):
        fixed = train_for_board(X, y, BOARD, replace(options, basis_bits=bits)).fixed
        counts[bits] = fixed.size.landmarks
        assert fixed.formats.forms == (Form.PROJECTION,) * 2 and fixed.formats.scaler is not Scaler.ELEMENT
        assert fits(fixed.formats, fixed.size, BOARD)
        assert not fits(fixed.formats, replace(fixed.size, landmarks=counts[bits] + 1), BOARD)
    assert counts[8] > 1.5 * counts[16]


def test_the_weights_are_refitted_on_the_quantised_similarities():
    X, y = toy_data((6, 5))
    options = replace(QUICK, basis_bits=8, scale="none", regularisation=1e-6, damping=0)
    model = train_for_board(X, y, BOARD, options)
    scores = model.run(X).scores * model.fixed.head.score_step
    unrefitted = model.fixed.with_head(model.predictor.head)
    stale = unrefitted.run(unrefitted.encode(X)[0]).scores * unrefitted.score_step
    targets = 2 * np.eye(3)[y] - 1
    assert np.abs(scores - targets).max() < np.abs(stale - targets).max() / 5


def test_a_latency_budget_is_met_and_a_tighter_one_costs_landmarks():
    X, y = toy_data((8, 6), samples=40)
    options = replace(QUICK, ranks=(4, 4), scale="none", similarity="joint")
    free = train_for_board(X, y, BOARD, options)
    budget = latency_us(free) / 2
    model = train_for_board(X, y, BOARD, options, latency_us=budget)
    assert 0.7 * budget < latency_us(model) <= budget
    assert model.fixed.size.landmarks < free.fixed.size.landmarks


def test_a_wrong_forecast_of_the_forms_is_corrected(monkeypatch):
    X, y = toy_data((8, 8), samples=40)
    X *= 0.3 ** np.arange(8)  # too steep for a 16-bit Gram matrix
    options = replace(QUICK, ranks=(8, 8), scale="none", similarity="joint")
    monkeypatch.setattr(space, "likely_forms", lambda *_: (Form.GRAM, Form.GRAM))
    budget = 0.6 * latency_us(train_for_board(X, y, BOARD, options))
    model = train_for_board(X, y, BOARD, options, latency_us=budget)
    assert model.fixed.formats.forms != (Form.GRAM, Form.GRAM) and latency_us(model) <= budget


@pytest.mark.parametrize(
    ("shape", "latency", "message"),
    [
        ((4, 3), 0.1, "within 0.1 us.*it takes"),
        ((300, 300), None, "choose ulx3s"),
        ((2,) * 5, None, "order 1 to 4"),
    ],
)
def test_what_cannot_fit_says_what_would(shape, latency, message):
    X, y = toy_data(shape, samples=3, dtype="uint8")
    with pytest.raises(CheckFailed, match=message):
        train_for_board(X, y, BOARD, replace(QUICK, scale="none"), latency_us=latency)


@pytest.mark.parametrize("latency", [0, -1, float("nan")])
def test_a_bad_budget_is_refused(latency):
    with pytest.raises(InputError, match="latency"):
        train_for_board(*toy_data(), BOARD, latency_us=latency)


@pytest.mark.parametrize(
    "built",
    [
        {"dtype": "uint8", "ranks": (3, 1), "basis_bits": 8},
        {"dtype": "int16", "scale": "standard", "similarity": "per-mode"},
        {"dtype": "float32", "forms": (Form.WIDE_GRAM, Form.PROJECTION)},
    ],
)
def test_a_model_trained_like_a_build_loads_into_it(built):
    plan = small_plan(toy_model(**built).fixed)
    X, y = toy_data(samples=30, classes=2, dtype=built["dtype"], seed=1, noise=0.1)
    model = train_like(X, y, plan, QUICK)
    plan.check(model.fixed)
    assert model.fixed.size.landmarks == 6 and (model.predict(X) == y).all()


@pytest.mark.parametrize(
    ("data", "options", "error", "message"),
    [
        ({"shape": (3, 4)}, {}, InputError, "3x4.*4x3"),
        ({"dtype": "float64"}, {}, InputError, "whole counts"),
        ({}, {"scale": "standard"}, InputError, "cannot apply"),
        ({"classes": 4}, {}, CheckFailed, "4 classes.*up to 3"),
        ({}, {"ranks": (3, 3)}, CheckFailed, "ranks 3,3.*ranks 2,2"),
        ({}, {"similarity": "per-mode"}, CheckFailed, "joint"),
    ],
)
def test_what_a_build_cannot_take_is_named(data, options, error, message):
    plan = small_plan(toy_model(dtype="uint8").fixed)
    with pytest.raises(error, match=message):
        train_like(*toy_data(**{"dtype": "uint8"} | data), plan, replace(QUICK, **options))
