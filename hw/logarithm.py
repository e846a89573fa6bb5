"""The square-root and reciprocal units: a term from an energy, and K from a sum of terms.

Both work in the log domain, as `tensim.model.fixed.logarithm` defines, and take one value a clock.
"""

from typing import Any

from amaranth import Cat, Const, Module, Mux, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.latency import log_latency, root_latency, table_latency
from tensim.hw.lib.families import PORTABLE, Family
from tensim.hw.lib.pipeline import Stages, extended, highest, magnitude
from tensim.hw.tables import FALL_BITS, K_TABLE, LOG_TABLE, POWER_TABLE
from tensim.model.fixed import logarithm as ref
from tensim.model.fixed.logarithm import DISTANCE_BITS, DISTANCE_LIMIT, K_ONE, LOG_FRACTION
from tensim.model.stages.landmarks import LEFT_OUT, LEVEL_BASE

OCTAVE_BITS = 6


def energy_layout(bits: int, count: int) -> data.StructLayout:
    """`count` energies of one mode with their landmarks' levels; `last` ends the mode."""
    energies, levels = data.ArrayLayout(signed(bits), count), data.ArrayLayout(16, count)
    return data.StructLayout({"energies": energies, "levels": levels, "octaves": OCTAVE_BITS, "last": 1})


def term_layout(count: int) -> data.StructLayout:
    return data.StructLayout({"terms": data.ArrayLayout(DISTANCE_BITS + 1, count), "last": 1})


DISTANCE = data.StructLayout({"distance": DISTANCE_BITS + 1, "last": 1})
SIMILARITY = data.StructLayout({"similarity": signed(16), "last": 1})


def _log2(stages: Stages, name: str, value: Any, less: Any, compact: bool, family: Family) -> tuple[Any, Any]:
    """`log2(value) - less` after `log_latency`, and whether `value` was zero. `less` comes a stage late."""
    starts, slack, read = range(0, len(value), 8), int(not compact), table_latency(compact)
    used = stages.data(Cat(value[start : start + 8].any() for start in starts), slack)
    padded = Cat(Const(0, LOG_FRACTION), extended(stages.data(value, slack), 8 * len(starts)))

    windows = [padded[start : start + LOG_FRACTION + 8] for start in starts]
    window = stages.data(highest(list(used)[1:], windows[1:], windows[0]))
    octet = stages.data(highest(list(used), range(len(starts))), shape=range(len(starts)))
    zero = stages.data(~used.any())

    top = list(window[LOG_FRACTION:])
    fraction = stages.data(
        highest(top[1:], [window[bit : bit + LOG_FRACTION] for bit in range(1, 8)], window[:LOG_FRACTION])
    )
    octave = Cat(stages.data(highest(top, range(8)), shape=3), stages.data(octet))

    index = fraction[LOG_FRACTION - ref.LOG_TABLE_BITS :]
    correction = family.look_up(stages, name, LOG_TABLE, index, read)
    rough = stages.data(Cat(fraction, octave) - stages.data(less, 1 + slack), read)
    return stages.data(rough + correction), stages.data(zero, read + 2)


class TermUnit(wiring.Component):
    """`(s - t)^2 / (s t)` for `count` energies a clock. Latency `root_latency`."""

    def __init__(
        self, energy_bits: int, count: int = 1, compact: bool = False, family: Family = PORTABLE
    ) -> None:
        self._count, self._compact, self._family = count, compact, family
        super().__init__(
            {
                "i": In(stream.Signature(energy_layout(energy_bits, count))),
                "o": Out(stream.Signature(term_layout(count))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        stages = Stages.elastic(m, self.i, self.o, root_latency(self._compact))
        m.d.comb += self.o.p.last.eq(stages.data(self.i.p.last, root_latency(self._compact)))
        m.d.comb += [self.o.p.terms[unit].eq(self._term(stages, unit)) for unit in range(self._count)]
        return m

    def _term(self, stages: Stages, unit: int) -> Any:
        energy, level = self.i.p.energies[unit], self.i.p.levels[unit]
        read = table_latency(self._compact)
        whole = stages.data(level[LOG_FRACTION:] - self.i.p.octaves + LEVEL_BASE, shape=signed(8))
        own = Cat(stages.data(level[:LOG_FRACTION]), whole).as_signed()
        ratio, zero = _log2(stages, f"log_table_{unit}", energy[:-1], own, self._compact, self._family)

        drop = LOG_FRACTION + 1 - ref.TERM_TABLE_BITS
        steps = stages.data((magnitude(ratio) + (1 << drop - 1))[drop:])
        vanished = stages.data(zero | stages.data(energy[-1], log_latency(self._compact)))

        entry, octave = steps[: ref.TERM_TABLE_BITS], steps[ref.TERM_TABLE_BITS :]
        octave_bits = (DISTANCE_BITS - ref.TERM_FRACTION - 1).bit_length()
        infinite = stages.data(vanished | octave[octave_bits:].any(), read + 1)
        word = self._family.look_up(stages, f"power_table_{unit}", POWER_TABLE, entry, read)
        shift = stages.data(octave[:octave_bits], read)

        rising = stages.data(Cat(word[: ref.RISING_FRACTION], 1) << shift)
        falling = stages.data(word[ref.RISING_FRACTION :] >> shift)
        # `falling` is under 2, so a set sign bit above it subtracts the term's 2.
        total = rising.shift_left(ref.TERM_FRACTION - ref.RISING_FRACTION) + Cat(falling, 1).as_signed()
        left_out = stages.data(level == LEFT_OUT, root_latency(self._compact) - 1)
        return stages.data(Cat(Mux(left_out | infinite, 0, total[:DISTANCE_BITS]), infinite & ~left_out))


class SimilarityUnit(wiring.Component):
    """`2 / (1 + sqrt(distance)) - 1`, one a clock. Latency `root_latency`."""

    i: In(stream.Signature(DISTANCE))
    o: Out(stream.Signature(SIMILARITY))

    def __init__(self, compact: bool = False, family: Family = PORTABLE) -> None:
        self._compact, self._family = compact, family
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        stages = Stages.elastic(m, self.i, self.o, root_latency(self._compact))
        distance, read = self.i.p.distance, table_latency(self._compact)
        log, zero = _log2(
            stages,
            "log_table",
            distance[ref.DISTANCE_DROP : DISTANCE_BITS],
            Const(0, 1),
            self._compact,
            self._family,
        )

        position = log[LOG_FRACTION - 3 - ref.K_STEP_BITS :]
        word = self._family.look_up(stages, "k_table", K_TABLE, position[ref.K_STEP_BITS :], read)
        step = stages.data(position[: ref.K_STEP_BITS], read)

        fall, half = word[:FALL_BITS], ref.K_STEP_BITS // 2
        low, high = stages.data(fall * step[:half]), stages.data(fall * step[half:])
        fallen = stages.data((low + high.shift_left(half))[ref.K_STEP_BITS :])

        between = stages.data(word[FALL_BITS:].as_signed(), 2) - fallen
        infinite = stages.data(distance[DISTANCE_LIMIT.bit_length() - 1], root_latency(self._compact) - 1)
        same = stages.data(zero, read + 2)
        similarity = Mux(infinite, -K_ONE, Mux(same, K_ONE, between))
        m.d.comb += self.o.p.similarity.eq(stages.data(similarity, shape=signed(16)))
        m.d.comb += self.o.p.last.eq(stages.data(self.i.p.last, root_latency(self._compact)))
        return m
