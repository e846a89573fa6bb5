"""The sample port: puts elements into the ring, and keeps count of them."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.engine.store import write_layout
from tensim.hw.lib.counters import Countdown
from tensim.hw.lib.pipeline import Stages
from tensim.hw.program.geometry import Geometry
from tensim.hw.program.job import fill_shape, header_layout


class Intake(wiring.Component):
    """The port stalls while the ring is full, and for the clock in which a job frees some of it.

    Members
    -------
    write : a word's elements, a clock after it is taken
    needs, fed : whether the ring held this much a clock ago, or was full
    free, frees : drop this many of the oldest elements
    tail : the address of the oldest
    """

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        super().__init__({
            "sample": In(stream.Signature(geometry.port_bits)), "header": In(header_layout(geometry)),
            "write": Out(write_layout(geometry, geometry.ring_words)),
            "needs": In(fill_shape(geometry)), "fed": Out(1),
            "free": In(1), "frees": In(range(geometry.ring_words + 1)),
            "tail": Out(range(geometry.ring_words)),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, header, stages = self._geometry, self.header, Stages(m)
        fill = Signal(fill_shape(geometry), init=-geometry.ring_capacity)
        head = Signal.like(self.tail)
        has_room = fill[-1]
        taken = self.sample.valid & self.sample.ready
        counts = [geometry.word_elements(bits) for bits in (8, 16)]
        advance = self._advance(m, taken, Mux(header.wide, counts[1], counts[0]))

        freed = stages.data(-self.frees, int(geometry.deep))

        m.d.comb += self.sample.ready.eq(has_room & ~self.free)
        with m.If(self.free | taken):
            m.d.sync += fill.eq(fill + Mux(self.free, freed, advance))
        with m.If(taken):
            m.d.sync += head.eq(head + advance)
        with m.If(self.free):
            m.d.sync += self.tail.eq(self.tail + self.frees)
        # A full ring feeds any job, so that no table can wait for what cannot come.
        m.d.sync += self.fed.eq((fill >= self.needs) | ~has_room)

        used = Mux(header.wide, (1 << counts[1]) - 1, (1 << counts[0]) - 1)
        m.d.comb += [
            self.write.groups.eq(stages.data(Mux(taken, used, 0))),
            self.write.address.eq(stages.data(head)), self.write.stride.eq(1),
            self.write.words.eq(stages.data(Cat(self._element(index) for index in range(geometry.groups)))),
        ]  # fmt: skip
        return m

    def _advance(self, m: Module, taken: Any, word_elements: Any) -> Any:
        """How far the word on offer moves the ring's head."""
        if self._geometry.groups == 1:
            return Const(1, signed(2))
        run, midway = Countdown(self._geometry.ring_words, "run"), Signal()
        ends_run = Mux(midway, run.last, self.header.run_words[-1])
        with m.If(taken):
            m.d.sync += [run.load(Mux(midway, run.value, self.header.run_words) - 1), midway.eq(~ends_run)]
        return Mux(ends_run, self.header.last_advance, word_elements)

    def _element(self, index: int) -> Any:
        """Signed: an unsigned 16-bit count loses 32768."""
        word, header = Cat(self.sample.payload, Const(0, 16 * self._geometry.groups)), self.header
        byte, wide = word.word_select(index, 8), word.word_select(index, 16)
        extended = Cat(byte, (byte[-1] & header.signed).replicate(8))
        return Mux(header.wide, Cat(wide[:-1], wide[-1] ^ ~header.signed), extended)
