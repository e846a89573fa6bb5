"""A board's whole design: the clock, the device and its pins."""

from importlib import import_module
from typing import Any

from amaranth import ClockDomain, Elaboratable, Module, Signal, Value
from amaranth.lib import io, wiring

from tensim.boards.flow.clocking import Clocking
from tensim.boards.flow.pll import Pll
from tensim.boards.table import Board


def new_platform(board: Board) -> Any:
    """The board's pins and build templates. A platform serves one elaboration."""
    module, name = board.platform.split(":")
    return getattr(import_module(f"amaranth_boards.{module}"), name)()


class Top(Elaboratable):
    """Connects a device with `rx`, `tx`, `ready`, `busy` and `error` to the board."""

    def __init__(self, board: Board, pll: Pll, device: wiring.Component) -> None:
        self.board, self.pll, self.device = board, pll, device

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.sync = ClockDomain()
        m.submodules.clocking = Clocking(self.board.family, self.pll)
        m.submodules.device = device = self.device

        uart = platform.request("uart", dir="-")
        m.submodules.rx = rx = io.Buffer("i", uart.rx)
        m.submodules.tx = tx = io.Buffer("o", uart.tx)
        m.d.comb += [device.rx.eq(rx.i), tx.o.eq(device.tx)]

        for number, (port, value) in enumerate(self._leds(platform)):
            m.submodules[f"led_{number}"] = buffer = io.Buffer("o", port)
            # A register keeps the distant pin from pulling on the device's logic.
            level = Signal(name=f"lit_{number}", reset_less=True)
            m.d.sync += level.eq(value)
            m.d.comb += buffer.o.eq(level)

        if self.board.name.startswith("ulx3s"):
            # Held high, this stops the ESP32 from resetting the FPGA. `uart_tx_enable` is left undriven:
            # the board's own pin list gives it as an output of the USB bridge.
            m.submodules.esp32 = esp32 = io.Buffer("o", platform.request("esp32", dir="-").gpio0)
            m.d.comb += esp32.o.eq(1)
        return m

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
