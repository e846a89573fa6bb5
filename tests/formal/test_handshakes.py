"""Every block that offers words keeps the stream rule, whatever it is given."""

from dataclasses import replace

import pytest
from amaranth import Fragment, ResetSignal, Signal
from amaranth.hdl import Assert, Assume, Cover
from prover import NotProved, around, assert_stream_rule, inputs_of, past, prove, registers

from tensim.hw.collector import Collector
from tensim.hw.core import Core
from tensim.hw.distances import DistanceAccumulator
from tensim.hw.link.framer import Framer
from tensim.hw.link.heartbeat import Heartbeat
from tensim.hw.link.packers import ImagePacker, SamplePacker
from tensim.hw.link.protocol import Marker
from tensim.hw.link.replies import ReplyComposer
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


def test_the_framer(tmp_path):
    m = around(block := Framer())
    assert_stream_rule(m, block.wire)
    m.d.comb += [
        Cover(block.wire.valid & (block.wire.payload == mark)) for mark in (Marker.ESCAPE, Marker.END)
    ]
    one_marker = block.body.payload.last & (block.body.payload.data == Marker.START)
    prove(m, inputs_of(block), tmp_path, cover_depth=75, guide=one_marker & ~ResetSignal())


def test_the_heartbeat_loses_no_byte(tmp_path):
    m = around(block := Heartbeat(period=4))
    assert_stream_rule(m, block.wire)
    taken = past(m, block.frames.valid & block.frames.ready & ~ResetSignal())
    m.d.comb += Assert(~taken | block.wire.valid & (block.wire.payload == past(m, block.frames.payload)))
    m.d.comb += Cover(block.wire.valid & past(m, ~block.wire.valid & ~block.frames.valid))
    prove(m, inputs_of(block), tmp_path)


def assert_loss_is_flagged(m, packer):
    lost = past(m, packer.payload.bytes.valid & packer.words.valid & ~ResetSignal())
    m.d.comb += [Assert(~lost | packer.payload.overrun), Cover(lost), Cover(packer.payload.whole)]


def test_the_image_packer_ends_an_image_only_on_commit(tmp_path):
    m = around(block := ImagePacker())
    assert_stream_rule(m, block.words)
    assert_loss_is_flagged(m, block)
    last = block.words.payload.last
    m.d.comb += [Assert(~last | past(m, last | block.commit)), Cover(block.words.valid & last)]
    prove(m, inputs_of(block), tmp_path)


def test_the_sample_packer(tmp_path):
    m = around(block := SamplePacker(sample_bytes=6, run_bytes=3, word_bytes=2))
    assert_stream_rule(m, block.words)
    assert_loss_is_flagged(m, block)
    prove(m, inputs_of(block), tmp_path)


def test_the_reply_composer(tmp_path):
    m = around(fragment := Fragment.get(block := ReplyComposer(b"id"), None))
    (state,) = (register for register in registers(fragment) if register.name == "fsm_state")
    offering = 4  # the last of the five states
    m.d.comb += Assert(~block.body.valid | (state == offering))
    assert_stream_rule(m, block.body)
    m.d.comb += [Cover(block.done), Cover(block.result.valid & block.result.ready)]
    guide = block.verdict.decided & block.verdict.send_result & ~block.verdict.send_identity & ~ResetSignal()
    prove(m, inputs_of(block), tmp_path, cover_depth=70, guide=guide)


@pytest.mark.parametrize("fault", ["dropped stall", "empty proof"])
def test_the_prover_can_fail(fault, tmp_path):
    m = around(block := SamplePacker(2, 2, 1))
    outside = block.words.signature.create()
    hurry = Signal()
    m.d.comb += [outside.valid.eq(block.words.valid), outside.payload.eq(block.words.payload)]
    m.d.comb += block.words.ready.eq(outside.ready | hurry)
    assert_stream_rule(m, outside)
    if fault == "empty proof":
        m.d.comb += Assume(~block.payload.bytes.valid & ~hurry)
    with pytest.raises(NotProved, match="cover" if fault == "empty proof" else "assertion fails"):
        prove(m, [block.payload.bytes.valid, block.payload.bytes.payload, hurry, outside.ready], tmp_path)
