"""Reads the groups' buffered results out as streams: Gram entries, energies and scores."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.energies import result_layout, slot_layout
from tensim.hw.latency import MUX_RADIX_BITS, collector_latency, read_latency
from tensim.hw.lib.counters import Countdown, preset
from tensim.hw.lib.pipeline import Stages, named, select, slices
from tensim.hw.loader import header_layout
from tensim.hw.logarithm import OCTAVE_BITS, energy_layout
from tensim.hw.plan import Plan
from tensim.hw.steps import STEP, Row
from tensim.model.fixed.formats import ROW_SHIFT

PLACE = data.StructLayout({"valid": 1, "group_ends": 1, "job_ends": 1})
SCORE = data.StructLayout({"score": signed(32), "last": 1})


class Collector(wiring.Component):
    """A valid `job` announces a collected row. Jobs are read in order, with an idle clock before each.

    Energies come `plan.term_units` at a time; scores and Gram entries singly, and a clock later where
    there are two term units. Nothing ever holds up a Gram entry, so its `place` is told ahead.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        super().__init__({
            "header": In(header_layout(plan)), "job": In(STEP), "freed": Out(1),
            "advance": Out(1), "slot": Out(slot_layout(plan)),
            "results": In(result_layout(plan)).array(plan.groups),
            "place": Out(PLACE), "entry": Out(result_layout(plan)["value"].shape),
            "octaves": In(data.ArrayLayout(OCTAVE_BITS, plan.order)),
            "energies": Out(stream.Signature(energy_layout(plan.energy_bits, plan.term_units))),
            "scores": Out(stream.Signature(SCORE)),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan, units = self._plan, self._plan.term_units
        refused = (self.energies.valid & ~self.energies.ready) | (self.scores.valid & ~self.scores.ready)
        m.d.comb += self.advance.eq(~refused)
        stages, latency = Stages(m, self.advance), collector_latency(plan)
        job, group, job_ends, last_score = self._walk(m)
        m.d.comb += self.freed.eq(
            Stages(m).flag(stages.flag(job.valid & job_ends, read_latency(plan) - 1) & self.advance)
        )

        unit_bits = units - 1
        columns = [
            self._gathered(
                stages, self.results[unit::units], stages.data(group[unit_bits:], read_latency(plan) - 1)
            )
            for unit in range(units)
        ]
        energies, mode = self.energies.p, Signal(range(plan.order))
        m.d.comb += [
            self.energies.valid.eq(stages.flag(job.valid & (job.row == Row.LEVEL), latency)),
            energies.last.eq(stages.data(job_ends & job.closing, latency)),
            energies.octaves.eq(stages.data(select(stages.data(mode, latency - 1), list(self.octaves)))),
            *(energies.energies[unit].eq(column.value) for unit, column in enumerate(columns)),
            *(energies.levels[unit].eq(column.level) for unit, column in enumerate(columns)),
        ]
        with m.If(self.advance & job.valid & job_ends & job.closing & (job.row == Row.LEVEL)):
            m.d.sync += mode.eq(Mux(mode == plan.order - 1, 0, mode + 1))

        single = stages.data(
            select(stages.data(group[:unit_bits], latency), [column.value for column in columns]), unit_bits
        )
        m.d.comb += [
            self.entry.eq(single),
            self.scores.valid.eq(stages.flag(job.valid & (job.row == Row.SCORE), latency + unit_bits)),
            self.scores.p.score.eq(single[ROW_SHIFT:]),
            self.scores.p.last.eq(stages.data(last_score, latency + unit_bits)),
        ]
        return m

    def _walk(self, m: Module) -> tuple[Any, Any, Any, Any]:
        """The job being read, its group, whether this read is its last, and whether it is the last score."""
        plan, slot = self._plan, self.slot
        waiting = [Signal(STEP, name=f"waiting_{buffer}") for buffer in range(plan.buffers)]
        job, filling, group = Signal(STEP), Signal(range(plan.buffers)), Signal(range(plan.groups))
        lanes, groups = Countdown(plan.group_lanes, "lanes"), Countdown(plan.groups, "groups")
        scores = Countdown(plan.capacity.classes, "scores")

        def lane_count(row: Any) -> Any:
            return Mux(row == Row.TILE, preset(plan.tile_columns), preset(plan.group_lanes))

        last_score = (job.row == Row.SCORE) & scores.last
        job_ends = named(m, (lanes.last & groups.last) | last_score, "job_ends")
        m.d.comb += self.place.eq(
            Cat(job.valid & (job.row == Row.TILE), lanes.last, lanes.last & groups.last)
        )
        with m.If(~job.valid):
            following = STEP(select(slot.buffer, waiting))
            sweeps = Mux(
                following.row == Row.LEVEL, preset(plan.groups // plan.term_units), preset(plan.groups)
            )
            m.d.sync += [
                job.eq(following),
                Cat(slot.lane, group).eq(0),
                lanes.load(lane_count(following.row)),
            ]
            m.d.sync += groups.load(Mux(following.row == Row.TILE, preset(plan.tile_rows), sweeps))
        with m.Elif(self.advance):
            lanes.cycle(m, lane_count(job.row))
            m.d.sync += slot.lane.eq(Mux(lanes.last, 0, slot.lane + 1))
            with m.If(lanes.last):
                m.d.sync += [groups.step(), group.eq(group + Mux(job.row == Row.LEVEL, plan.term_units, 1))]
            with m.If(job.row == Row.SCORE):
                m.d.sync += scores.step()
            with m.Else():
                m.d.sync += scores.load(self.header.classes)
            with m.If(job_ends):
                m.d.sync += [job.valid.eq(0), slot.buffer.eq(slot.buffer + 1)]
                m.d.sync += [
                    held.valid.eq(held.valid & (slot.buffer != buffer)) for buffer, held in enumerate(waiting)
                ]
        with m.If(self.job.valid):
            m.d.sync += filling.eq(filling + 1)
            for buffer, held in enumerate(waiting):
                with m.If(filling == buffer):
                    m.d.sync += held.eq(self.job)
        return job, group, job_ends, last_score

    def _gathered(self, stages: Stages, results: Any, choice: Any) -> Any:
        """`results[choice]` through a pipelined tree. `choice` comes a clock before the results."""
        values, radix = [result.as_value() for result in results], 1 << MUX_RADIX_BITS
        while len(values) > 1:
            values = [
                _chosen(stages, choice[:MUX_RADIX_BITS], values[start : start + radix])
                for start in range(0, len(values), radix)
            ]
            choice = stages.data(choice[MUX_RADIX_BITS:])
        return result_layout(self._plan)(values[0])


def _chosen(stages: Stages, choice: Any, values: list[Any]) -> Any:
    """One stage of the tree. Each part of the word has its own copy of `choice`."""
    if len(values) == 1:
        return stages.data(values[0])
    return Cat(
        stages.data(select(stages.local(choice), [value[part] for value in values]))
        for part in slices(len(values[0]), MUX_RADIX_BITS)
    )
