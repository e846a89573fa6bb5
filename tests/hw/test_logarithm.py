"""The RTL of the two root units equals the reference for every mantissa and exponent."""

import numpy as np
import pytest
from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.logarithm import SimilarityUnit, TermUnit
from tensim.model.fixed import logarithm as unit
from tensim.model.fixed.logarithm import DISTANCE_BITS, LOG_FRACTION
from tensim.model.stages.landmarks import levels_of
from tensim.sim.blocks import BENCH
from tensim.sim.runner import run_bench

ENERGY_BITS, OCTAVES, LEVEL = 49, 26, 27 << LOG_FRACTION
SWEEP = 1 << LOG_FRACTION


class Sweep(wiring.Component):
    """For each exponent that it is given, puts every mantissa through both depths of both units.

    It answers with a rolling checksum of the results, which keeps Python out of the inner loop.
    """

    octave: In(stream.Signature(6))
    checksum: Out(stream.Signature(4 * 48))

    def elaborate(self, platform):
        m = Module()
        step, value = Signal(LOG_FRACTION + 1), Signal(ENERGY_BITS - 1)
        m.d.comb += value.eq((SWEEP | step[:-1]) << self.octave.p >> LOG_FRACTION)
        feeding = self.octave.valid & ~step[-1]
        m.d.sync += step.eq(step + feeding)
        for index, compact in enumerate((False, True)):
            terms, roots = TermUnit(ENERGY_BITS, compact=compact), SimilarityUnit(compact)
            m.submodules += [terms, roots]
            m.d.comb += [
                terms.i.p.energies[0].eq(value),
                terms.i.p.levels[0].eq(LEVEL),
                terms.i.p.octaves.eq(OCTAVES),
            ]
            m.d.comb += roots.i.p.distance.eq(
                value[:DISTANCE_BITS] | value[DISTANCE_BITS:].any() << DISTANCE_BITS
            )
            for place, (block, result) in enumerate(
                [(terms, terms.o.p.terms[0]), (roots, roots.o.p.similarity)]
            ):
                m.d.comb += [
                    block.i.valid.eq(feeding),
                    block.i.p.last.eq(step == SWEEP - 1),
                    block.o.ready.eq(1),
                ]
                total = self.checksum.p.word_select(2 * index + place, 48)
                with m.If(block.o.valid):
                    m.d.sync += total.eq(3 * total + result)
                if not compact:
                    with m.If(block.o.valid & block.o.p.last):
                        m.d.sync += self.checksum.valid.eq(1)
        with m.If(self.checksum.valid & self.checksum.ready):
            m.d.comb += self.octave.ready.eq(1)
            m.d.sync += [self.checksum.valid.eq(0), self.checksum.p.eq(0), step.eq(0)]
        return m


def checksum(results):
    total = 0
    for result in results.tolist():
        total = (3 * total + result) % (1 << 48)
    return total


@pytest.mark.usefixtures("verilator")
def test_every_mantissa_and_exponent():
    octaves = list(range(ENERGY_BITS - 1))
    job = {
        "first": {},
        "inputs": {"octave": octaves},
        "outputs": {"checksum": len(octaves)},
        "stalls": {},
        "timeout": 2 * SWEEP,
    }
    received = run_bench(Sweep(), BENCH, job, simulator="verilator")["checksum"]
    for octave, payload in zip(octaves, received, strict=True):
        values = np.arange(SWEEP, 2 * SWEEP) << octave >> LOG_FRACTION
        terms = unit.term(levels_of(values[None], np.array([OCTAVES]))[0] - LEVEL)
        wanted = [checksum(terms), checksum(unit.similarity(np.minimum(values, unit.DISTANCE_LIMIT)))] * 2
        assert [payload >> 48 * place & (1 << 48) - 1 for place in range(4)] == wanted, octave
