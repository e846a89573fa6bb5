"""What travels beside the data, and the addresses that follow from it."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data

from tensim.hw.lib.pipeline import Stages, select
from tensim.hw.program.geometry import Geometry
from tensim.hw.program.job import level_shape
from tensim.hw.program.timing import WALK_LATENCY, timing_of


def step_layout(geometry: Geometry) -> data.StructLayout:
    """One clock's work for the lanes, a clock after it is issued."""
    return data.StructLayout({
        "valid": 1,
        "body": 1,  # otherwise it is a constant step
        "unit": 1,  # a constant step whose operand is 1
        "ends_row": 1,
        "level": level_shape(geometry),
        "last_turn": int(geometry.groups > 1),  # of the outermost loop
        "fetch": 1,  # no step: the lanes give a part of the next job
    })  # fmt: skip


class Line:
    """A token's fields at any later time. Each delay is built once, and only for the fields that are used."""

    def __init__(self, m: Module, time: int, flags: dict[str, Any], values: dict[str, Any], clear: Any = 0):
        """`flags` are reset, also by `clear`, which may come only when they mean nothing any more."""
        self._m, self._time, self._flags, self._clear = m, time, set(flags), Value.cast(clear)
        self._taps = {name: [value] for name, value in (flags | values).items()}

    def at(self, time: int, name: str) -> Any:
        assert time >= self._time, f"{name} does not exist yet at {time}"
        taps, stages = self._taps[name], Stages(self._m)
        while len(taps) <= time - self._time:
            taps.append(
                stages.flag(taps[-1] & ~self._clear) if name in self._flags else stages.data(taps[-1])
            )
        return taps[time - self._time]


def step_line(m: Module, step: data.View, clear: Any = 0) -> Line:
    flags = {name: step[name] for name in ("valid", "body", "ends_row", "fetch")}
    return Line(m, 1, flags, {name: step[name] for name in ("unit", "level", "last_turn")}, clear)


def walk(m: Module, geometry: Geometry, fields: Any, start: Any, base: Any, moves: Any, level: Any) -> Signal:
    """The address of the step or item that `moves`, after WALK_LATENCY."""
    stages = Stages(m)
    jump = stages.data(select(level[: (geometry.loops - 1).bit_length()], list(fields.jumps)), WALK_LATENCY)
    address = Signal.like(fields.base, name="address", reset_less=True)
    with m.If(start | stages.data(moves, WALK_LATENCY)):
        m.d.sync += address.eq(Mux(start, base, address + jump))
    return address


def groups_in_use(finish: data.View, last_turn: Any) -> Any:
    """A bit for each group."""
    count = len(finish.groups)
    return Cat(Const(1), finish.groups | (~(last_turn | finish.all_turns).any()).replicate(count))


def at_rail(word: Any) -> Any:
    """Whether a signed word's magnitude is 32767 or more."""
    return Mux(word[15], ~word[1:15].any(), word[:15].all())


def relayed(m: Module, geometry: Geometry, value: Any) -> list[Any]:
    """`value` for each group after the timing's `relay`, by way of a register for each half of the device."""
    if not timing_of(geometry).relay:
        return [value] * geometry.groups
    stages = Stages(m)
    halves = [stages.local(value) for _ in range(min(geometry.groups, 2))]
    return [stages.local(halves[2 * group // geometry.groups]) for group in range(geometry.groups)]
