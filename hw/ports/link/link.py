"""Everything between the core and the pins."""

from dataclasses import dataclass

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import Out, connect, flipped

from tensim.hw.lib.families import PORTABLE, Family
from tensim.hw.ports.flash import FLASH_PINS, Boot, FlashReader
from tensim.hw.ports.link.engine import ProtocolEngine, core_side, indicators
from tensim.hw.ports.spi import Spi
from tensim.hw.ports.uart import Uart
from tensim.hw.program.geometry import Geometry


@dataclass(frozen=True)
class LinkSettings:
    line: Uart | Spi
    boot: Boot
    label_bits: int = 4


class Link(wiring.Component):
    """One line, the flash and the indicators, around the protocol engine.

    After reset the flash stands in for the line, and the reply to its request goes nowhere. Until then
    `busy` is high and the line is not heard. The ports but `core` are `pins`.
    """

    def __init__(
        self,
        geometry: Geometry,
        build_hash: bytes,
        settings: LinkSettings,
        family: Family = PORTABLE,
    ) -> None:
        self._engine = ProtocolEngine(geometry, build_hash, settings.label_bits, family)
        self._line, self._boot = settings.line, settings.boot
        self.pins = settings.line.pins | FLASH_PINS | indicators(settings.label_bits)
        super().__init__({"core": Out(core_side(geometry.port_bits))} | self.pins)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.engine = engine = self._engine
        m.submodules.line = line = self._line.line()
        m.submodules.flash = flash = FlashReader(self._boot)
        connect(m, engine.core, flipped(self.core))
        forward(m, self, line, self._line.pins)
        forward(m, self, flash, FLASH_PINS)
        forward(m, self, engine, {name: self.pins[name] for name in ("ready", "error", "label", "unknown")})

        booted = Signal()
        m.d.sync += booted.eq(booted | flash.done & ~engine.busy & ~engine.sent.valid)
        m.d.comb += [
            engine.received.valid.eq(Mux(booted, line.received.valid, flash.received.valid)),
            engine.received.payload.eq(Mux(booted, line.received.payload, flash.received.payload)),
            engine.cut.eq(flash.done & ~booted),
            engine.beat.eq(line.beat),
            engine.sent.ready.eq(line.send.ready | ~booted),
            flash.listening.eq(engine.listening),
            line.send.valid.eq(engine.sent.valid & booted),
            line.send.payload.eq(engine.sent.payload),
            line.working.eq(engine.working),
            line.replying.eq(engine.replying & booted),
            self.busy.eq(engine.busy | ~booted),
        ]
        return m


def forward(
    m: Module, outer: wiring.Component, inner: wiring.Component, pins: dict[str, wiring.Member]
) -> None:
    """Make these ports of `inner` ports of `outer`."""
    for name, member in pins.items():
        source, sink = (inner, outer) if member.flow == Out else (outer, inner)
        m.d.comb += getattr(sink, name).eq(getattr(source, name))
