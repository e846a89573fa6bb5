"""Version 1 bitstreams are served with the bytes and cycle counts that tensim 0.1.0 recorded."""

import base64
import json
import zlib
from pathlib import Path

import numpy as np
import pytest

import tensim
from tensim.boards.table import BOARDS
from tensim.hw import legacy
from tensim.model.errors import CheckFailed

DATA = Path(__file__).with_name("data") / "legacy"
RECORDED = json.loads((DATA / "recorded.json").read_text())


@pytest.mark.parametrize("record", RECORDED["images"], ids=lambda record: record["model"])
def test_images_and_cycles(record):
    fixed, plan = tensim.load(DATA / record["model"]).fixed, legacy.unpack_plan(bytes.fromhex(record["plan"]))
    image = np.array(legacy.model_image(plan, fixed), "<u2").tobytes()
    assert image == zlib.decompress(base64.b64decode(record["image"]))
    assert legacy.cycles(plan, fixed.size) == record["cycles"]


def test_the_cycles_of_builds_that_fill_a_board():
    for record in RECORDED["full_builds"]:
        plan = legacy.unpack_plan(bytes.fromhex(record["plan"]))
        assert legacy.cycles(plan, plan.capacity) == record["cycles"]


def test_a_model_of_another_shape_is_refused():
    plan = legacy.unpack_plan(bytes.fromhex(RECORDED["images"][0]["plan"]))
    with pytest.raises(CheckFailed, match="its shape is 12x9, the build's 4x3"):
        legacy.model_image(plan, tensim.load(DATA / "bytes.tsim").fixed)


@pytest.mark.parametrize("record", RECORDED["exports"], ids=lambda record: record["board"])
def test_the_arrays_that_set_an_exports_port(record):
    plan, board = legacy.unpack_plan(bytes.fromhex(record["plan"])), BOARDS[record["board"]]
    supply = legacy.Supply(board.multipliers, board.block_rams, board.logic_cells)
    assert legacy.exported_plan(plan.formats, plan.capacity, supply) == plan
