"""A sample port of several elements a word, in front of a core that takes one."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring

from tensim.hw.ports.packets import packet_ports
from tensim.hw.program import Packing


class SerialisedCore(wiring.Component):
    """A `PacketCore` whose sample words are packed as `packing` says. A word takes a clock an element."""

    def __init__(self, packets: wiring.Component, packing: Packing) -> None:
        self.packets, self._packing = packets, packing
        super().__init__(packet_ports(packing.word_elements * packing.element_bits))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.packets = packets = self.packets
        wiring.connect(m, wiring.flipped(self.image), packets.image)
        wiring.connect(m, packets.result, wiring.flipped(self.result))
        packing, words, elements = self._packing, self.sample, packets.sample
        in_word, in_run = Signal(range(packing.word_elements)), Signal(range(packing.run_elements))
        ends_run = in_run == packing.run_elements - 1
        ends_word = ends_run | (in_word == packing.word_elements - 1)
        m.d.comb += [
            packets.abort.eq(self.abort), self.loaded.eq(packets.loaded), self.busy.eq(packets.busy),
            elements.valid.eq(words.valid), words.ready.eq(elements.ready & ends_word),
            elements.p.data.eq(words.p.data.word_select(in_word, packing.element_bits)),
            elements.p.last.eq(words.p.last & ends_word),
        ]  # fmt: skip
        with m.If(self.abort):
            m.d.sync += [in_word.eq(0), in_run.eq(0)]
        with m.Elif(elements.valid & elements.ready):
            m.d.sync += [
                in_word.eq(Mux(ends_word, 0, in_word + 1)),
                in_run.eq(Mux(ends_run | elements.p.last, 0, in_run + 1)),
            ]
        return m
