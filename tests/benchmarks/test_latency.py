from dataclasses import replace
from types import SimpleNamespace

import pytest
from toy import toy_data, toy_model

from benchmarks.latency import cores, cpu
from benchmarks.latency.subjects import Subject
from tensim.model.errors import CheckFailed
from tensim.timing.cpu import CpuTimes, Paced


@pytest.fixture
def subject():
    return Subject("toy", toy_model(), *toy_data(samples=24, seed=1))


def test_a_row_has_one_models_accuracy_and_every_boards_latency(subject):
    row = cores.on_every_board([subject]).splitlines()[2]
    assert f"| {subject.accuracy:.3f} |" in row
    assert row.count(" us") == 5


def test_a_core_that_is_one_cycle_out_fails_the_benchmark(subject, monkeypatch, verilator):
    true = cores.verified(subject, "icebreaker").require().cycles
    monkeypatch.setattr(cores, "verify", lambda *_: SimpleNamespace(cycles=true + 1, require=lambda: None))
    with pytest.raises(CheckFailed, match=f"says {true:,}"):
        cores.verified(subject, "icebreaker")


def test_the_bounds_on_the_integers_can_fail(subject):
    assert cores.check_agreement(subject, 0.06)[0] == "0 of 24"
    with pytest.raises(CheckFailed, match="change 0 labels"):
        cores.check_agreement(subject, 1e-9)
    head = subject.model.fixed.head
    upside_down = replace(subject.model.fixed, head=replace(head, weights=-head.weights))
    with pytest.raises(CheckFailed, match="change 24 labels"):
        cores.check_agreement(replace(subject, model=replace(subject.model, fixed=upside_down)), 0.06)


def test_the_cpus_wins_are_shown(tmp_path):
    times = CpuTimes({"numpy": 15.0, "c": 2.0}, (), {"numpy": Paced(40, 90), "c": Paced(8, 20)})
    row = cpu.times_table(["toy"], [10.0], [times]).splitlines()[2]
    assert [cell.strip().startswith("**") for cell in row.split("|")[3:-1]] == [True, True] + [False] * 4
    cpu.draw(["toy"], [10.0], [times], tmp_path / "chart.svg")
    assert "toy" in (tmp_path / "chart.svg").read_text()
