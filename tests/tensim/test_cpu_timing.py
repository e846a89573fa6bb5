import platform
from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest
from c_programs import stream_chain
from chains import random_chain
from toy import toy_data, toy_model

from tensim.model.errors import CheckFailed
from tensim.model.fixed.formats import Form
from tensim.model.training import train
from tensim.model.training.options import TrainingOptions
from tensim.timing import cpu, stopwatch, tuned_c
from tensim.timing.cpu import BASELINES, first_correct, time_cpu
from tensim.timing.literal import literal_baseline
from tensim.timing.task import Task
from tensim.timing.tuned_c import c_baseline
from tensim.timing.tuned_numpy import numpy_baseline, similarities, steps

P, G = Form.PROJECTION, Form.GRAM
BANDS = ("bands", "centring", "scale", "compression")
CASES = {
    "a vector": ({"shape": (19,), "features": (), "landmarks": 3, "prototypes": 0}, [P]),
    "counts": ({"shape": (8, 16), "dtype": "uint8", "features": (), "landmarks": 20, "ranks": (4, 3)}, [G]),
    "every form": ({"shape": (7, 5, 3), "features": ("gain",), "landmarks": 5, "ranks": (2, 2, 2)}, [G, P]),
    "rank 0": ({"shape": (2, 1, 9, 21), "features": (), "landmarks": 35, "ranks": (1, 0, 3, 3)}, [P, G, G]),
    "wide": ({"shape": (21, 18, 5), "features": ("compression",), "prototypes": 150, "dimensions": 37}, [G]),
    "outputs": (
        {"shape": (6, 70), "features": ("centring", "compression"), "outputs": 18, "landmarks": 0},
        [],
    ),
    "bands": ({"shape": (40, 3), "features": BANDS, "head": "guarded", "landmarks": 3}, [P]),
}
STREAMS = {
    "frames": {"shape": (11, 3), "features": ("centring", "gain"), "hop": 3, "dtype": "int16"},
    "spectra": {"shape": (40, 2), "features": BANDS[:1], "step": 2, "hop": 4, "scale": "standard"},
    "gaps": {"shape": (30, 1), "features": BANDS[:1], "step": 4, "hop": 40},
}


def case(name):
    """Its task, and a form for each mode."""
    if name in STREAMS:
        chain, forms = stream_chain(**STREAMS[name]), [P]
    else:
        chain, forms = random_chain(0, stream=False, **CASES[name][0]), CASES[name][1]
    task = Task.of(chain.model, np.concatenate([chain.samples[:5], 0 * chain.samples[:1]]))
    landmarks = task.predictor.landmarks
    return task, dict(zip(np.flatnonzero(landmarks.ranks).tolist(), cycle(forms))) if landmarks else {}


def assert_right(baseline, task, error=5e-3):
    np.testing.assert_allclose(baseline.similarities, task.predictor.similarities(task.windows), atol=error)
    assert first_correct("it", task, [baseline], error) is baseline


@pytest.mark.parametrize("name", [*CASES, *STREAMS])
def test_every_baseline_gives_the_reference_answers(name, tmp_path, monkeypatch):
    monkeypatch.setattr(steps, "_TRIAL_SECONDS", 0)
    task, forms = case(name)
    assert_right(literal_baseline(task), task, 1e-6)
    assert_right(numpy_baseline(task, forms), task)
    assert_right(c_baseline(task, forms, tmp_path), task)


def test_a_stream_computes_only_the_new_spectra():
    task, _ = case("spectra")
    bands = task.predictor.features[0]
    assert task.samples.shape[1:] == (4, 2)
    assert task.fresh_steps(bands) == 2 < bands.steps


@pytest.mark.parametrize("choice", range(7))
def test_every_numpy_recipe_is_right_whichever_is_quickest(choice, monkeypatch):
    monkeypatch.setattr(similarities, "quickest", lambda recipes: (list(recipes) * 7)[choice])
    task, forms = case("every form")
    for form in (G, P):
        assert_right(numpy_baseline(task, dict.fromkeys(forms, form)), task)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="narrows an x86 vector unit")
@pytest.mark.parametrize(("narrower", "name"), [("-mno-avx512f", "bands"), ("-mno-avx", "wide")])
def test_the_c_is_right_and_in_bounds_on_narrower_vector_units(narrower, name, tmp_path, monkeypatch):
    compile_program = tuned_c.compile_program
    extra = [narrower, "-O0", "-fsanitize=address"]
    monkeypatch.setattr(
        tuned_c, "compile_program", lambda files, flags: compile_program(files, flags + extra)
    )
    task, forms = case(name)
    assert_right(c_baseline(task, forms, tmp_path), task)


def test_paced_calls_wait_for_their_samples(tmp_path):
    task, forms = case("a vector")
    for baseline in (numpy_baseline(task, forms), c_baseline(task, forms, tmp_path)):
        assert 1 <= len(baseline.paced(10 * stopwatch.PACE_SECONDS)) <= 11


@pytest.mark.parametrize("field", ["similarities", "scores"])
@pytest.mark.parametrize("fault", [0.03, np.nan])
def test_a_wrong_baseline_is_passed_over_or_refused(field, fault):
    task = case("a vector")[0]
    right = literal_baseline(task)
    wrong = replace(right, **{field: getattr(right, field) + fault})
    assert first_correct("it", task, [wrong, right], 0.02) is right
    with pytest.raises(CheckFailed, match="not timed"):
        first_correct("it", task, [wrong], 0.02)


def test_reals_too_large_for_float32_are_timed():
    X, y = toy_data()
    model = train(X * 1e30, y, TrainingOptions((2, 2), "none", "joint", 0.01, assess=False))
    times = time_cpu(model, X * 1e30, paced_seconds=0.05)
    assert list(times.microseconds) == list(BASELINES)
    assert all(value > 0 for value in times.microseconds.values())
    assert [name for name, paced in times.paced.items() if 0 < paced.median <= paced.p99] == ["numpy", "c"]


def test_what_was_not_timed_is_explained(monkeypatch):
    monkeypatch.setenv("CC", "no-such-cc")
    monkeypatch.setenv("OPENBLAS_L2_SIZE", "1")
    monkeypatch.setattr(cpu, "LARGEST_LITERAL_BASES", 0)
    times = time_cpu(toy_model(dtype="uint8"), toy_data(dtype="uint8")[0], paced_seconds=0)
    assert [name for name, value in times.microseconds.items() if value is None] == ["literal", "c"]
    for reason in ("no C compiler", "OPENBLAS_L2_SIZE", "full bases"):
        assert reason in " ".join(times.notes)
