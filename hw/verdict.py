"""The arg-max, and the queue in which a result waits to be taken."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.collector import SCORE
from tensim.hw.image import LABEL_BITS, NO_MODEL_BIT
from tensim.hw.lib.families import PORTABLE, Family
from tensim.hw.lib.memories import READ_LATENCY
from tensim.hw.lib.pipeline import Stages, extended

RESULT_WORD = data.StructLayout({"data": 32, "last": 1})


class Verdict(wiring.Component):
    """Passes scores on, then a word with the first largest one's index. `refuse` sends "no model" instead.

    It holds a whole result, so that `scores` is never refused between a sample's first and last.
    """

    scores: In(stream.Signature(SCORE))
    saturated: In(1)  # read with the last score
    refuse: In(1)
    result: Out(stream.Signature(RESULT_WORD))

    def __init__(self, classes: int, family: Family = PORTABLE) -> None:
        self._classes, self._family = classes, family
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        stages, scores = Stages(m), self.scores
        m.submodules.queue = queue = self._family.ram(32, self._classes + 1)
        written, read, label = (
            Signal(range(self._classes + 1), name=name) for name in ("written", "read", "label")
        )
        best, full, closed = Signal(signed(32), init=-(1 << 31)), Signal(), Signal()
        m.d.comb += scores.ready.eq(~full)

        score, arrived = stages.data(scores.p.score), stages.flag(scores.valid & ~full)
        ending = stages.flag(scores.valid & ~full & scores.p.last, 2)
        with m.If(scores.valid & scores.p.last):
            m.d.sync += full.eq(1)
        with m.If(arrived):
            m.d.sync += written.eq(written + 1)
            # A subtraction's sign is one carry chain; Yosys adds a tree of logic to a comparison.
            with m.If((best - score)[-1]):
                m.d.sync += [best.eq(score), label.eq(written)]
        verdict = Mux(
            self.refuse, 1 << NO_MODEL_BIT, Cat(extended(label, LABEL_BITS), stages.data(self.saturated, 2))
        )
        with m.If(ending | self.refuse):
            m.d.sync += closed.eq(1)
        m.d.comb += [
            queue.write.eq(arrived | ending | self.refuse), queue.write_address.eq(written),
            queue.write_data.eq(Mux(arrived, score, verdict)),
        ]  # fmt: skip

        out = Stages(m, self.result.ready | ~self.result.valid)
        caught_up = read == written
        with m.If(out.enable & ~caught_up):
            m.d.sync += read.eq(read + 1)
        with m.If(out.enable & caught_up & closed):
            m.d.sync += [Cat(read, written, label, full, closed).eq(0), best.eq(best.init)]
        m.d.comb += [
            queue.enable.eq(out.enable), queue.read_address.eq(read), self.result.p.data.eq(queue.data),
            self.result.valid.eq(out.flag(~caught_up | closed, READ_LATENCY)),
            self.result.p.last.eq(out.data(caught_up, READ_LATENCY)),
        ]  # fmt: skip
        return m
