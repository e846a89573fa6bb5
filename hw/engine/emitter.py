"""The result port: passes the scores on, and follows them with the verdict."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.lib.counters import Countdown
from tensim.hw.lib.families import Family
from tensim.hw.lib.pipeline import Stages, select
from tensim.hw.program.geometry import Geometry
from tensim.hw.program.job import MAX_GATE, Sink, finish_layout, slot_bits
from tensim.hw.program.timing import RESULT_QUEUE, VERDICT_CLOCKS, timing_of
from tensim.hw.program.words import RESULT_WORD, VERDICT
from tensim.model.fixed.formats import ROW_SHIFT

_QUEUED_BEFORE_WAITING = 8  # leaves room for every score that is already on its way


class Emitter(wiring.Component):
    """Takes an item every other clock at most.

    Members
    -------
    item, final, group, totals : from the conductor and the finishers
    railed : some value of the sample in hand was at a rail
    room : another row may be issued
    """

    def __init__(self, geometry: Geometry, family: Family) -> None:
        self._geometry, self._family = geometry, family
        super().__init__({
            "finish": In(finish_layout(geometry)), "item": In(1), "final": In(1),
            "group": In(geometry.group_bits),
            "totals": In(data.ArrayLayout(signed(geometry.total_bits), geometry.groups)), "railed": In(1),
            "result": Out(stream.Signature(RESULT_WORD)), "room": Out(1), "empty": Out(1),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        timing, stages, options = timing_of(self._geometry), Stages(m), self.finish.target.verdict
        emits = self.item & (self.finish.sink == Sink.EMIT)
        scored, guards = (stages.flag(emits & final, timing.score) for final in (~self.final, self.final))
        score, word = self._score(stages), Signal(RESULT_WORD, reset_less=True)

        # With the best score inverted, a comparison is one carry chain. Yosys's own would limit the clock.
        inverted, some = Signal(signed(32), reset_less=True), Signal()
        index, label = Signal(slot_bits(self._geometry)), Signal(slot_bits(self._geometry), reset_less=True)
        greater = stages.data(~(score + inverted)[-1])
        compared, judged = stages.flag(scored), stages.flag(guards)
        with m.If(compared):
            m.d.sync += [index.eq(index + 1), some.eq(1)]
            with m.If(greater | ~some):
                m.d.sync += [inverted.eq(~word.data), label.eq(index)]
        with m.If(judged):
            m.d.sync += [index.eq(0), some.eq(0)]

        decided, steady, verdict = stages.flag(judged, VERDICT_CLOCKS - 1), Signal(), Signal(VERDICT)
        with m.If(decided):
            m.d.sync += steady.eq(1)
        m.d.comb += [
            verdict.label.eq(_smoothed(m, label, judged, steady, options.smooth)),
            verdict.unknown.eq(_smoothed(m, greater & options.guarded, judged, steady, options.smooth)),
            verdict.saturated.eq(self._saturated(m, decided)),
        ]
        with m.If(scored | decided):
            m.d.sync += [word.data.eq(Mux(decided, verdict, score)), word.last.eq(decided)]
        (self._queue if self._geometry.deep else self._hold)(m, word, scored | decided)
        return m

    def _score(self, stages: Stages) -> Any:
        slack = timing_of(self._geometry).slack
        scores, group = [total[ROW_SHIFT:][:32] for total in self.totals], self.group
        scores, group = [stages.data(score, slack) for score in scores], stages.data(group, slack)
        while len(scores) > 1:
            scores = [stages.data(select(group, scores[at : at + 4])) for at in range(0, len(scores), 4)]
            group = stages.data(group[2:])
        return scores[0].as_signed()

    def _saturated(self, m: Module, decided: Any) -> Any:
        """What happens before a gate concerns every window that shares that step."""
        now, earlier, steps = Signal(), Signal(), Countdown(MAX_GATE, "steps")
        gate = Stages(m).flag(self.item & (self.finish.sink == Sink.GATE))
        m.d.sync += now.eq(self.railed | (now & ~decided & ~gate))
        with m.If(gate):
            m.d.sync += earlier.eq(now | (earlier & ~steps.last))
            m.d.sync += steps.load(Mux(now, self.finish.target.gate.steps, steps.value - 1))
        return now | earlier

    def _hold(self, m: Module, word: data.View, new: Any) -> None:
        """No queue: a row is issued only when the word before has gone."""
        result = self.result
        m.d.sync += result.valid.eq(new | (result.valid & ~result.ready))
        m.d.comb += [result.payload.eq(word), self.room.eq(~result.valid), self.empty.eq(~result.valid)]

    def _queue(self, m: Module, word: data.View, new: Any) -> None:
        stages, result = Stages(m), self.result
        attributes = self._family.ram_blocks.logic_attributes
        m.submodules.queue = queue = memory.Memory(
            shape=RESULT_WORD, depth=RESULT_QUEUE, init=[], attrs=attributes
        )
        write, read = queue.write_port(), queue.read_port(domain="comb")
        head, tail = (Signal(range(RESULT_QUEUE), name=name) for name in ("head", "tail"))
        pushed, offered = stages.flag(new), Signal(RESULT_WORD, reset_less=True)
        with m.If(pushed):
            m.d.sync += head.eq(head + 1)
        with m.If(result.ready | ~result.valid):
            m.d.sync += [result.valid.eq(head != tail), offered.eq(read.data)]
            with m.If(head != tail):
                m.d.sync += tail.eq(tail + 1)
        m.d.comb += [
            write.en.eq(pushed), write.addr.eq(head), write.data.eq(word), read.addr.eq(tail),
            result.payload.eq(offered),
            self.room.eq(stages.data((head - tail)[: len(head)] < _QUEUED_BEFORE_WAITING)),
            self.empty.eq(~Cat(pushed, head != tail, result.valid).any()),
        ]  # fmt: skip


def _smoothed(m: Module, value: Any, new: Any, steady: Any, times: Any) -> Signal:
    """Three clocks after `new`, the last value that has come `times` times in a row, or else the first."""
    candidate, held = (Signal(value.shape(), name=name, reset_less=True) for name in ("candidate", "held"))
    run, stages = Countdown(MAX_GATE, "run"), Stages(m)
    differs, counted = stages.data(~steady | (value != candidate)), stages.flag(new)
    with m.If(new):
        m.d.sync += candidate.eq(value)
    with m.If(counted & differs):
        m.d.sync += run.load(times)
    with m.Elif(counted & ~run.last):
        m.d.sync += run.step()
    with m.If(stages.flag(counted) & (run.last | ~steady)):
        m.d.sync += held.eq(candidate)
    return held
