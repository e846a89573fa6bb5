"""A board's whole design: the clock, the device and its pads."""

from typing import Any

from amaranth import ClockDomain, Elaboratable, Module, Signal, Value
from amaranth.build import Attrs, Clock, Pins, Resource
from amaranth.lib import io

from tensim.boards.flow.clocking import Clocking
from tensim.boards.flow.pll import Pll
from tensim.boards.pins import Wiring, surroundings, usual_bauds
from tensim.boards.table import Board
from tensim.hw.lib.families import FAMILIES
from tensim.hw.lib.pipeline import Stages
from tensim.hw.ports import spi
from tensim.hw.ports.device import Device
from tensim.hw.ports.flash import Boot
from tensim.hw.ports.link.link import LinkSettings
from tensim.hw.ports.uart import Uart
from tensim.hw.program.geometry import Geometry
from tensim.model.errors import InputError

_STANDARD = {"ice40": {"IO_STANDARD": "SB_LVCMOS"}, "ecp5": {"IO_TYPE": "LVCMOS33"}}
_PULL_UP: dict[str, dict[str, str | int]] = {"ice40": {"PULLUP": 1}, "ecp5": {"PULLMODE": "UP"}}


def link_settings(board: Board, clock_mhz: float, wiring: Wiring) -> LinkSettings:
    clock_hz = clock_mhz * 1e6
    line = spi.Spi() if wiring.link == "spi" else Uart.nearest(clock_hz, wiring.baud)
    if line is None:
        possible = [str(baud) for baud in usual_bauds(board) if Uart.nearest(clock_hz, baud)]
        raise InputError(
            f"A clock of {clock_mhz:.4g} MHz cannot serve {wiring.baud} baud. "
            f"Give --baud one of {', '.join(possible)}."
        )
    boot = Boot.at(surroundings(board).model_offset, clock_hz)
    return LinkSettings(line, boot, len(wiring.pins.get("label", ())))


class Top(Elaboratable):
    def __init__(self, board: Board, pll: Pll, geometry: Geometry, build_hash: bytes, wiring: Wiring) -> None:
        self.board, self.pll, self.wiring = board, pll, wiring
        settings = link_settings(board, pll.mhz, wiring)
        self.device = Device(geometry, build_hash, settings, FAMILIES[board.family])

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.sync = ClockDomain()
        m.submodules.clocking = Clocking(self.board.family, self.pll)
        m.submodules.device = device = self.device
        pads, stages, chosen = _Pads(m, platform, self.board), Stages(m), self.wiring.pins

        if self.wiring.link == "spi":
            pads.read(pads.add("spi_sck", *chosen["sck"], clock=Clock(spi.HIGHEST_HZ)), device.sck)
            pads.read(pads.add("spi_cs", *chosen["cs"], pulled_up=True), device.cs_n)
            pads.read(pads.add("spi_copi", *chosen["copi"]), device.copi)
            pads.drive(pads.add("spi_cipo", *chosen["cipo"]), device.cipo, enable=~device.cs_n)
        elif self.wiring.on_usb:
            uart = platform.request("uart", dir="-")
            pads.read(uart.rx, device.rx)
            pads.drive(uart.tx, device.tx)
        else:
            pads.read(pads.add("header_rx", *chosen["rx"], pulled_up=True), device.rx)
            pads.drive(pads.add("header_tx", *chosen["tx"]), device.tx)
        self._flash(m, pads)

        # A register keeps a distant pad from pulling on the device's logic.
        for name in ("reply", "label", "unknown"):
            if chosen.get(name):
                value = getattr(device, name)
                level = Signal.like(value, name=f"{name}_level")
                m.d.sync += level.eq(value)
                pads.drive(pads.add(f"decision_{name}", *chosen[name]), level)
        for port, lit in self._leds(platform):
            pads.drive(port, stages.data(Value.cast(lit)))

        if self.board.name.startswith("ulx3s"):
            # This is the ESP32's boot pin on some revisions and a plain one on others: only pull it up.
            pads.drive(platform.request("esp32", dir="-").gpio0, 1, enable=0)
        return m

    def _flash(self, m: Module, pads: "_Pads") -> None:
        device, pins = self.device, surroundings(self.board).flash
        pads.drive(pads.add("boot_cs", pins.cs), device.flash_cs_n)
        pads.drive(pads.add("boot_copi", pins.copi), device.flash_copi)
        pads.read(pads.add("boot_cipo", pins.cipo, pulled_up=True), device.flash_cipo)
        pads.drive(pads.add("boot_wp_hold", pins.wp, pins.hold), 0b11)
        if pins.sck:
            pads.drive(pads.add("boot_sck", pins.sck), device.flash_sck)
        else:
            m.submodules.flash_clock = FAMILIES[self.board.family].flash_clock(device.flash_sck)

    def _leds(self, platform: Any) -> list[tuple[Any, Value | int]]:
        """Each LED's port, and when it is lit."""
        ready, busy, error = self.device.ready, self.device.busy, self.device.error
        if self.board.name == "icebreaker":  # two LEDs: both lit means busy
            return [
                (platform.request("led_g", dir="-"), (ready & ~error) | busy),
                (platform.request("led_r", dir="-"), error | busy),
            ]
        if self.board.name.startswith("ulx3s"):
            return [(platform.request("led", n, dir="-"), lit) for n, lit in enumerate((ready, busy, error))]
        leds = [platform.request("rgb_led", number, dir="-") for number in range(3)]
        lit = {(0, "g"): ready, (1, "b"): busy, (2, "r"): error}
        return [(getattr(led, hue), lit.get((n, hue), 0)) for n, led in enumerate(leds) for hue in "rgb"]


class _Pads:
    def __init__(self, m: Module, platform: Any, board: Board) -> None:
        self._m, self._platform, self._family = m, platform, board.family

    def add(self, name: str, *pins: str, pulled_up: bool = False, clock: Clock | None = None) -> Any:
        """The port of package pins that the platform has no resource for."""
        attributes = Attrs(**_STANDARD[self._family], **(_PULL_UP[self._family] if pulled_up else {}))
        clocks = [clock] if clock else []
        self._platform.add_resources([Resource(name, 0, Pins(" ".join(pins)), *clocks, attributes)])
        return self._platform.request(name, dir="-")

    def read(self, port: Any, signal: Signal) -> None:
        self._m.submodules += (buffer := io.Buffer("i", port))
        self._m.d.comb += signal.eq(buffer.i)

    def drive(self, port: Any, value: Value | int, enable: Value | int = 1) -> None:
        self._m.submodules += (buffer := io.Buffer("o", port))
        self._m.d.comb += [buffer.o.eq(value), buffer.oe.eq(enable)]
