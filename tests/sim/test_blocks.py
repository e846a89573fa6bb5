"""Each block alone against the integer reference, under stalls on both sides."""

from dataclasses import replace

import numpy as np
import pytest
from toy import toy_data, toy_model

from tensim.hw import logarithm
from tensim.hw.plan import Plan
from tensim.model.fixed.formats import Form
from tensim.sim.blocks import block_mismatches

CASES = {
    "two term units, wide words": (
        {
            "shape": (5, 4, 3),
            "dtype": "uint8",
            "forms": (Form.GRAM, Form.WIDE_GRAM, Form.PROJECTION),
            "classes": 7,
        },
        {
            "groups": 2,
            "group_lanes": 3,
            "term_units": 2,
            "tile_rows": 2,
            "tile_columns": 3,
            "word_elements": 8,
            "buffers": 2,
        },
    ),
    "scaler, a similarity for each mode": (
        {
            "shape": (3, 4),
            "dtype": "uint16",
            "scale": "standard",
            "similarity": "per-mode",
            "forms": (Form.PROJECTION,) * 2,
        },
        {"groups": 5, "group_lanes": 1},
    ),
    "compact, 8-bit bases": (
        {
            "shape": (4, 5),
            "dtype": "int16",
            "scale": "min",
            "basis_bits": 8,
            "forms": (Form.WIDE_GRAM, Form.PROJECTION),
        },
        {"groups": 1, "group_lanes": 2, "tile_columns": 2, "compact": True},
    ),
}


def prepared(name):
    options, array = CASES[name]
    fixed = toy_model(**options).fixed
    port, shape = fixed.formats.port, options["shape"]
    ordinary = fixed.encode(toy_data(shape, 1, dtype=options["dtype"], seed=1)[0])[0]
    rails = np.random.default_rng(0).choice([port.low, port.high], (1, *shape))
    capacity = replace(fixed.size, landmarks=fixed.size.landmarks + 3)
    return fixed, np.concatenate([rails, ordinary, 0 * rails]), Plan(fixed.formats, capacity, **array)


@pytest.mark.parametrize("name", CASES)
def test_every_block_equals_the_reference(name, quick_simulator):
    assert block_mismatches(*prepared(name), quick_simulator) == []


def test_a_wrong_table_is_laid_at_its_own_block(monkeypatch, quick_simulator):
    monkeypatch.setattr(logarithm, "K_TABLE", [word ^ 1 << 12 for word in logarithm.K_TABLE])
    lines = block_mismatches(*prepared("compact, 8-bit bases"), quick_simulator)
    assert lines
    assert all(line.startswith("stream similarity_o,") for line in lines)
