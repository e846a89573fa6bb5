import base64
import re
from dataclasses import replace

import numpy as np
import pytest
from toy import toy_data, toy_model

from tensim.boards.planning import estimate, fits
from tensim.boards.table import BOARDS
from tensim.evaluation import evaluate
from tensim.readers import read_dataset
from tensim.report import write_report
from tensim.report.accuracy import measure_accuracy, worst_similarity_error
from tensim.report.hardware import compare_boards
from tensim.report.ranges import signal_ranges

LABELS = ['"><script>alert(1)</script>', "$x_{$", "é & co"]
ICEBREAKER = BOARDS["icebreaker"]


@pytest.fixture(autouse=True)
def two_boards(monkeypatch):
    """Planning for the large boards takes seconds."""
    monkeypatch.setattr("tensim.report.hardware.BOARDS", dict(list(BOARDS.items())[:2]))


@pytest.fixture
def dataset(tmp_path):
    def dataset(X, y):
        np.savez(tmp_path / "data.npz", X=X, y=y)
        return read_dataset(tmp_path / "data.npz")

    return dataset


@pytest.fixture
def page(tmp_path, dataset, quick_simulator, monkeypatch):
    monkeypatch.setenv("TENSIM_SIMULATOR", quick_simulator)

    def page(model, X, y):
        write_report(tmp_path / "page.html", "<i>model", model, dataset(X, y), ICEBREAKER)
        return (tmp_path / "page.html").read_text(encoding="utf-8")

    return page


def test_the_page_is_whole_self_contained_and_keeps_labels_as_text(page):
    model, (X, y) = toy_model(labels=LABELS, landmarks=24, assess=True), toy_data(samples=8, seed=1)
    y[:2] = 2  # two wrong labels
    html = page(model, X, np.array(LABELS)[y])
    assert len(re.findall("<h2>", html)) == 8
    assert "<b>75.0%</b>" in html
    assert (
        f"{estimate(model.fixed.formats, model.fixed.size, ICEBREAKER).cycles.total:,} simulated cycles"
        in html
    )
    assert "&lt;script&gt;" in html and "é &amp; co" in html
    assert not re.search("<script|<i>model|href=|url\\(|@import|optimistic", html)
    images = re.findall(r'src="data:image/svg\+xml;base64,([^"]*)"', html)
    assert len(images) == html.count("src=") == 2
    assert "Mode 1: 2 of 3 kept" in base64.b64decode(images[1]).decode()


def test_a_shape_that_no_board_takes_still_gets_a_page(page):
    shape = (2, 2, 2, 2, 2)
    html = page(replace(toy_model(shape), metadata={}), *toy_data(shape))
    assert "Does not fit" in html and "order 1 to 4" in html and "Cycles by stage" not in html
    assert "prototypes include 6 of these samples" in html


def test_accuracy_shows_where_fixed_point_departs(dataset):
    model, (X, y) = toy_model(landmarks=24), toy_data(samples=9, seed=1)
    assert measure_accuracy(evaluate(model, dataset(X, y)), 3).differing_labels == 0
    swapped = replace(
        model.fixed, head=replace(model.fixed.head, weights=model.fixed.head.weights[:, [1, 0, 2]])
    )
    found = measure_accuracy(evaluate(replace(model, fixed=swapped), dataset(X, y)), 3)
    assert found.matrices == [[[0, 3, 0], [3, 0, 0], [0, 0, 3]], [[3, 0, 0], [0, 3, 0], [0, 0, 3]]]
    assert (found.differing_labels, found.mistakes) == (6, [(0, 1, 3), (1, 0, 3)])
    assert 0 < worst_similarity_error(model, X, np.zeros(9, bool)) < 0.02


def test_the_most_landmarks_fit_and_one_more_does_not():
    fixed = (model := toy_model((16, 16), ranks=(8, 8))).fixed
    most = compare_boards(model)[0].most_landmarks
    sizes = [replace(fixed.size, landmarks=count) for count in (most, most + 1)]
    assert [fits(fixed.formats, size, ICEBREAKER) for size in sizes] == [True, False]


def test_signal_ranges():
    X = toy_data(dtype="uint8")[0] // 4
    ranges = signal_ranges(toy_model(dtype="uint8"), X)
    assert (ranges[0].low, ranges[0].high, ranges[0].used_bits, ranges[0].bits) == (X.min(), X.max(), 6, 8)
    assert all(0 < signal.used_bits <= signal.bits for signal in ranges)
