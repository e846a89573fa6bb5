"""Turns steps into what the lanes take: each group's operand, and the address of the lanes' words."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.engine.tokens import Line, at_rail, groups_in_use, step_layout, step_line, walk
from tensim.hw.lib.memories import ceil_div
from tensim.hw.lib.pipeline import Stages
from tensim.hw.program.geometry import Geometry
from tensim.hw.program.job import HIGH_OPERAND, Sink, Source, job_layout, operand_bits
from tensim.hw.program.timing import timing_of


class OperandFeeder(wiring.Component):
    """
    Members
    -------
    start : two clocks or more before a job's first `step`
    tail : where the ring's addresses count from
    address, elements : to and from the store
    loading, word : while an image arrives, every operand is its word, a clock later
    operands : at `operand_at`; a group that is not in use gets 0
    railed : an operand that the job checks was at a rail
    """

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        super().__init__({
            "job": In(job_layout(geometry)), "start": In(1), "step": In(step_layout(geometry)),
            "tail": In(range(geometry.ring_words)), "address": Out(operand_bits(geometry)),
            "elements": In(data.ArrayLayout(16, geometry.groups)), "loading": In(1), "word": In(16),
            "operands": Out(data.ArrayLayout(signed(16), geometry.groups)), "railed": Out(1),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, timing, job, stages = self._geometry, timing_of(self._geometry), self.job, Stages(m)
        steps = step_line(m, self.step)
        base = job.operand.base + Mux(job.source == Source.RING, self.tail, 0)
        start, base = stages.data(self.start), stages.data(base)
        m.d.comb += self.address.eq(
            walk(m, geometry, job.operand, start, base, self.step.body, self.step.level)
        )

        before = timing.element_at - 1
        body, unit = steps.at(before, "body"), steps.at(before, "unit")
        in_use = groups_in_use(job.finish, steps.at(before, "last_turn"))
        stored = stages.data(Mux(body & (job.source != Source.ONE) & ~self.loading, in_use, 0))
        one = stages.data(Mux(body, job.source == Source.ONE, unit))
        high = stages.data(~body & ~unit)
        given = Mux(self.loading, self.word, Mux(high, HIGH_OPERAND, 0) | one)[:16]
        for group in range(geometry.groups):
            m.d.comb += self.operands[group].eq(stages.data(Mux(stored[group], self.elements[group], given)))

        checked = steps.at(timing.operand_at, "body") & job.checks
        rails = Cat(stages.flag(checked & at_rail(operand), timing.slack) for operand in self.operands)
        m.d.sync += self.railed.eq(rails.any())
        return m


class WordPointer(wiring.Component):
    """The lanes' one address. A job's rows read *vectors*: `vector_words` words at adjacent addresses.

    Members
    -------
    next_row, rewind : move the address from which jobs are fetched, and to which an image is written
    loading : that address is the one in use
    address : a clock after `pointer_at`, or in step with `writes`
    writes : the lanes that are to store their columns, a clock before `operand_at`
    """

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        super().__init__({
            "job": In(job_layout(geometry)), "start": In(1), "step": In(step_layout(geometry)),
            "loading": In(1), "next_row": In(1), "rewind": In(1),
            "address": Out(range(geometry.lane_words)), "writes": Out(geometry.lanes),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        timing, job, stages = timing_of(self._geometry), self.job, Stages(m)
        steps = step_line(m, self.step)
        fills = stages.data(job.finish.sink == Sink.LANES)
        # A word is read ahead of its multiplication, but written with its operand or after it.
        write_at = timing.operand_at + timing.column - timing.relay - 1

        valid, ends_row, level = (
            Mux(fills, steps.at(write_at - 1, name), steps.at(timing.pointer_at - 1, name))
            for name in ("valid", "ends_row", "level")
        )
        restarts = stages.data(ends_row & (level >= job.first_vector) | self.start)
        moves_on = stages.data(ends_row & (level >= job.next_vector))
        valid, ends_row = stages.data(valid), stages.data(ends_row)

        vector = Signal.like(job.vector, reset_less=True)
        place, first = (
            Signal.like(job.vector_words, name=name, reset_less=True) for name in ("place", "first")
        )
        last_place = stages.data(job.vector_words - 1, shape=place.shape())
        with m.If(restarts | moves_on):
            m.d.sync += [vector.eq(Mux(restarts, job.vector, vector + job.vector_words)), place.eq(0)]
            m.d.sync += first.eq(job.cyclic)
        with m.Elif(ends_row):
            m.d.sync += [place.eq(first), first.eq(first + job.cyclic)]
        with m.Elif(valid):
            m.d.sync += place.eq(Mux(place == last_place, 0, place + 1))

        row, fetch = Signal.like(self.address, reset_less=True), steps.at(timing.pointer_at, "fetch")
        with m.If(self.rewind):
            m.d.sync += row.eq(0)
        with m.Elif(fetch | self.next_row):
            m.d.sync += row.eq(row + 1)
        m.d.comb += self.address.eq(stages.data(Mux(fetch | self.loading, row, vector + place)))
        m.d.comb += self.writes.eq(self._filled_lanes(m, steps, fills))
        return m

    def _filled_lanes(self, m: Module, steps: Line, fills: Any) -> Any:
        """Each row fills as many lanes as there are groups."""
        geometry, time = self._geometry, timing_of(self._geometry).operand_at - 1
        block = Signal(ceil_div(geometry.lanes, geometry.groups), reset_less=True)
        ends_row = steps.at(time, "ends_row")
        with m.If(self.start):
            m.d.sync += block.eq(1)
        with m.Elif(ends_row):
            m.d.sync += block.eq(block << 1)
        chosen = Cat(block[lane // geometry.groups] for lane in range(geometry.lanes))
        return Mux(fills & steps.at(time, "valid"), chosen, 0)
