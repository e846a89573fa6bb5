"""From a total to a 16-bit word: shift, round and saturate."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.lib.pipeline import Stages, extended
from tensim.hw.program.geometry import Geometry
from tensim.hw.program.job import EXPONENT_BITS, RAISE, Narrowing
from tensim.hw.program.timing import timing_of
from tensim.model.fixed.formats import GRAM_LOW_BITS, OPERAND_BITS

_WINDOW = OPERAND_BITS + 1  # a word and the bit that rounds it


class Narrower(wiring.Component):
    """`word` is `total >> (shift - RAISE)`. It is no register, and comes a clock before `narrowed`.

    `octave` and `nonzero` are the logarithm's of the same total, which tell whether the word overflows.
    """

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        super().__init__({
            "kind": In(Narrowing), "total": In(signed(geometry.total_bits)), "shift": In(EXPONENT_BITS),
            "octave": In(EXPONENT_BITS), "nonzero": In(1), "word": Out(signed(16)),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        timing, stages = timing_of(self._geometry), Stages(m)
        window, shift, high = Cat(Const(0, RAISE + 1), self.total).as_signed(), self.shift, EXPONENT_BITS
        for low in range(EXPONENT_BITS, 0, -EXPONENT_BITS // timing.octave)[1:]:
            window = stages.data(
                extended(window >> Cat(Const(0, low), shift[low:high]), _WINDOW + (1 << low) - 1)
            )
            shift, high = stages.data(shift), low
        window, shift = stages.data((window >> shift[:high])[:_WINDOW]), stages.data(shift)

        is_half, is_low = self.kind[1], self.kind == Narrowing.LOW
        rounded = stages.data((window[1:] + (window[0] & (self.kind == Narrowing.ROUND)))[:16])
        too_long = stages.data(self.nonzero & (self.octave + (RAISE - OPERAND_BITS + 1) >= shift) & ~is_half)
        negative = stages.data(self.total[-1], timing.octave + 1)
        overflows = too_long | (rounded[-1] & ~negative & ~is_half)
        word = Mux(overflows, Cat((~negative).replicate(15), negative), rounded)
        m.d.comb += self.word.eq(Cat(word[:GRAM_LOW_BITS], Mux(is_low, 0, word[GRAM_LOW_BITS:])))
        return m
