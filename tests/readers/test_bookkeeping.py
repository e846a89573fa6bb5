"""Clocks, counters and identifiers are left out under any name, and signals are not."""

import numpy as np
import pytest

from tensim.readers import read_dataset, read_for_model

RANDOM = np.random.default_rng(0)
ROWS = np.arange(40)
SIGNAL = RANDOM.normal(size=(40, 3)).round(3)
BOOKKEEPING = {
    "counter": ROWS + 1,
    "wrapping counter": (ROWS + 240) % 256,
    "seconds": (ROWS / 300).round(4),
    "jittery clock": 5000 + 20 * ROWS + RANDOM.integers(-3, 4, 40),
    "bursts since 1970": 1_700_000_000_000 + 40 * (ROWS // 4),
    "dates": [f"2024-03-01T23:59:{row + 10}.5Z" for row in ROWS],
    "times of day": [f"9:30:{row + 10}" for row in ROWS],
    "serial numbers": np.cumsum(RANDOM.integers(1, 90, 40)),
    "shuffled numbers": RANDOM.permutation(40),
    "subjects": 7 + ROWS // 10,
}


def table(name, column, place=0):
    rows = [["p", "q", "r"], *SIGNAL.tolist()]
    return [[*row[:place], cell, *row[place:]] for row, cell in zip(rows, [name, *column], strict=True)]


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("kind", BOOKKEEPING)
def test_under_any_name(write, kind, header):
    path = write(table("foo", BOOKKEEPING[kind])[not header :])
    found = read_dataset(path, label="file", rows="samples")
    assert found.X.tolist() == SIGNAL.tolist()
    assert ("left out column 'foo'" if header else "left out column 1") in str(found.notes)
    assert read_for_model(path, (3,), found.memory).X.tolist() == SIGNAL.tolist()


@pytest.mark.parametrize(
    ("name", "step", "rate"),
    [
        ("Time (s)", 2, 0.5),
        ("elapsedMicros", 500, 2000),
        ("t_ms", 0.25, 4000),
        ("t", 0.01, 100),
        ("tick", 4, 250),
    ],
)
def test_a_clocks_unit(write, name, step, rate):
    found = read_dataset(write(table(name, ROWS * step, place=2)), window=40)
    assert (found.X[0].tolist(), found.rate) == (SIGNAL.tolist(), rate)


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("rise time", RANDOM.random(40)),
        ("T", 20 + ROWS // 15 / 10),
        ("response", 1 - np.exp(-ROWS / 10)),
        ("count", RANDOM.poisson(40, 40)),
        ("dead", ROWS * 0),
        ("sample", RANDOM.integers(-500, 500, 40)),
        ("Id", RANDOM.random(40)),
        ("index", RANDOM.integers(300, 700, 40)),
    ],
)
def test_a_signal_is_kept(write, name, column):
    assert read_dataset(write(table(name, column, place=1)), label="file").shape == (40, 4)


def test_a_ramp_in_one_class_is_a_signal(write):
    write(table("level", ROWS * 2), "d/ramp.csv")
    write(table("level", RANDOM.integers(0, 80, 40)), "d/noise.csv")
    assert read_dataset("d", label="file").shape == (40, 4)


def test_one_new_row_loses_the_counter_that_the_training_rows_lost(write):
    found = read_dataset(write(table("", ROWS)[1:]), label="none", resize=5)
    new = read_for_model(write(table("", ROWS)[1:2], "new.csv"), (5,), found.memory)
    assert new.X.tolist() == found.X[:1].tolist()


def test_a_last_column_that_only_tells_the_files_apart(write):
    for number in (1, 2):
        write(table("activity", [number] * 40, place=3), f"d/{number}.csv")
    assert read_dataset("d", label="file").X.tolist() == [SIGNAL.tolist()] * 2


def test_minutes_and_seconds(write):
    found = read_dataset(write(table("Time", [f"12:{row + 10}.5" for row in ROWS])), window=40)
    assert (found.X[0].tolist(), found.rate) == (SIGNAL.tolist(), 1)
