import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
from toy import toy_data, toy_model

from benchmarks import latency
from benchmarks.command import CHECKOUT
from benchmarks.latency_page import Agreement, Measured, sections
from benchmarks.workloads import WORKLOADS, Workload
from tensim.model.errors import InputError
from tensim.timing.accelerator import CoreTimes
from tensim.timing.cpu import CpuTimes

TINY = Workload("tiny", "toy", 2, (2, 2), "none", targets_us={"icebreaker": 0.1})
CORE = CoreTimes("ulx3s-85f", 3000, 2900, 20, 100.0, True, 128, 0.5, 2000.0)


def run(folder, monkeypatch, *options):
    monkeypatch.setattr(sys, "argv", ["latency", str(folder), "--work", str(folder / "work"), *options])
    latency.main([TINY], folder)
    return (folder / "performance.md").read_text()


def test_a_tiny_workload_from_data_to_page(tmp_path, monkeypatch, quick_simulator):
    monkeypatch.setenv("TENSIM_SIMULATOR", quick_simulator)
    for seed, (part, count) in enumerate({"train": 6, "test": 24}.items()):
        X, y = toy_data(samples=count, seed=seed)
        np.savez(tmp_path / f"tiny_{part}.npz", X=X, y=y)
    shutil.copy(CHECKOUT / "docs/results/performance.md", tmp_path)
    with pytest.raises(InputError, match="without --cpu-only"):
        run(tmp_path, monkeypatch, "--cpu-only")
    page = run(tmp_path, monkeypatch, "--no-build")
    for expected in ("**planned**", "**missed by", "on 20 samples", "0 of 24", "latency DATA --no-build` on"):
        assert expected in page
    assert "tiny" in (tmp_path / "latency.svg").read_text()


def measured(core=CORE, **changes):
    fixed = toy_model().fixed
    agreement = replace(Agreement(200, 0.9, 2, 0, 0.06), **changes)
    cpu = CpuTimes({"literal": 300.0, "numpy": 15.0, "c": None}, ())
    return Measured(WORKLOADS[0], fixed.formats, fixed.size, agreement, {"ulx3s-85f": core}, cpu)


@pytest.mark.parametrize(
    ("core", "expected"),
    [
        (CORE, "30 us, met |"),
        (replace(CORE, routed=False), "met on paper"),
        (replace(CORE, cycles=3030), "**missed by 1.0%**"),
        (replace(CORE, cycles=100, clock_mhz=99.0), "**clock too low**"),
        ("it does not fit", "**No bitstream:** it does not fit"),
    ],
)
def test_every_kind_of_miss_is_shown(core, expected):
    assert expected in sections([measured(core)], "")["boards"]


def test_the_cpus_wins_are_shown():
    assert "| 300 us (10.00x) | **15.0 us (0.50x)** | - |" in sections([measured()], "")["comparison"]


def test_the_bounds_can_fail():
    assert measured().keeps_bounds
    assert not measured(labels_differ=3).keeps_bounds
    assert not measured(k_error=0.061).keeps_bounds
