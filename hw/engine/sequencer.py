"""Walks the table of jobs, and issues a step a clock."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.engine.tokens import step_layout
from tensim.hw.lib.counters import Countdown, preset
from tensim.hw.lib.pipeline import Stages, highest
from tensim.hw.program.geometry import Geometry
from tensim.hw.program.job import MAX_GATE, MAX_PAUSE, Sink, job_layout, job_rows, max_count
from tensim.hw.program.timing import timing_of


def _is_zero(count: Any) -> Any:
    """For a `preset`."""
    return count[-1] & ~count[0]


class Sequencer(wiring.Component):
    """Nothing stalls after a step is issued: a row waits here until its input and its room exist.

    Members
    -------
    job : the job in hand, which changes while the next is fetched
    fetched, words : a part of the next job, from the first group's lanes
    fed : the ring holds what the job needs
    room : the result port can take what another row will give
    step : a clock after it is issued
    start : the job is whole, and its first step is two clocks away or more
    free : the job is done with the input that it frees
    rewind : the next job to fetch is the first
    starved : a row waits for input
    """

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        super().__init__({
            "job": Out(job_layout(geometry)), "fetched": In(1), "words": In(16 * geometry.lanes),
            "fed": In(1), "room": In(1), "step": Out(step_layout(geometry)),
            "start": Out(1), "free": Out(1), "rewind": Out(1), "starved": Out(1),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, job, step, stages = self._geometry, self.job, self.step, Stages(m)
        self._shift_in(m)
        loops = [Countdown(max_count(geometry), f"loop_{index}") for index in range(geometry.loops)]
        pause, settle = Countdown(MAX_PAUSE, "pause"), Countdown(MAX_PAUSE, "settle")
        lasts = Cat(loop.last for loop in loops)
        ends_body = (lasts | Cat(0, ~job.body)).all()
        ends_job, ends_turn = lasts.all(), lasts[:-1].all() & (job.paced | lasts[-1])
        ended_job, ended_turn = Signal(reset_less=True), Signal(reset_less=True)
        room = stages.data(self.room | (job.finish.sink != Sink.EMIT))
        # `fed` knows nothing yet of what has just been freed.
        may_go = self.fed & room & ~self.free & ~stages.flag(self.free)

        def wait(clocks: Any, state: str) -> None:
            m.d.sync += pause.load(clocks)
            m.next = state

        def end_row(job_over: Any, turn_over: Any) -> None:
            m.d.sync += [step.ends_row.eq(1), self.free.eq(turn_over)]
            with m.If(job_over):
                wait(job.rest, "rest")
            with m.Elif(turn_over | ~_is_zero(job.gap)):
                wait(job.gap, "wait")
            with m.Else():
                m.next = "body"

        m.d.sync += Cat(step.valid, step.body, step.ends_row, step.fetch, self.free).eq(0)
        m.d.sync += step.unit.eq(pause.last | (pause.value == 0))
        with m.If(~pause.last):
            m.d.sync += pause.step()
        with m.FSM() as fsm:
            with m.State("rest"), m.If(pause.last):
                wait(preset(job_rows(geometry)), "fetch")
            with m.State("fetch"):
                m.d.sync += step.fetch.eq(1)
                with m.If(pause.last):
                    wait(preset(timing_of(geometry).fetched_at), "settle")
            with m.State("settle"), m.If(pause.last & settle.last):
                m.next = "start"
            with m.State("start"):
                m.next = "wait"
            with m.State("wait"), m.If(pause.last & may_go):
                m.next = "body"
            with m.State("body"):
                m.d.sync += [
                    step.valid.eq(1), step.body.eq(1), step.last_turn.eq(lasts[-1]),
                    step.level.eq(highest(list(~lasts)[::-1], range(geometry.loops)[::-1], geometry.loops)),
                    ended_job.eq(ends_job), ended_turn.eq(ends_turn),
                ]  # fmt: skip
                with m.If(ends_body & _is_zero(job.constants)):
                    end_row(ends_job, ends_turn)
                with m.Elif(ends_body):
                    wait(job.constants, "constants")
            with m.State("constants"):
                m.d.sync += step.valid.eq(1)
                with m.If(pause.last):
                    end_row(ended_job, ended_turn)

        m.d.comb += [self.start.eq(fsm.ongoing("start")), self.starved.eq(fsm.ongoing("wait") & ~self.fed)]
        for index, loop in enumerate(loops):
            with m.If(self.start | (fsm.ongoing("body") & lasts[:index].all())):
                with m.If(self.start | loop.last):
                    m.d.sync += loop.load(job.counts[index])
                with m.Else():
                    m.d.sync += loop.step()
        over = step.ends_row & (step.level == geometry.loops)
        if geometry.deep:
            with m.If(over):
                m.d.sync += settle.load(job.settle)
            with m.Elif(~settle.last):
                m.d.sync += settle.step()
        m.d.sync += self.rewind.eq(over & (job.ends | self._is_early(m, over)))
        return m

    def _shift_in(self, m: Module) -> None:
        """The job's high bits come first, so that a part-filled row needs no registers of its own."""
        bits = Signal(job_layout(self._geometry).size, reset_less=True, name="job_bits")
        with m.If(self.fetched):
            m.d.sync += bits.eq(Cat(self.words, bits))
        m.d.comb += self.job.eq(bits)

    def _is_early(self, m: Module, over: Any) -> Any:
        """Whether the job is a gate at which no window is due yet."""
        gate: data.View = self.job.finish.target.gate
        is_gate = Stages(m).data(self.job.finish.sink == Sink.GATE)
        due, counting = Countdown(MAX_GATE, "due"), Signal()
        with m.If(is_gate & ~counting & Stages(m).flag(self.start)):
            m.d.sync += [due.load(gate.steps), counting.eq(1)]
        with m.If(is_gate & over):
            due.cycle(m, gate.period)
        return is_gate & ~due.last
