"""Boot: reading a stored load request from the configuration flash."""

from dataclasses import dataclass

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from tensim.hw.ports.link.lines import ARRIVALS
from tensim.hw.ports.protocol import ERASED

WAKE, READ = 0xAB, 0x03
COMMAND_BITS = 32
# Bit times from the wake command to the first data: 50 us at the highest clock, for the flash to wake.
LEAD_BITS = 1024
HIGHEST_HZ = 20e6
RECORD_LIMIT = 1 << 20  # bytes
FLASH_PINS = {"flash_sck": Out(1), "flash_cs_n": Out(1, init=1), "flash_copi": Out(1), "flash_cipo": In(1)}


@dataclass(frozen=True)
class Boot:
    """Where the flash holds the boot record, and how fast it is read."""

    offset: int
    clocks_per_bit: int = 4  # a power of two, at least 4

    @classmethod
    def at(cls, offset: int, clock_hz: float) -> "Boot":
        clocks = 4
        while clock_hz / clocks > HIGHEST_HZ:
            clocks *= 2
        return cls(offset, clocks)


class FlashReader(wiring.Component):
    """After reset, wakes the flash and delivers its bytes until it is `done`.

    That is at an erased byte, when the link is not `listening` after a byte, or after RECORD_LIMIT bytes.
    """

    def __init__(self, boot: Boot) -> None:
        self.boot = boot
        super().__init__({"received": Out(ARRIVALS), "listening": In(1), "done": Out(1)} | FLASH_PINS)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        clock = Signal(exact_log2(self.boot.clocks_per_bit))
        bit = Signal(exact_log2(8 * RECORD_LIMIT) + 1)
        lead_bits = exact_log2(LEAD_BITS)
        ends_bit, reading, delivered = Signal(), Signal(), Signal()
        m.d.sync += [clock.eq(clock + 1), ends_bit.eq(clock == self.boot.clocks_per_bit - 2)]
        with m.If(ends_bit):
            m.d.sync += bit.eq(bit + 1)

        # The lead is cut into slots as long as the read command, which fills the last.
        slot, in_slot = bit[exact_log2(COMMAND_BITS) : lead_bits], bit[: exact_log2(COMMAND_BITS)]
        waking, asking = (slot == 0) & (in_slot[3:] == 1), slot.all()
        command = Const(READ << 24 | self.boot.offset, COMMAND_BITS)[::-1]
        selected, high = Signal(), Signal(reset_less=True)
        m.d.sync += [
            reading.eq(reading | asking),
            selected.eq((waking | asking | reading) & ~self.done),
            high.eq(clock[-1]),
            self.flash_cs_n.eq(~selected & ~self.flash_sck),
            self.flash_sck.eq(selected & high),
        ]
        out = Signal(reset_less=True)
        wake = Const(WAKE, 8)[::-1]
        m.d.sync += out.eq(Mux(slot[0], command.bit_select(in_slot, 1), wake.bit_select(bit[:3], 1)))
        m.d.sync += self.flash_copi.eq(out)

        # A bit is taken as the clock falls, which leaves the flash a whole period to answer.
        byte, falls, has_data = Signal(8, reset_less=True), Signal(), Signal()
        m.d.sync += falls.eq(high & ~clock[-1])
        with m.If(falls):
            m.d.sync += [byte.eq(Cat(self.flash_cipo, byte)), has_data.eq(has_data | bit[lead_bits])]
        whole = Signal()
        m.d.sync += whole.eq(falls & has_data & (bit[:3] == 0) & ~self.done)
        erased = Signal()
        m.d.sync += [erased.eq(whole & (byte == ERASED)), self.received.valid.eq(whole & (byte != ERASED))]
        m.d.comb += self.received.payload.eq(byte)
        with m.If(whole):
            m.d.sync += delivered.eq(1)
        with m.If(erased | delivered & bit[2] & ~self.listening | bit[-1]):
            m.d.sync += self.done.eq(1)
        return m
