import json

import pytest
from toy import toy_data, toy_model

from tensim.boards.flow.record import Build, write_record
from tensim.boards.planning import estimate
from tensim.boards.table import BOARDS
from tensim.model.errors import CheckFailed, InputError, ToolMissing
from tensim.sim.verify import Verification
from tensim.timing import accelerator, compare
from tensim.timing.compare import bench
from tensim.timing.cpu import CpuTimes

BOARD = BOARDS["icebreaker"]
X = toy_data()[0]


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(accelerator, "cached_build", lambda plan, board: None)
    monkeypatch.setattr(
        compare, "time_cpu", lambda *_: CpuTimes({"literal": 1e6, "numpy": 0.5, "c": None}, ())
    )
    return toy_model()


@pytest.fixture
def no_simulator(monkeypatch):
    def missing(*_, **__):
        raise ToolMissing("no simulator")

    monkeypatch.setattr(accelerator, "verify", missing)


def planned(model):
    return estimate(model.fixed.formats, model.fixed.size, BOARD)


def recorded_build(model, folder, fmax_mhz=30.0):
    build = Build(BOARD, planned(model).plan, bytes(8), 24.0, fmax_mhz, {}, folder)
    build.bitstream.write_bytes(b"bits")
    write_record(build)
    return build


def test_simulated_cycles_at_a_planned_clock(model, monkeypatch, quick_simulator):
    monkeypatch.setenv("TENSIM_SIMULATOR", quick_simulator)
    found, expected = bench(model, X, BOARD), planned(model)
    values = json.loads(json.dumps(found.to_json()))
    assert (values["cycles"], values["clock_mhz"]) == (expected.cycles.total, expected.clock_mhz)
    assert (
        values["core_us"]
        == values["cycles"] / values["clock_mhz"]
        == pytest.approx(1e6 / values["samples_per_second"])
    )
    assert values["cycles_after_input"] == expected.cycles.after_input
    assert 0 < values["multiplier_use"] < 1
    assert values["link_us"] > 10 * 2 * X[0].size  # ten bit times a byte
    assert list(values["cpu_us"]) == ["literal", "numpy", "c"]
    sources = [row[2] for row in found.rows()]
    assert "simulated cycles at a planned" in sources[0]
    assert ["the core is" in sources[-3], "the CPU is" in sources[-2], sources[-1]] == [
        True,
        True,
        "not timed",
    ]


def test_a_given_or_cached_build_gives_the_routed_clock(model, no_simulator, tmp_path, monkeypatch):
    build = recorded_build(model, tmp_path)
    given = bench(model, X, BOARD, build_directory=tmp_path)
    assert "calculated cycles at a routed 24 MHz" in given.rows()[0][2]
    assert given.notes == ("No simulator was found, so no RTL was run.",)
    monkeypatch.setattr(accelerator, "cached_build", lambda plan, board: build)
    assert bench(model, X, BOARD) == given


def test_a_build_that_cannot_run_the_model_is_refused(model, no_simulator, tmp_path):
    recorded_build(model, tmp_path)
    with pytest.raises(InputError, match="built for icebreaker"):
        bench(model, X, BOARDS["ulx3s-25f"], build_directory=tmp_path)
    with pytest.raises(CheckFailed, match="shape"):
        bench(toy_model((5, 3)), toy_data((5, 3))[0], BOARD, build_directory=tmp_path)
    recorded_build(model, tmp_path, fmax_mhz=20.0)
    with pytest.raises(InputError, match="missed its clock"):
        bench(model, X, BOARD, build_directory=tmp_path)


def test_a_wrong_core_is_not_timed(model, monkeypatch):
    wrong = Verification(2, 1, 100, "sample 0 differs", "icarus")
    monkeypatch.setattr(accelerator, "verify", lambda *_, **__: wrong)
    with pytest.raises(CheckFailed):
        bench(model, X, BOARD)
