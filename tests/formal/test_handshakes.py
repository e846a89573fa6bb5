"""Every block that offers words keeps the stream rule, whatever it is given."""

from dataclasses import replace

import pytest
from amaranth.hdl import Assert, Assume
from prover import around, assert_stream_rule, inputs_of, past, prove

from tensim.hw.collector import Collector
from tensim.hw.core import Core
from tensim.hw.distances import DistanceAccumulator
from tensim.hw.logarithm import SimilarityUnit, TermUnit
from tensim.hw.plan import Plan
from tensim.hw.scaler import InputScaler
from tensim.hw.verdict import Verdict
from tensim.model.fixed.formats import Form, Formats, Port, Scaler, Size

TINY = Plan(Formats((2,), Port.S8, Scaler.NONE, (Form.PROJECTION,)), Size(2, (1,), 2), 1, 1)
SCALED = replace(TINY, formats=replace(TINY.formats, scaler=Scaler.ELEMENT))

CORE_BLOCKS = {
    "scaler": (lambda: InputScaler(SCALED), "o"),
    "terms": (lambda: TermUnit(TINY.energy_bits), "o"),
    "distances": (lambda: DistanceAccumulator(TINY), "o"),
    "similarities": (SimilarityUnit, "o"),
    "verdict": (lambda: Verdict(2), "result"),
}


@pytest.mark.parametrize("name", CORE_BLOCKS)
def test_a_block_of_the_core(name, tmp_path):
    make, output = CORE_BLOCKS[name]
    m = around(block := make())
    assert_stream_rule(m, getattr(block, output))
    prove(m, inputs_of(block), tmp_path, cover_depth=20)


def test_the_collector_if_the_lanes_wait_for_it(tmp_path):
    m = around(block := Collector(TINY))
    result = block.results[0].as_value()
    m.d.comb += Assume(past(m, block.advance) | (result == past(m, result)))
    assert_stream_rule(m, block.energies)
    assert_stream_rule(m, block.scores)
    prove(m, inputs_of(block), tmp_path, cover_depth=20)


def test_the_core_withdraws_a_result_only_on_abort(tmp_path):
    m = around(core := Core(TINY))
    assert_stream_rule(m, core.result, unless=core.abort)
    m.d.comb += Assert(~past(m, core.abort) | ~core.result.valid & ~core.busy & core.sample.ready)
    prove(m, inputs_of(core), tmp_path, cover_depth=12, guide=~core.image.valid)
