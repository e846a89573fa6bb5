import platform
from dataclasses import replace

import numpy as np
import pytest
from toy import toy_data, toy_model

from tensim.model.errors import CheckFailed
from tensim.model.fixed.formats import Form
from tensim.model.training import train
from tensim.model.training.options import TrainingOptions
from tensim.timing import cpu, tuned_c, tuned_numpy
from tensim.timing.baseline import Task
from tensim.timing.cpu import BASELINES, first_correct, time_cpu
from tensim.timing.literal import literal_baseline
from tensim.timing.tuned_c import c_baseline
from tensim.timing.tuned_numpy import numpy_baseline

P, G = Form.PROJECTION, Form.GRAM
CASES = [
    ({"shape": (19,), "ranks": (2,)}, (P,)),
    ({"shape": (8, 16), "dtype": "uint8", "landmarks": 20, "scale": "min"}, (G, G)),
    ({"shape": (7, 5, 3), "dtype": "int16", "scale": "standard", "similarity": "per-mode"}, (G, P, G)),
    ({"shape": (2, 1, 9, 21), "classes": 18, "samples": 40, "landmarks": 35}, (P, G, G, G)),
]


def task_of(options):
    X, _ = toy_data(options["shape"], 5, dtype=options.get("dtype", "float32"), seed=1)
    X[-1] = 0
    return Task(toy_model(**options).predictor, X)


@pytest.mark.parametrize(("options", "forms"), CASES)
def test_every_baseline_gives_the_reference_answers(options, forms, tmp_path):
    task = task_of(options)
    for baseline, error in [
        (literal_baseline(task), 1e-9),
        (numpy_baseline(task, forms), 5e-3),
        (c_baseline(task, forms, tmp_path), 5e-3),
    ]:
        np.testing.assert_allclose(
            baseline.similarities, task.predictor.similarities(task.samples), atol=error
        )
        np.testing.assert_allclose(baseline.scores, task.predictor.scores(task.samples), atol=10 * error)


@pytest.mark.parametrize("choice", range(7))
def test_every_numpy_recipe_is_right_whichever_is_quickest(choice, monkeypatch):
    monkeypatch.setattr(tuned_numpy, "_quickest", lambda recipes: (list(recipes) * 7)[choice])
    task = task_of(CASES[2][0])
    expected = task.predictor.similarities(task.samples)
    for forms in [(G, G, G), (P, P, P)]:
        np.testing.assert_allclose(numpy_baseline(task, forms).similarities, expected, atol=5e-3)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="narrows an x86 vector unit")
@pytest.mark.parametrize("narrower", ["-mno-avx512f", "-mno-avx"])
def test_the_c_is_right_and_in_bounds_on_narrower_vector_units(narrower, tmp_path, monkeypatch):
    compile_program = tuned_c.compile_program
    extra = [narrower, "-O1", "-fsanitize=address"]
    monkeypatch.setattr(
        tuned_c, "compile_program", lambda files, flags: compile_program(files, flags + extra)
    )
    options, forms = CASES[3]
    task = task_of(options)
    expected = task.predictor.similarities(task.samples)
    np.testing.assert_allclose(c_baseline(task, forms, tmp_path).similarities, expected, atol=5e-3)


@pytest.mark.parametrize("field", ["similarities", "scores"])
@pytest.mark.parametrize("fault", [0.03, np.nan])
def test_a_wrong_baseline_is_passed_over_or_refused(field, fault):
    task = task_of(CASES[0][0])
    right = literal_baseline(task)
    wrong = replace(right, **{field: getattr(right, field) + fault})
    assert first_correct("it", task, [wrong, right], 0.02) is right
    with pytest.raises(CheckFailed, match="not timed"):
        first_correct("it", task, [wrong], 0.02)


def test_reals_too_large_for_float32_are_timed():
    X, y = toy_data()
    model = train(X * 1e30, y, TrainingOptions((2, 2), "none", "joint", 0.01, assess=False))
    times = time_cpu(model, X * 1e30)
    assert list(times.microseconds) == list(BASELINES)
    assert all(value > 0 for value in times.microseconds.values())


def test_what_was_not_timed_is_explained(monkeypatch):
    monkeypatch.setenv("CC", "no-such-cc")
    monkeypatch.setenv("OPENBLAS_L2_SIZE", "1")
    monkeypatch.setattr(cpu, "LARGEST_LITERAL_BASES", 0)
    times = time_cpu(toy_model(dtype="uint8"), toy_data(dtype="uint8")[0])
    assert [name for name, value in times.microseconds.items() if value is None] == ["literal", "c"]
    for reason in ("no C compiler", "OPENBLAS_L2_SIZE", "full bases"):
        assert reason in " ".join(times.notes)
