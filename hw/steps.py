"""What the sequencers tell the multiplier array, a step a clock."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import data, enum, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.lib.counters import Countdown, Loop, merged, preset
from tensim.hw.lib.pipeline import Stages
from tensim.hw.plan import Plan


class Row(enum.Enum, shape=3):  # type: ignore[call-arg]  # Amaranth's enums are untyped
    """A row is one dot product in every lane. Its kind says what becomes of the sums."""

    PROJECT = 0  # squared and added to the lanes' energies
    GRAM = 1  # multiplied by the lanes' last operands and added to their energies
    GRAM_LOW = 2  # likewise, for the low bits of a wide Gram matrix
    LEVEL = 4  # the landmarks' levels: collected with the finished energies
    TILE = 5  # collected as Gram entries
    SCORE = 6  # collected as scores


def is_collected(row: Any) -> Any:
    return row.as_value()[2]


# `first` marks the rows that start an energy; `closing` the last collected row of a mode.
STEP = data.StructLayout({"valid": 1, "last": 1, "row": Row, "first": 1, "closing": 1})


def later(stages: Stages, step: Any, clocks: int = 1) -> Any:
    """Only `valid` and `last` need a reset."""
    bits = step.as_value()
    return STEP(Cat(stages.flag(bits[:2], clocks), stages.data(bits[2:], clocks)))


# Whether a row may end now, and whether a collected one may.
PACE = data.StructLayout({"may_end": 1, "may_collect": 1})


class Pacer(wiring.Component):
    """Keeps rows `plan.row_clocks` apart, and holds a collected row back until a buffer is free."""

    ended: In(1)
    collected: In(1)
    freed: In(1)
    pace: Out(PACE)

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # The first and last clocks of the wait are `just_ended` and the output registers.
        wait = Countdown(self._plan.row_clocks - 2, "wait")
        just_ended, just_collected = Signal(), Signal()
        used = Signal(range(self._plan.buffers + 1))
        m.d.sync += [just_ended.eq(self.ended), just_collected.eq(self.collected)]
        m.d.sync += used.eq(used + just_collected - self.freed)
        with m.If(just_ended):
            m.d.sync += wait.load(preset(self._plan.row_clocks - 2))
        with m.Elif(~wait.last):
            m.d.sync += wait.step()
        rested = ~self.ended & ~just_ended & wait.last
        m.d.sync += [
            self.pace.may_end.eq(rested),
            self.pace.may_collect.eq(rested & (used != self._plan.buffers)),
        ]
        return m


def column_loops(plan: Plan, mode: int) -> list[Loop]:
    """The walk over the first elements of an unfolding's columns."""
    loops = list(zip(plan.formats.shape, plan.strides, strict=True))
    return merged([loop for other, loop in enumerate(loops) if other != mode][::-1])
