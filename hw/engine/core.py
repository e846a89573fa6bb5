"""The whole classifier behind three streams."""

from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, ResetSignal, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.engine.conductor import Conductor
from tensim.hw.engine.emitter import Emitter
from tensim.hw.engine.feeder import OperandFeeder, WordPointer
from tensim.hw.engine.finisher import Finisher
from tensim.hw.engine.intake import Intake
from tensim.hw.engine.lanes import LaneGroup
from tensim.hw.engine.loader import Loader
from tensim.hw.engine.sequencer import Sequencer
from tensim.hw.engine.store import Store
from tensim.hw.engine.tokens import at_rail, relayed, step_line
from tensim.hw.lib.families import PORTABLE, Family
from tensim.hw.lib.pipeline import Stages
from tensim.hw.program.geometry import Geometry
from tensim.hw.program.job import Source
from tensim.hw.program.timing import timing_of
from tensim.hw.program.words import IMAGE_WORD, RESULT_WORD


class Core(wiring.Component):
    """Runs any model that fits its geometry. `tensim.hw.program` makes the words and counts the cycles.

    Members
    -------
    image : a model's image, with `last` on its last word. Its first word drops the model before it
    sample : samples one after another, or a stream's frames. Without a model they are dropped
    result : for each sample or window, a signed word for each score and then the verdict, with `last`
    abort : drop all input and results, and a part-loaded image, and start afresh. The model stays
    loaded : a whole, undamaged image for this geometry has arrived
    busy : low only while the core waits for input and has no result left to give
    """

    def __init__(self, geometry: Geometry, family: Family = PORTABLE) -> None:
        self.geometry = geometry
        self.loader, self.intake, self.sequencer = Loader(geometry), Intake(geometry), Sequencer(geometry)
        self.store, self.feeder, self.pointer = (
            Store(geometry, family),
            OperandFeeder(geometry),
            WordPointer(geometry),
        )
        self.groups = [LaneGroup(geometry, family) for _ in range(geometry.groups)]
        self.finishers = [Finisher(geometry, family) for _ in range(geometry.groups)]
        self.conductor, self.emitter = Conductor(geometry), Emitter(geometry, family)
        super().__init__({
            "image": In(stream.Signature(IMAGE_WORD, always_ready=True)),
            "sample": In(stream.Signature(geometry.port_bits)), "result": Out(stream.Signature(RESULT_WORD)),
            "abort": In(1), "loaded": Out(1), "busy": Out(1),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        stages, loader = Stages(m), self.loader
        m.submodules.loader, m.submodules.store = loader, self.store
        wiring.connect(m, wiring.flipped(self.image), loader.image)
        m.d.comb += [loader.abort.eq(self.abort), self.loaded.eq(loader.loaded)]

        # Each part is reset a clock late, from a register of its own: one net for all would limit the clock.
        dropped = self.abort | ~loader.loaded | ResetSignal(allow_reset_less=True)
        stopped = stages.data(dropped)
        for name in ("intake", "sequencer", "feeder", "pointer", "conductor", "emitter"):
            reset = stages.local(dropped) if self.geometry.deep else stopped
            m.submodules[name] = ResetInserter(reset)(getattr(self, name))

        self._connect_input(m, stopped)
        self._connect_lanes(m, stopped)
        self._connect_finishers(m, stopped)
        return m

    def _connect_input(self, m: Module, stopped: Any) -> None:
        stages, intake, sequencer, job = Stages(m), self.intake, self.sequencer, self.sequencer.job
        store, feeder = self.store, self.feeder
        m.d.comb += [
            intake.sample.payload.eq(self.sample.payload), intake.sample.valid.eq(self.sample.valid),
            self.sample.ready.eq(Mux(stopped, ~self.loaded, intake.sample.ready)),
            intake.header.eq(self.loader.header), intake.needs.eq(job.needs), intake.frees.eq(job.frees),
            intake.free.eq(sequencer.free), sequencer.fed.eq(intake.fed),
            sequencer.room.eq(self.emitter.room),
            store.ring.eq(intake.write), store.address.eq(feeder.address), store.stride.eq(job.operand.group),
            store.from_ring.eq(job.source == Source.RING),
            feeder.tail.eq(intake.tail), feeder.elements.eq(store.elements), feeder.word.eq(self.loader.word),
        ]  # fmt: skip
        for part in (feeder, self.pointer):
            m.d.comb += [
                part.job.eq(job), part.start.eq(sequencer.start), part.step.eq(sequencer.step),
                part.loading.eq(stopped),
            ]  # fmt: skip
        # `starved` lags the port by two clocks.
        taken = self.sample.valid & self.sample.ready
        working = taken | stages.flag(taken) | ~sequencer.starved | ~self.emitter.empty | self.abort | stopped
        m.d.comb += self.busy.eq(self.loaded & stages.flag(working))

    def _connect_lanes(self, m: Module, stopped: Any) -> None:
        geometry, timing, stages = self.geometry, timing_of(self.geometry), Stages(m)
        loader, sequencer, pointer, operands = self.loader, self.sequencer, self.pointer, self.feeder.operands
        steps = step_line(m, sequencer.step, clear=stopped)
        m.d.comb += [
            pointer.next_row.eq(stages.data(loader.ends_row, timing.slack)),
            pointer.rewind.eq(sequencer.rewind | loader.in_preamble | (stopped & self.loaded)),
            sequencer.fetched.eq(steps.at(timing.fetched_at - timing.slack, "fetch")),
            sequencer.words.eq(stages.data(self.groups[0].words.as_value(), timing.relay)),
        ]
        written = stages.data(Mux(stopped, loader.lanes, pointer.writes), 1 + timing.slack)
        writing = stages.data(Mux(stopped, loader.groups, -1), 1 + timing.slack, geometry.groups)
        columns = stages.data(operands.as_value(), timing.slack)
        flags = Cat(steps.at(timing.operand_at, "valid"), steps.at(timing.operand_at, "ends_row"))

        def near(value: Any) -> Any:
            return stages.local(value) if geometry.deep else value

        for index, group in enumerate(self.groups):
            m.submodules[f"group_{index}"] = group
            m.d.comb += [
                group.address.eq(near(pointer.address)), group.operand.eq(near(operands[index])),
                Cat(group.valid, group.ends_row).eq(near(flags)),
                group.squares.eq(near(sequencer.job.squares)),
                group.writes.eq(near(Mux(writing[index], written, 0))), group.columns.eq(near(columns)),
            ]  # fmt: skip

    def _connect_finishers(self, m: Module, stopped: Any) -> None:
        geometry, timing, stages = self.geometry, timing_of(self.geometry), Stages(m)
        sequencer, conductor, emitter, work = self.sequencer, self.conductor, self.emitter, self.store.work
        finish: data.View = sequencer.job.finish
        if geometry.deep:
            # The next job is fetched while this one's items are still on their way.
            finish = Signal.like(finish, name="finish", reset_less=True)
            with m.If(sequencer.start):
                m.d.sync += finish.eq(sequencer.job.finish)
        m.d.comb += [
            conductor.finish.eq(finish), conductor.start.eq(stages.data(sequencer.start)),
            conductor.stale.eq(sequencer.start if geometry.deep else sequencer.fetched),
            conductor.step.eq(sequencer.step),
            work.groups.eq(conductor.writes), work.address.eq(conductor.target),
            work.stride.eq(finish.target.walk.group),
            emitter.finish.eq(finish), emitter.item.eq(conductor.item), emitter.final.eq(conductor.final),
            emitter.group.eq(conductor.group),
            self.result.payload.eq(emitter.result.payload),
            self.result.valid.eq(emitter.result.valid & ~stopped),
            emitter.result.ready.eq(self.result.ready),
        ]  # fmt: skip
        flagging, rails = stages.data(Mux(finish.flags, conductor.writes, 0), timing.relay), []
        controls = relayed(m, geometry, conductor.control.as_value())
        for index, (group, finisher) in enumerate(zip(self.groups, self.finishers, strict=True)):
            m.submodules[f"finisher_{index}"] = finisher
            m.d.comb += [
                finisher.control.eq(controls[index]),
                finisher.doubled.eq(stages.data(conductor.doubled[index], timing.relay)),
                finisher.sum.eq(group.sum), finisher.last_word.eq(group.last_word),
                conductor.lengths[index].eq(finisher.length), emitter.totals[index].eq(finisher.total),
                work.words[index].eq(finisher.word),
            ]  # fmt: skip
            rails.append(stages.data(flagging[index] & at_rail(finisher.word), timing.slack))
        draining = stopped  # a dropped sample's flags are still on their way here
        for _ in range(timing.relay + timing.slack):
            draining = stopped | stages.data(draining)
        m.d.comb += emitter.railed.eq(self.feeder.railed | stages.flag(Cat(rails).any() & ~draining))
