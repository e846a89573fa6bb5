"""An 8N1 UART whose bit need not be a whole number of clocks, with the protocol's heartbeat."""

from dataclasses import dataclass
from fractions import Fraction

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import cdc, wiring
from amaranth.lib.wiring import In, Out, connect, flipped
from amaranth.utils import exact_log2

from tensim.hw.ports.link.lines import ARRIVALS, BYTES, LINE
from tensim.hw.ports.protocol import BITS_PER_BYTE, HEARTBEAT_BITS, MIN_CLOCKS_PER_BIT

RATE_ERROR = 0.005
MIN_UNEVEN_CLOCKS = 6  # bits of unequal length have edges up to a clock out of place


@dataclass(frozen=True)
class Uart:
    """The setting of a link on `rx` and `tx`."""

    clocks_per_bit: Fraction

    @classmethod
    def nearest(cls, clock_hz: float, baud: int) -> "Uart | None":
        """The cheapest divider that is accurate, or None if the clock is too slow."""
        exact = clock_hz / baud
        for parts in range(1, int(1 / RATE_ERROR)):
            clocks = Fraction(round(exact * parts), parts)
            if abs(clocks / exact - 1) <= RATE_ERROR:
                least = MIN_CLOCKS_PER_BIT if parts == 1 else MIN_UNEVEN_CLOCKS
                return cls(clocks) if clocks >= least else None
        return None

    @property
    def pins(self) -> dict[str, wiring.Member]:
        return {"rx": In(1, init=1), "tx": Out(1, init=1)}

    def line(self) -> "UartLine":
        return UartLine(self)


def _bit_timer(m: Module, clocks_per_bit: Fraction) -> Signal:
    """Counts down in parts of a clock. Its sign bit is high for one clock of each bit."""
    period, step = clocks_per_bit.as_integer_ratio()
    timer = Signal(range(-step, period), name="timer")
    m.d.sync += timer.eq(timer + Mux(timer[-1], period - step, -step))
    return timer


class UartReceiver(wiring.Component):
    """Samples the middle of each bit. A start bit that does not last, or a low stop bit, gives no byte."""

    line: In(1, init=1)
    received: Out(ARRIVALS)

    def __init__(self, clocks_per_bit: Fraction) -> None:
        self.clocks_per_bit = clocks_per_bit
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        level = Signal(init=1)
        m.submodules.synchroniser = cdc.FFSynchronizer(self.line, level, init=1)
        timer = _bit_timer(m, self.clocks_per_bit)
        # All ones at first, so that the start bit shows when it has come through.
        bits = Signal(BITS_PER_BYTE - 1, reset_less=True)
        active, begun = Signal(), Signal(reset_less=True)

        m.d.comb += self.received.payload.eq(bits[1:])
        m.d.sync += self.received.valid.eq(0)
        with m.If(~active):
            # The edge is seen up to a clock late, and the timer starts a clock after that.
            to_middle = round((self.clocks_per_bit / 2 - 1) * self.clocks_per_bit.denominator - 0.5) - 1
            m.d.sync += [active.eq(~level), begun.eq(0), bits.eq(-1), timer.eq(to_middle)]
        with m.Elif(timer[-1]):
            with m.If(bits[0]):
                m.d.sync += [active.eq(begun | ~level), begun.eq(1), bits.eq(Cat(bits[1:], level))]
            with m.Else():
                m.d.sync += [active.eq(0), self.received.valid.eq(level)]
        return m


class UartTransmitter(wiring.Component):
    """Sends bytes back to back. `tick` pulses once a bit time, whether or not a byte is being sent."""

    send: In(BYTES)
    line: Out(1, init=1)
    tick: Out(1)

    def __init__(self, clocks_per_bit: Fraction) -> None:
        self.clocks_per_bit = clocks_per_bit
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bits_left = Signal(range(-1, BITS_PER_BYTE - 1), init=-1)
        byte = Signal(8, reset_less=True)

        m.d.comb += self.tick.eq(_bit_timer(m, self.clocks_per_bit)[-1])
        m.d.comb += self.send.ready.eq(self.tick & bits_left[-1])
        with m.If(self.send.ready):
            m.d.sync += [self.line.eq(~self.send.valid), byte.eq(self.send.payload)]
            m.d.sync += bits_left.eq(Mux(self.send.valid, BITS_PER_BYTE - 2, -1))
        with m.Elif(self.tick):
            m.d.sync += [Cat(self.line, byte).eq(Cat(byte, 1)), bits_left.eq(bits_left - 1)]
        return m


class UartLine(wiring.Component):
    """Asks for a heartbeat after each HEARTBEAT_BITS bit times in which the link was ever working.

    By those a host tells a slow board from a silent one without knowing its speed.
    """

    def __init__(self, setting: Uart) -> None:
        self.clocks_per_bit = setting.clocks_per_bit
        super().__init__(LINE | setting.pins)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.receiver = receiver = UartReceiver(self.clocks_per_bit)
        m.submodules.transmitter = transmitter = UartTransmitter(self.clocks_per_bit)
        connect(m, receiver.received, flipped(self.received))
        connect(m, flipped(self.send), transmitter.send)
        m.d.comb += [receiver.line.eq(self.rx), self.tx.eq(transmitter.line)]

        ticks, worked = Signal(exact_log2(HEARTBEAT_BITS) + 1), Signal()
        m.d.sync += [ticks.eq(ticks[:-1] + transmitter.tick), worked.eq(self.working | worked & ~ticks[-1])]
        m.d.comb += self.beat.eq(ticks[-1] & worked)
        return m
