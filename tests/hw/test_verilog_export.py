import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from toy import toy_data, toy_model

from tensim.hw.plan import Plan
from tensim.hw.schedule import cycles
from tensim.hw.verilog_export import export_verilog
from tensim.model.fixed.formats import Form
from tensim.sim.runner import run_bench

NO_MODEL, WRONG_LENGTH = [1 << 17], [1 << 18]


@pytest.fixture(scope="module")
def model():
    labels = ['*/ "café" `x`', "=1+1", "<b>\n# two"]
    return toy_model((3, 5), labels=labels, landmarks=3, scale="standard", forms=(Form.GRAM, Form.PROJECTION))


@pytest.fixture(scope="module")
def plan(model):
    return Plan(model.fixed.formats, model.fixed.size, 1, 2, word_elements=2)


@pytest.fixture(scope="module")
def folder(model, plan, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "my core"
    assert sorted(export_verilog(model, plan, folder)) == sorted(folder.iterdir())
    return folder


def packets(path, count):
    return np.reshape([int(word, 16) for word in path.read_text().split()], (count, -1)).tolist()


def test_axi_packets_of_the_right_and_wrong_lengths(model, folder, simulator):
    count = len(model.test_vectors.scores)
    samples, results = packets(folder / "samples.hex", count), packets(folder / "results.hex", count)
    assert (
        np.array(results, np.uint32)[:, :-1].astype(np.int32).tolist() == model.test_vectors.scores.tolist()
    )
    first = samples[0]
    job = {
        "image": packets(folder / "model.hex", 1)[0],
        "before": [first, first * 2, first],
        "after": [*samples, first[:-1], samples[1], [*first, 0], first[:1], first * 100, samples[2]],
    }
    sources = {"core.v": (folder / "tensim_core.v").read_text()}
    bench = Path(__file__).with_name("axi_bench.py")
    before, after = run_bench(sources, bench, job, top="tensim_core", simulator=simulator)
    assert before == [NO_MODEL, WRONG_LENGTH, NO_MODEL]
    assert after == [*results, WRONG_LENGTH, results[1], *[WRONG_LENGTH] * 3, results[2]]


def test_the_pages_command_passes_and_can_fail(folder, quick_simulator, tmp_path):
    if quick_simulator != "icarus":
        pytest.skip("the page's command needs Icarus")
    command = re.search(r"^    (iverilog .*)", (folder / "README.md").read_text(), re.M).group(1)
    for path in folder.iterdir():
        (tmp_path / path.name).write_bytes(path.read_bytes())

    def run():
        return subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True).stdout

    assert run().startswith("PASS")
    (tmp_path / "results.hex").write_text("00000001\n" + (folder / "results.hex").read_text()[9:])
    assert run().startswith("FAIL: result word 0")


def test_the_core_is_self_contained(folder):
    text = (folder / "tensim_core.v").read_text()
    assert not re.search(r"SB_|MULT18|DP16KD|\$readmem|`include|\.py", text)
    assert "for (word = 0;" in text


def test_the_scaling_table_gives_the_references_input(model, folder):
    offset, divisor = np.loadtxt(folder / "scaling.csv", delimiter=",", skiprows=1).T
    X, _ = toy_data(model.shape, seed=1)
    sent = np.clip(np.rint((X.reshape(len(X), -1) - offset) / divisor), -32767, 32767)
    assert sent.tolist() == model.fixed.encode(X)[0].reshape(len(X), -1).tolist()


def test_the_page_has_the_timing_and_labels_as_text(model, plan, folder):
    page = (folder / "README.md").read_text(encoding="utf-8")
    assert f"takes {cycles(plan, model.fixed.size).total} clocks" in page
    assert '\n    0  "*/ \\"café\\" `x`"\n    1  "<b>\\n# two"\n    2  "=1+1"\n' in page
