"""The CRC of a request, and then of its reply."""

from amaranth import Module, Mux, Signal
from amaranth.lib import crc, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.lib.pipeline import Stages
from tensim.hw.ports.link.sequencer import PHASES

ZLIB_CRC = crc.catalog.CRC32_ISO_HDLC
REFLECTED_POLYNOMIAL = int(f"{ZLIB_CRC.polynomial:032b}"[::-1], 2)
BITS_A_CLOCK = 8 // PHASES


class Checker(wiring.Component):
    """Takes `byte` in the four clocks that follow `feed`. `drain` instead moves `check` to the next byte.

    Both pulse in the sequencer's phase 2.
    """

    phase: In(PHASES)
    byte: In(8)
    clear: In(1)
    feed: In(1)
    drain: In(1)
    check: Out(8)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        acting, stages = Stages(m, self.phase[2]), Stages(m)
        moves = stages.flag(acting.flag(self.feed | self.drain))
        divides = stages.data(acting.data(~self.drain))
        bits = 0
        for index in range(PHASES):
            bits |= Mux(self.phase[index - 1], self.byte.word_select(index, BITS_A_CLOCK), 0)

        remainder = following = Signal(32, reset_less=True)
        for bit in stages.data(bits):
            following = following[1:] ^ Mux(divides & (following[0] ^ bit), REFLECTED_POLYNOMIAL, 0)
        with m.If(self.clear | moves):
            m.d.sync += remainder.eq(Mux(self.clear, ZLIB_CRC.initial_crc, following))
        m.d.comb += self.check.eq(~remainder)
        return m
