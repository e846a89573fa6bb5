"""Walks the table of jobs, and issues a step a clock."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.engine.tokens import step_layout
from tensim.hw.lib.counters import Countdown, preset
from tensim.hw.lib.pipeline import Stages, highest, slices
from tensim.hw.program.geometry import Geometry
from tensim.hw.program.job import MAX_GATE, MAX_PAUSE, Sink, job_layout, job_rows, max_count
from tensim.hw.program.timing import timing_of

# One bit each, because a decoded state would limit the clock.
#   rest ─► fetch ─► settle ─► start ─► wait ─► body ─► constants
#    ▲                                    ▲      ▲          │
#    └────── the job ends ────────────────┴──────┴── a row ends
_STATES = data.StructLayout(
    dict.fromkeys(("rest", "fetch", "settle", "start", "wait", "body", "constants"), 1)
)


def _is_zero(count: Any) -> Any:
    """For a `preset`."""
    return count[-1] & ~count[0]


class Sequencer(wiring.Component):
    """Nothing stalls after a step is issued: a row waits here until its input and its room exist.

    Members
    -------
    job : the job in hand, which changes while the next is fetched
    fetched, words : a part of the next job, from the first group's lanes; `fetched` is `slack` early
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
        state, pause = Signal(_STATES, init={"rest": 1}), Countdown(MAX_PAUSE, "pause")
        lasts = self._count_loops(m, state)
        ends_body = state.body & (lasts | Cat(0, ~job.body)).all()
        has_constants, has_gap = (stages.data(~_is_zero(count)) for count in (job.constants, job.gap))

        # What the body's last step found out is still needed at the last constant step.
        found = Cat(lasts.all(), lasts[:-1].all() & (job.paced | lasts[-1]))
        remembered = Stages(m, state.body).data(found)
        at_body, at_constants = ends_body & ~has_constants, state.constants & pause.last
        ends_row = at_body | at_constants
        ends_job, ends_turn = Mux(at_body, found, 0) | Mux(at_constants, remembered, 0)

        room = stages.data(self.room | (job.finish.sink != Sink.EMIT))
        # `fed` knows nothing yet of what has just been freed.
        goes = pause.last & self.fed & room & ~self.free & ~stages.flag(self.free)
        over = step.ends_row & (step.level == geometry.loops)
        settled = pause.last & self._has_settled(m, over)
        m.d.sync += [
            state.rest.eq(ends_job | state.rest & ~pause.last),
            state.fetch.eq(Mux(pause.last, state.rest, state.fetch)),
            state.settle.eq(state.fetch & pause.last | state.settle & ~settled),
            state.start.eq(state.settle & settled),
            state.wait.eq(state.start | state.wait & ~goes | ends_row & ~ends_job & (ends_turn | has_gap)),
            state.body.eq(state.wait & goes | state.body & ~ends_body | ends_row & ~ends_turn & ~has_gap),
            state.constants.eq(ends_body & has_constants | state.constants & ~pause.last),
        ]

        after_row = Mux(Mux(state.body, found[0], remembered[0]), job.rest, job.gap)
        with m.If(state.body | at_constants):
            m.d.sync += pause.load(Mux(state.body & has_constants, job.constants, after_row))
        with m.Elif(~pause.last):
            m.d.sync += pause.step()
        with m.Elif(state.rest):
            m.d.sync += pause.load(preset(job_rows(geometry)))
        with m.Elif(state.fetch):
            m.d.sync += pause.load(preset(timing_of(geometry).fetched_at))

        with m.If(state.body):
            level = highest(list(~lasts)[::-1], range(geometry.loops)[::-1], geometry.loops)
            m.d.sync += [step.level.eq(level), step.last_turn.eq(lasts[-1])]
        m.d.sync += [
            step.valid.eq(state.body | state.constants), step.body.eq(state.body), step.fetch.eq(state.fetch),
            step.unit.eq(pause.last | (pause.value == 0)), step.ends_row.eq(ends_row),
            self.free.eq(ends_turn), self.rewind.eq(over & (job.ends | self._is_early(m, over))),
        ]  # fmt: skip
        m.d.comb += [self.start.eq(state.start), self.starved.eq(state.wait & ~self.fed)]
        return m

    def _count_loops(self, m: Module, state: data.View) -> Any:
        """A bit for each loop that is in its last turn."""
        loops = [
            Countdown(max_count(self._geometry), f"loop_{index}") for index in range(self._geometry.loops)
        ]
        lasts = Cat(loop.last for loop in loops)
        for index, loop in enumerate(loops):
            with m.If(state.start | state.body & lasts[:index].all()):
                m.d.sync += loop.load(Mux(state.start | loop.last, self.job.counts[index], loop.value - 1))
        return lasts

    def _has_settled(self, m: Module, over: Any) -> Any:
        """A job that is fetched ahead waits until the one before has finished its items."""
        if not self._geometry.deep:
            return 1
        left = Countdown(MAX_PAUSE, "settling")
        with m.If(over):
            m.d.sync += left.load(self.job.settle)
        with m.Elif(~left.last):
            m.d.sync += left.step()
        return left.last

    def _shift_in(self, m: Module) -> None:
        """The job's high bits come first, so that a part-filled row needs no registers of its own."""
        bits = Signal(job_layout(self._geometry).size, reset_less=True, name="job_bits")
        shifted = Cat(self.words, bits)[: len(bits)]
        for part in slices(len(bits)):
            with m.If(Stages(m).local(self.fetched) if self._geometry.deep else self.fetched):
                m.d.sync += bits[part].eq(shifted[part])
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
