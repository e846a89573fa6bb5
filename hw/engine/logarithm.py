"""The square-root and reciprocal unit: terms and similarities, in the log domain.

`tensim.model.fixed.logarithm` defines the bits. Each part takes a value a clock and never stalls.
"""

from typing import Any

from amaranth import Cat, Const, Module, Mux, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.lib.families import MULTIPLY_LATENCY, Family
from tensim.hw.lib.pipeline import Stages, extended, highest, magnitude
from tensim.hw.program.geometry import Geometry
from tensim.hw.program.job import EXPONENT_BITS
from tensim.hw.program.timing import timing_of
from tensim.model.fixed import logarithm as ref
from tensim.model.fixed.logarithm import DISTANCE_BITS, K_ONE, LOG_FRACTION

_FALL_BITS = int(ref.K_FALL.max()).bit_length()
_OCTAVE_ENTRIES = 8  # of K's table

LOG_TABLE: list[int] = ref.LOG_CORRECTION.tolist()
# 2^-f above 2^f, whose leading one is not stored
POWER_TABLE: list[int] = (
    ref.FALLING << ref.RISING_FRACTION | ref.RISING - (1 << ref.RISING_FRACTION)
).tolist()
# K above its fall to the next entry. Rotated, so that a distance's dropped bits need no subtraction.
_K_WORDS: list[int] = ((ref.K_START & 0xFFFF) << _FALL_BITS | ref.K_FALL).tolist()
K_TABLE = [_K_WORDS[index - ref.DISTANCE_DROP * _OCTAVE_ENTRIES] for index in range(len(_K_WORDS))]
TABLES = LOG_TABLE, POWER_TABLE, K_TABLE

# `value` is log2(total) - less, and means nothing unless `positive`.
RATIO = data.StructLayout({"value": signed(LOG_FRACTION + 9), "positive": 1})


class Logarithm(wiring.Component):
    """
    Members
    -------
    octave, nonzero : after the timing's `octave`, the leading one of the total's one's complement magnitude
    less : comes at that time
    ratio : after the timing's `logarithm`
    """

    def __init__(self, geometry: Geometry, family: Family) -> None:
        self._geometry, self._family = geometry, family
        super().__init__({
            "total": In(signed(geometry.total_bits)), "less": In(signed(LOG_FRACTION + 8)),
            "octave": Out(EXPONENT_BITS), "nonzero": Out(1), "ratio": Out(RATIO),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        timing, stages = timing_of(self._geometry), Stages(m)
        starts, bits = range(0, len(self.total), 8), magnitude(self.total)
        used = stages.data(Cat(bits[start : start + 8].any() for start in starts))
        total = stages.data(self.total)
        padded = Cat(Const(0, LOG_FRACTION), extended(total, 8 * len(starts)))

        windows = [padded[start : start + LOG_FRACTION + 8] for start in starts]
        window = stages.data(highest(list(used)[1:], windows[1:], windows[0]))
        octet = stages.data(highest(list(used), range(len(starts))), shape=range(len(starts)))
        nonzero, negative = stages.data(used.any()), stages.data(total[-1])

        # A negative total has only its octave taken, so the fraction may ignore the sign.
        leading = highest(list(window[LOG_FRACTION:] ^ negative.replicate(8)), range(8))
        top, below = list(window[LOG_FRACTION + 1 :]), [window[bit : bit + LOG_FRACTION] for bit in range(8)]
        fraction = stages.data(highest(top, below[1:], below[0]))
        m.d.comb += [
            self.octave.eq(Cat(stages.data(leading, shape=3), stages.data(octet))),
            self.nonzero.eq(stages.data(nonzero)),
        ]

        index = fraction[LOG_FRACTION - ref.LOG_TABLE_BITS :]
        correction = self._family.look_up(stages, "log_table", LOG_TABLE, index, timing.ram)
        rough = stages.data(Cat(fraction, self.octave) - self.less, timing.ram)
        m.d.comb += [
            self.ratio.value.eq(stages.data(rough + correction)),
            self.ratio.positive.eq(stages.data(nonzero & ~negative, timing.ram + 2)),
        ]
        return m


class TermUnit(wiring.Component):
    """The normalised difference `(s - t)^2 / (s t)` from `log2(t^2 / s^2)`, after `term - logarithm`."""

    ratio: In(RATIO)
    left_out: In(1)
    term: Out(DISTANCE_BITS + 1)

    def __init__(self, geometry: Geometry, family: Family) -> None:
        self._geometry, self._family = geometry, family
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        read, stages = timing_of(self._geometry).ram, Stages(m)
        drop = LOG_FRACTION + 1 - ref.TERM_TABLE_BITS
        steps = stages.data((magnitude(self.ratio.value) + (1 << drop - 1))[drop:])
        entry, octave = steps[: ref.TERM_TABLE_BITS], steps[ref.TERM_TABLE_BITS :]
        octave_bits = (DISTANCE_BITS - ref.TERM_FRACTION - 1).bit_length()
        left_out = stages.data(self.left_out)
        infinite = ~stages.data(self.ratio.positive) | octave[octave_bits:].any()
        blank, infinite = (
            stages.data(flag, read + 1) for flag in (infinite | left_out, infinite & ~left_out)
        )

        word = self._family.look_up(stages, "power_table", POWER_TABLE, entry, read)
        shift = stages.data(octave[:octave_bits], read)
        rising = stages.data(Cat(word[: ref.RISING_FRACTION], 1) << shift)
        falling = stages.data(word[ref.RISING_FRACTION :] >> shift)
        # `falling` is under 2, so a set sign bit above it subtracts the term's 2.
        total = rising.shift_left(ref.TERM_FRACTION - ref.RISING_FRACTION) + Cat(falling, 1).as_signed()
        m.d.comb += self.term.eq(stages.data(Cat(Mux(blank, 0, total[:DISTANCE_BITS]), infinite)))
        return m


class SimilarityUnit(wiring.Component):
    """`2 / (1 + sqrt(distance)) - 1` from `log2(distance)`, after `similarity - logarithm`."""

    ratio: In(RATIO)
    similarity: Out(signed(16))

    def __init__(self, geometry: Geometry, family: Family) -> None:
        self._geometry, self._family = geometry, family
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        read, stages = timing_of(self._geometry).ram, Stages(m)
        position = self.ratio.value[LOG_FRACTION - 3 - ref.K_STEP_BITS :]
        entry = position[ref.K_STEP_BITS :][: ref.K_TABLE_BITS]
        word = self._family.look_up(stages, "k_table", K_TABLE, entry, read)
        step = stages.data(position[: ref.K_STEP_BITS], read)
        fallen = self._family.multiply(stages, "interpolator", word[:_FALL_BITS], step)[ref.K_STEP_BITS :]
        between = stages.data(word[_FALL_BITS:], MULTIPLY_LATENCY) - fallen[:_FALL_BITS]

        same = ~self.ratio.positive
        infinite = self.ratio.value[LOG_FRACTION:][:EXPONENT_BITS] >= DISTANCE_BITS
        at_end, same = (stages.data(flag, read + MULTIPLY_LATENCY) for flag in (same | infinite, same))
        m.d.comb += self.similarity.eq(stages.data(Mux(at_end, Mux(same, K_ONE, -K_ONE), between), shape=16))
        return m
