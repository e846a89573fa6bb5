"""The whole core against the integer reference. `verify` adds resets, stalls and corner samples itself."""

from dataclasses import replace

import numpy as np
import pytest
from toy import toy_data, toy_model

from tensim.hw.core import Core
from tensim.hw.image import model_image, result_words, sample_words
from tensim.hw.plan import Plan, small_plan
from tensim.hw.schedule import cycles
from tensim.model.errors import InputError
from tensim.model.fixed.formats import Form, Scaler
from tensim.model.stages.landmarks import LEFT_OUT
from tensim.model.training import train
from tensim.model.training.options import TrainingOptions
from tensim.sim.playback import play
from tensim.sim.verify import run_rtl, verify

P, G, W = Form.PROJECTION, Form.GRAM, Form.WIDE_GRAM


def elements_for(model, dtype="float64", samples=2):
    return model.fixed.encode(toy_data(model.shape, samples, len(model.classes), dtype, seed=1)[0])[0]


def assert_verifies(fixed, elements, plan, **options):
    found = verify(fixed, elements, plan, **options)
    found.require()
    assert (found.samples, found.mismatches) == (len(elements), 0)
    assert found.cycles == cycles(plan, fixed.size).total


def test_every_form_with_over_range_input(simulator):
    model = toy_model((3, 4, 2), forms=(W, P, G), similarity="per-mode", landmarks=3)
    X, _ = toy_data(model.shape, 3, seed=1)
    X[1] *= 1e4
    elements = model.fixed.encode(X)[0]
    assert model.fixed.run(elements).saturated.tolist() == [False, True, False]
    assert_verifies(model.fixed, elements, small_plan(model.fixed, 2, 2), simulator=simulator)


@pytest.mark.parametrize(
    ("shape", "dtype", "scaler", "options"),
    [
        ((7,), "int16", Scaler.ELEMENT, {"ranks": (1,), "scale": "standard", "forms": (P,), "basis_bits": 8}),
        ((5, 1), "uint16", Scaler.UNIFORM, {"forms": (G, P), "classes": 5}),
        ((2, 3, 1, 3), "uint8", Scaler.NONE, {"forms": (P, G, W, P), "basis_bits": 8, "classes": 2}),
    ],
    ids=["order 1", "order 2", "order 4"],
)
def test_odd_shapes_scalers_and_basis_widths(shape, dtype, scaler, options, quick_simulator):
    model = toy_model(shape, dtype=dtype, landmarks=5, **options)
    assert model.fixed.formats.scaler is scaler
    plan = small_plan(model.fixed, 1, 3)
    assert_verifies(model.fixed, elements_for(model, dtype), plan, simulator=quick_simulator)


def test_rank_deficient_landmarks(quick_simulator):
    X, y = toy_data((3, 3), 4, classes=2)
    X[0], X[1] = np.outer([1, 2, 3], [1, 0, -1]), 1
    options = TrainingOptions((2, 2), "none", "joint", 0.01, 4, "random", forms=(G, P), assess=False)
    fixed = train(X, y, options).fixed
    assert sorted((fixed.paper.levels[0] == LEFT_OUT).sum(axis=1)) == [0, 0, 1, 1]
    assert_verifies(fixed, fixed.encode(X[:2])[0], small_plan(fixed), simulator=quick_simulator)


@pytest.mark.parametrize(
    ("shape", "dtype", "word_elements"),
    [((9, 8), "uint8", 1), ((9, 5), "uint8", 2), ((7, 2, 2), "uint8", 8), ((7, 4), "int16", 1)],
    ids=["tiles wait for input", "words straddle slices", "input outruns tiles", "scaled"],
)
def test_tiles_start_before_the_sample_is_whole(shape, dtype, word_elements, quick_simulator):
    scale = "none" if dtype == "uint8" else "min"
    model = toy_model(shape, dtype=dtype, scale=scale, landmarks=3, forms=(G, *[P] * (len(shape) - 1)))
    plan = replace(small_plan(model.fixed, 2, 3), word_elements=word_elements)
    assert plan.overlaps_input
    assert_verifies(model.fixed, elements_for(model, dtype), plan, simulator=quick_simulator)


