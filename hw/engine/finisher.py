"""A group's one datapath for all the small steps that follow a row's sums.

sum ─┬─────────────────────┐                 ┌─► Narrower ──────────────────────┐
     └─► EnergyMultiplier ─┴─► Accumulator ──┤                                  ├─► word
                                 ▲   total   └─► Logarithm ─┬─► SimilarityUnit ─┤
                                 │                          ├───────────────────┘
                                 └───────── TermUnit ◄──────┘
"""

from typing import Any

from amaranth import Cat, Module, Mux, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.engine.accumulator import Accumulator, EnergyMultiplier
from tensim.hw.engine.logarithm import Logarithm, SimilarityUnit, TermUnit
from tensim.hw.engine.narrower import Narrower
from tensim.hw.lib.families import Family
from tensim.hw.lib.pipeline import Stages
from tensim.hw.program.geometry import SUM_BITS, Geometry
from tensim.hw.program.job import EXPONENT_BITS, Narrowing, Product
from tensim.hw.program.timing import timing_of
from tensim.model.fixed.logarithm import DISTANCE_DROP, LOG_FRACTION


def control_layout(geometry: Geometry) -> data.StructLayout:
    """What every finisher hears. `Accumulator` gives the times of the fields that are not steady."""
    return data.StructLayout({
        "product": Product, "narrowing": Narrowing, "offset": signed(8),
        "takes_sum": 1, "takes_product": 1, "writes_term": 1, "gives_level": 1, "gives_similarity": 1,
        "slot": range(geometry.slots), "recalls": 1, "takes_total": 1,
        "write": 1, "write_slot": range(geometry.slots),
    })  # fmt: skip


class Finisher(wiring.Component):
    """
    Members
    -------
    sum, last_word : an item, from the lanes
    doubled : a clock before its total; the total counts twice
    word : after the timing's `sink`
    length : the total's bit length, a clock after its `octave`
    """

    def __init__(self, geometry: Geometry, family: Family) -> None:
        self._geometry = geometry
        self.energies, self.accumulator = EnergyMultiplier(geometry, family), Accumulator(geometry, family)
        self.narrower, self.logarithm = Narrower(geometry), Logarithm(geometry, family)
        self.terms, self.similarities = TermUnit(geometry, family), SimilarityUnit(geometry, family)
        super().__init__({
            "control": In(control_layout(geometry)), "doubled": In(1),
            "sum": In(signed(SUM_BITS)), "last_word": In(signed(16)),
            "total": Out(signed(geometry.total_bits)), "word": Out(16), "length": Out(EXPONENT_BITS),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        timing, stages, control = timing_of(self._geometry), Stages(m), self.control
        for name in ("energies", "accumulator", "narrower", "logarithm", "terms", "similarities"):
            m.submodules[name] = getattr(self, name)
        accumulator, narrower, logarithm = self.accumulator, self.narrower, self.logarithm
        total, ratio = accumulator.total, logarithm.ratio

        shared = (
            "slot",
            "recalls",
            "takes_sum",
            "takes_product",
            "takes_total",
            "write",
            "write_slot",
            "writes_term",
        )
        m.d.comb += [getattr(accumulator, name).eq(control[name]) for name in shared]
        own_shift = stages.data(self.last_word[:EXPONENT_BITS])
        shift = Mux(control.narrowing == Narrowing.OWN_SHIFT, own_shift, control.offset - self.doubled)
        dropped = Mux(control.gives_similarity, 0, total[:DISTANCE_DROP])
        level = Mux(control.gives_similarity, 0, self.sum[:16])
        less = Cat(level[:LOG_FRACTION], level[LOG_FRACTION:] - control.offset).as_signed()
        m.d.comb += [
            self.energies.kind.eq(control.product), self.energies.sum.eq(self.sum),
            self.energies.last_word.eq(self.last_word),
            accumulator.sum.eq(self.sum), accumulator.product.eq(self.energies.product),
            accumulator.term.eq(self.terms.term), self.total.eq(total),
            narrower.kind.eq(control.narrowing), narrower.total.eq(total),
            narrower.shift.eq(stages.data(shift, shape=EXPONENT_BITS)),
            narrower.octave.eq(logarithm.octave), narrower.nonzero.eq(logarithm.nonzero),
            logarithm.total.eq(Cat(dropped, total[DISTANCE_DROP:])),
            logarithm.less.eq(stages.data(less)),
            self.terms.ratio.eq(ratio), self.similarities.ratio.eq(ratio),
            self.terms.left_out.eq(stages.data(self.sum[:16] == 0, timing.logarithm - timing.octave + 1)),
        ]  # fmt: skip

        clipped = Mux(ratio.value[15:].any() & ~ratio.value[-1], (1 << 15) - 1, ratio.value[:16])
        word = Mux(
            control.gives_similarity,
            self.similarities.similarity,
            Mux(control.gives_level, clipped, narrower.word),
        )
        length = logarithm.octave + 1 + stages.data(self.doubled, timing.octave + 1)
        m.d.comb += [
            self.word.eq(stages.data(word, shape=16)),
            self.length.eq(stages.data(Mux(logarithm.nonzero, length, 0), shape=EXPONENT_BITS)),
        ]
        return m
