"""The multiplier array: mode products, slice energies and weighted sums on one set of lanes."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.collector import SCORE, Collector
from tensim.hw.energies import EnergyStage
from tensim.hw.feeder import Feeder
from tensim.hw.lanes import LaneGroup, bus_layout
from tensim.hw.latency import relay_latency, result_latency
from tensim.hw.lib.counters import Countdown, preset
from tensim.hw.lib.families import PORTABLE, Family
from tensim.hw.lib.pipeline import Stages
from tensim.hw.loader import header_layout, lane_write_layout
from tensim.hw.logarithm import SIMILARITY, energy_layout
from tensim.hw.plan import Plan
from tensim.hw.steps import STEP, Pacer, Row, is_collected, later
from tensim.hw.weighing import WeightSequencer

LANES_A_RELAY = 50


class MultiplierArray(wiring.Component):
    """For each scaled `sample`, gives every basis vector's energy; then takes the `similarities`, once
    for each pass of classes, and gives the `scores`. `saturated` holds until the last of them.

    The lanes never stall. Back-pressure stops the collector, and the sequencers then wait for a buffer.
    A compact plan has no buffers, so its outputs must never be refused.
    """

    def __init__(self, plan: Plan, family: Family = PORTABLE) -> None:
        self._plan, self._family = plan, family
        super().__init__({
            "header": In(header_layout(plan)), "write": In(lane_write_layout(plan)),
            "sample": In(stream.Signature(plan.word_elements * plan.formats.stored.bits)),
            "saturated": Out(1),
            "energies": Out(stream.Signature(energy_layout(plan.energy_bits, plan.term_units))),
            "similarities": In(stream.Signature(SIMILARITY)), "scores": Out(stream.Signature(SCORE)),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan, stages = self._plan, Stages(m)
        m.submodules.feeder = feeder = Feeder(plan, self._family)
        m.submodules.weights = weights = WeightSequencer(plan)
        m.submodules.pacer = pacer = Pacer(plan)
        m.submodules.collector = collector = Collector(plan)
        wiring.connect(m, wiring.flipped(self.sample), feeder.sample)
        wiring.connect(m, wiring.flipped(self.similarities), weights.similarities)
        wiring.connect(m, collector.energies, wiring.flipped(self.energies))
        wiring.connect(m, collector.scores, wiring.flipped(self.scores))

        modes = Countdown(plan.order, "modes", plan.order)
        mode_ends = stages.flag(self.energies.valid & self.energies.ready & self.energies.p.last)
        with m.If(mode_ends):
            modes.cycle(m, preset(plan.order))
        finished = stages.flag(self.scores.valid & self.scores.ready & self.scores.p.last)
        m.d.comb += [
            feeder.header.eq(self.header), feeder.release.eq(finished), self.saturated.eq(feeder.saturated),
            feeder.place.eq(collector.place), feeder.entry.eq(collector.entry),
            collector.header.eq(self.header), collector.octaves.eq(feeder.octaves),
            weights.start.eq(mode_ends & modes.last), weights.header.eq(self.header),
            weights.first_weight.eq(feeder.first_weight),
            feeder.pace.eq(pacer.pace), weights.pace.eq(pacer.pace), pacer.freed.eq(collector.freed),
            pacer.ended.eq(feeder.issued.last | weights.step.last),
            pacer.collected.eq((feeder.issued.last & is_collected(feeder.issued.row)) | weights.step.last),
        ]  # fmt: skip

        bus = self._bus(m, feeder, weights, collector)
        self._groups(m, bus, feeder, collector)
        return m

    def _groups(self, m: Module, bus: Any, feeder: Feeder, collector: Collector) -> None:
        plan, stages = self._plan, Stages(m)
        relays = [(bus, collector.slot)]
        if not plan.compact:
            # No net reaches every group of a large device in one clock.
            reading = Stages(m, collector.advance)
            relays = [
                (stages.local(bus), reading.local(collector.slot))
                for _ in range(0, plan.lanes, LANES_A_RELAY)
            ]
        for index in range(plan.groups):
            m.submodules[f"group_{index}"] = group = LaneGroup(plan, index, self._family)
            m.submodules[f"energies_{index}"] = stage = EnergyStage(plan, self._family)
            near_bus, near_slot = relays[(2 * index + 1) * len(relays) // (2 * plan.groups)]
            m.d.comb += [
                group.bus.eq(near_bus), stage.i.eq(group.o), stage.slot.eq(near_slot),
                stage.advance.eq(collector.advance), collector.results[index].eq(stage.result),
            ]  # fmt: skip
            if index < plan.tile_rows:
                m.d.comb += group.tile_row.eq(stages.data(feeder.rows[index], relay_latency(plan)))

    def _bus(self, m: Module, feeder: Feeder, weights: WeightSequencer, collector: Collector) -> Any:
        """Merges the feeder's steps, the weights' and the loader's writes, which all arrive at X - 3."""
        stages, write, bus = Stages(m), self.write, Signal(bus_layout(self._plan))
        steps = {
            -2: later(stages, STEP(Mux(weights.step.valid, weights.step.as_value(), feeder.step.as_value())))
        }
        for time in range(-1, 3):
            steps[time] = later(stages, steps[time - 1])

        # A write's address is held back to meet its word, which travels as an operand.
        where = stages.data(Cat(write.valid, write.address), 2)
        address = Mux(where[0], where[1:], Mux(weights.step.valid, weights.address, feeder.address))
        level = feeder.step.valid & (feeder.step.row == Row.LEVEL)
        given = Mux(write.valid, write.data, Mux(weights.step.valid, weights.operand, level))
        fed = feeder.step.valid & ~is_collected(feeder.step.row) & ~feeder.blank
        is_tile = [steps[time].valid & (steps[time].row == Row.TILE) for time in (-2, -1)]

        between_rows, buffer = Signal(init=1), Signal.like(bus.buffer)
        with m.If(steps[1].valid):
            m.d.sync += between_rows.eq(steps[1].last)
        with m.If(steps[2].last & is_collected(steps[2].row)):
            m.d.sync += buffer.eq(buffer + 1)
        m.d.comb += [
            bus.address.eq(stages.data(address)),
            bus.tile.eq(stages.data(is_tile[0])), bus.packed.eq(stages.data(~is_collected(steps[-2].row))),
            bus.odd.eq(stages.data(feeder.odd, 2)),
            bus.operand.eq(
                stages.data(Mux(stages.data(fed, 2), feeder.operand, stages.data(given, 2, 16)), shape=16)
            ),
            bus.row_operand.eq(stages.data(is_tile[1])), bus.ending.eq(steps[0].last),
            Cat(bus.write, bus.write_group, bus.write_lane).eq(
                stages.data(Cat(write.valid, write.group, write.lane), 2)
            ),
            bus.columns.eq(feeder.columns),
            bus.clear.eq(between_rows), bus.last.eq(steps[2].last), bus.row.eq(steps[2].row),
            bus.first.eq(steps[2].first), bus.buffer.eq(buffer),
        ]  # fmt: skip
        for energies in (False, True):
            # `steps[2]` is two clocks after the operand, and the collector takes two to start on a job.
            lag = result_latency(self._plan, energies) - 4
            due = steps[2].last & is_collected(steps[2].row) & ((steps[2].row == Row.LEVEL) == energies)
            job, due = stages.data(steps[2], lag), stages.flag(due, lag)
            with m.If(due):
                m.d.comb += collector.job.eq(job)
        return bus