def random_case(seed):
    """A model, its input type, and a plan with room to spare."""
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    order = seed % 4 + 1
    shape = tuple(random.integers(1, (12, 7, 5, 4)[order - 1], order).tolist())
    shape = (shape[0] + 1, *shape[1:])
    dtype = pick("float64", "uint8", "int8", "int16", "uint16")
    model = toy_model(
        shape,
        classes=pick(2, 3, 7),
        dtype=dtype,
        ranks=tuple(min(pick(1, 2, 3), size, int(np.prod(shape)) // size) for size in shape),
        scale=pick("none", "none", "maxabs", "min"),
        similarity=pick("joint", "per-mode"),
        landmarks=pick(2, 5, 9),
        forms=tuple(pick(P, G, W) for _ in shape),
        basis_bits=pick(8, 16),
    )
    formats, size = model.fixed.formats, model.fixed.size
    compact = seed % 3 == 0
    groups, group_lanes = (1, pick(1, 2, 4)) if compact else (pick(1, 2, 3, 4), pick(1, 2, 3))
    gram = set(formats.forms) != {P}
    plan = Plan(
        formats,
        replace(size, landmarks=size.landmarks + pick(0, 3), classes=size.classes + pick(0, 2)),
        groups,
        group_lanes,
        term_units=pick(1, 2 - groups % 2),
        tile_rows=pick(1, groups) if gram else 1,
        tile_columns=pick(1, group_lanes) if gram else 1,
        word_elements=1 if formats.scaler_entries else pick(1, 2, 64 // formats.port.bits),
        buffers=1 if compact else pick(1, 2),
        compact=compact,
    )
    return model, dtype, plan


def load_and_classify(plan, fixed, elements):
    samples = [sample_words(plan, sample) for sample in elements]
    return [("load", {"words": model_image(plan, fixed)}), ("classify", {"samples": samples})]


@pytest.mark.parametrize("seed", range(8))
def test_random_shapes_and_plans_take_the_estimated_cycles(seed, quick_simulator):
    model, dtype, plan = random_case(seed)
    fixed, elements = model.fixed, elements_for(model, dtype)
    played = play(Core(plan), plan, load_and_classify(plan, fixed, elements), simulator=quick_simulator)
    assert played.results == [result_words(fixed.run(elements), index) for index in range(2)]
    assert played.cycles == [cycles(plan, fixed.size).total] * 2


def test_cycles_grow_linearly_to_ten_times_the_landmarks(quick_simulator):
    counts = (4, 12, 40)
    models = [toy_model((3, 2), 48, landmarks=n, landmark_choice="random", forms=(G, P)) for n in counts]
    plan, elements = small_plan(models[-1].fixed), elements_for(models[0], samples=1)
    steps = [step for model in models for step in load_and_classify(plan, model.fixed, elements)]
    played = play(Core(plan), plan, steps, simulator=quick_simulator)
    assert played.results == [result_words(model.fixed.run(elements), 0) for model in models]
    slopes = np.diff(played.cycles) / np.diff(counts)
    assert slopes[0] > 10
    assert slopes[1] == pytest.approx(slopes[0], rel=0.05)


def test_the_ice40_netlist(quick_simulator):
    model = toy_model((3, 2), dtype="int16", scale="min", landmarks=3, forms=(G, P))
    elements, plan = elements_for(model, "int16", 1), replace(small_plan(model.fixed), compact=True)
    assert_verifies(model.fixed, elements, plan, level="netlist", simulator=quick_simulator)


def test_the_rtl_back_end_answers_as_the_reference(quick_simulator, monkeypatch):
    monkeypatch.setenv("TENSIM_SIMULATOR", quick_simulator)
    model = toy_model((3, 2), landmarks=3, forms=(P, P))
    elements = elements_for(model, samples=3)
    elements[2, 0, 0] = 32767
    outcome, expected = run_rtl(model.fixed, elements), model.fixed.run(elements)
    assert (expected.scores < 0).any()
    assert outcome.scores.tolist() == expected.scores.tolist()
    assert outcome.labels.tolist() == expected.labels.tolist()
    assert outcome.saturated.tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (1, {"level": "gates"}, "rtl or netlist"),
        (0, {}, "no samples"),
    ],
)
def test_what_cannot_be_verified_is_refused(samples, options, message):
    model = toy_model()
    with pytest.raises(InputError, match=message):
        verify(model.fixed, model.test_vectors.elements[:samples], small_plan(model.fixed), **options)
