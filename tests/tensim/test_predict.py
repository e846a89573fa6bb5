"""`tensim predict` on recordings, unknown inputs and regressions."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from chains import random_chain
from command_line import run, run_csv, run_json

from tensim.model.file import save
from tensim.model.stages import Outcome, Smoother


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def listener():
    """A streaming model as `model`, and what it says of the two recordings in `logs`."""
    chain = random_chain(
        1, stream=True, shape=(8, 2), dtype="int16", features=(), head="guarded", hop=4, smooth=2
    )
    save(chain.model, "model")
    Path("logs").mkdir()
    recordings = np.split(chain.recording(160), [100])
    for name, frames in zip("ab", recordings, strict=True):
        np.savetxt(f"logs/{name}.csv", frames, "%d", ",")
    return lambda smooth=None: Outcome.joined([chain.model.stream(smooth).push(one) for one in recordings])


def test_a_recording_gives_a_row_a_window_and_each_file_starts_afresh(listener):
    found, expected = run_csv("predict model logs"), listener()
    assert list(found)[:3] + list(found)[-4:] == [
        *("index", "label", "saturated"),
        *("file", "position", "confidence", "unknown"),
    ]
    assert found["file"] == ["logs/a.csv"] * 24 + ["logs/b.csv"] * 14
    assert list(map(int, found["position"])) == [*range(0, 93, 4), *range(0, 53, 4)]
    assert found["label"] == [f"class {label}" for label in expected.labels]
    assert list(map(int, found["unknown"])) == expected.unknown.tolist()
    assert 0 < expected.unknown.mean() < 1


@pytest.mark.parametrize("smooth", [1, 5])
def test_smoothing_can_be_changed_and_leaves_the_scores(listener, smooth):
    found, expected = run_json(f"predict model logs --smooth {smooth}"), listener(smooth)
    assert (
        found["labels"]
        == [f"class {label}" for label in expected.labels]
        != run_json("predict model logs")["labels"]
    )
    assert (found["unknown"], found["scores"]) == (expected.unknown.tolist(), listener().scores.tolist())


def test_the_smoothing_rule_is_the_guides():
    own = np.array([0, 0, 1, 0, 1, 1, 1, 1])
    steady = Smoother(3).push(Outcome(np.zeros((8, 2)), own, own == 2, own == 0))
    assert steady.labels.tolist() == [0] * 6 + [1] * 2 and steady.unknown.tolist() == [True] * 6 + [False] * 2


def test_every_back_end_gives_a_streams_results(listener, quick_simulator, monkeypatch):
    monkeypatch.setenv("TENSIM_SIMULATOR", quick_simulator)
    command = "predict model logs/b.csv --hop 16"
    fixed, floating = run_json(command), run_json(f"{command} --backend float")
    assert run_json(f"{command} --backend c") == run_json(f"{command} --backend rtl") == fixed
    assert (floating["labels"], floating["unknown"]) == (fixed["labels"], fixed["unknown"])
    np.testing.assert_allclose(floating["confidence"], fixed["confidence"], atol=0.03)


def test_windows_are_copied_out_a_batch_at_a_time(listener, monkeypatch):
    from tensim.model.windows import WindowArray

    sizes, take = [], WindowArray.__getitem__
    monkeypatch.setattr("tensim.model.algebra.tensor.WORKING_ELEMENTS", 10 * 16)
    monkeypatch.setattr(
        WindowArray, "__getitem__", lambda *both: sizes.append(len(take(*both))) or take(*both)
    )
    for backend in ("fixed", "float"):
        assert len(run_json(f"predict model logs --backend {backend}")["labels"]) == 38
    assert 0 < max(sizes) <= 10


def test_new_columns_follow_the_released_ones():
    chain = random_chain(2, stream=False, head="plain", outputs=2)
    save(chain.model, "model")
    np.save("new.npy", chain.samples)
    found = run_csv("predict model new.npy --files")
    assert list(found) == [
        "index",
        "label",
        "saturated",
        "score_class 0",
        "score_class 1",
        "file",
        "confidence",
    ]
    expected = chain.model.predict_proba(chain.samples).max(axis=1)
    np.testing.assert_allclose(np.array(found["confidence"], float), expected, atol=1e-4)
    assert run_json("predict model new.npy")["unknown"] == [False] * 24
    assert "train with --window" in run("predict model new.npy --smooth 2", status=2).stderr


@pytest.mark.parametrize("outputs", [1, 2])
def test_a_regression_gives_values_in_the_users_units(outputs):
    chain = random_chain(2, stream=False, head="regression", outputs=outputs)
    save(chain.model, "model")
    values = chain.model.predict(chain.samples)
    np.savez("new.npz", X=chain.samples, y=values + 2)
    found = run_json("predict model new.npz --backend c")
    assert (found["values"], found["labels"]) == (values.tolist(), None)
    assert found["errors"]["rmse"] == found["errors"]["mae"] == pytest.approx([2] * outputs)
    columns = run_csv("predict model new.npz")
    assert list(map(float, columns[f"value_target {outputs - 1}"])) == values.reshape(24, -1)[:, -1].tolist()
    assert "label" not in columns


@pytest.mark.parametrize("junk", [None, 5, "text", [1], {"options": None, "learned": 3, "fit": None}])
def test_metadata_of_another_form_is_passed_over(junk):
    chain = random_chain(2, stream=False, head="plain")
    save(replace(chain.model, metadata=dict.fromkeys(("reader", "training", "input"), junk)), "model")
    np.save("new.npy", chain.samples)
    assert run_json("predict model new.npy")["labels"] == chain.model.predict(chain.samples).tolist()
    assert run_json("estimate model")["fits"]
