"""An SPI peripheral in mode 0, highest bit first, that shifts on the controller's clock."""

from dataclasses import dataclass

from amaranth import Cat, ClockDomain, Module, Mux, Signal
from amaranth.lib import cdc, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.ports.link.lines import LINE
from tensim.hw.ports.protocol import MIN_CLOCKS_PER_BYTE, Marker

HIGHEST_HZ = 25e6  # what the shift register's clock is constrained to


def fastest_hz(clock_hz: float) -> float:
    """The highest clock at which the controller may send bytes back to back."""
    return min(HIGHEST_HZ, 8 * clock_hz / MIN_CLOCKS_PER_BYTE)


@dataclass(frozen=True)
class Spi:
    """The setting of a link on SPI. `reply` is high while a reply waits to be clocked out."""

    @property
    def pins(self) -> dict[str, wiring.Member]:
        return {"sck": In(1), "cs_n": In(1, init=1), "copi": In(1), "cipo": Out(1, init=1), "reply": Out(1)}

    def line(self) -> "SpiLine":
        return SpiLine()


class SpiLine(wiring.Component):
    """Each byte that comes in sends one out: the link's next, or else a HEARTBEAT.

    `cs_n` only aligns bytes, and may rise between any two. A byte crosses between the clocks in a register
    that stands still, announced by a toggle.
    """

    def __init__(self) -> None:
        super().__init__(LINE | Spi().pins)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.domains.rising = rising = ClockDomain(reset_less=True, local=True)
        m.domains.falling = falling = ClockDomain(reset_less=True, clk_edge="neg", local=True)
        m.domains.selected = selected = ClockDomain(async_reset=True, local=True)
        m.d.comb += [domain.clk.eq(self.sck) for domain in (rising, falling, selected)]
        m.d.comb += selected.rst.eq(self.cs_n)

        def crossed(level: Signal, domain: str) -> Signal:
            seen = Signal()
            m.submodules += cdc.FFSynchronizer(level, seen, o_domain=domain)
            return seen

        bit, shift = Signal(3), Signal(8, init=Marker.HEARTBEAT)
        arrived, taken, offered = Signal(), Signal(), Signal(reset_less=True)
        shifts_reply = Signal()
        offer = crossed(offered, "rising")
        m.d.selected += bit.eq(bit + 1)
        with m.If(bit.all()):
            m.d.rising += [self.received.payload.eq(Cat(self.copi, shift)), arrived.eq(~arrived)]
            m.d.rising += shift.eq(Mux(offer != taken, self.send.payload, Marker.HEARTBEAT))
            m.d.rising += [shifts_reply.eq(offer != taken), taken.eq(offer)]
        with m.Elif(~self.cs_n):
            m.d.rising += shift.eq(Cat(self.copi, shift))
        m.d.falling += self.cipo.eq(shift[-1])

        arrival, last_arrival = crossed(arrived, "sync"), Signal(reset_less=True)
        m.d.sync += [last_arrival.eq(arrival), self.received.valid.eq(arrival != last_arrival)]

        on_offer = Signal()
        m.d.comb += self.send.ready.eq(on_offer & (crossed(taken, "sync") == offered))
        m.d.sync += on_offer.eq(self.send.valid & ~self.send.ready)
        with m.If(self.send.valid & ~on_offer):
            m.d.sync += offered.eq(~offered)
        m.d.comb += self.reply.eq(self.replying | self.send.valid | crossed(shifts_reply, "sync"))
        return m
