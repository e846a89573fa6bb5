"""A board as Verilog: the design that `tensim build` synthesises, wired to a model of its flash."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pythondata_cpu_picorv32

from tensim.boards.flow.pll import pll_for
from tensim.boards.pins import Wiring, choose_wiring, new_platform, surroundings, usual_bauds
from tensim.boards.table import Board
from tensim.boards.top import Top
from tensim.hw.ports import spi
from tensim.hw.ports.uart import Uart
from tensim.hw.program import Geometry
from tensim.hw.verilog import with_clearing_loops
from tensim.model.templates import templates_beside
from tensim.sim.cells import ecp5_models, ice40_models

# Claire Wolf's, from PicoSoC. It ignores every command until it has been woken.
FLASH_MODEL = Path(pythondata_cpu_picorv32.data_location, "picosoc", "spiflash.v")
_PLACED = re.compile(r'^(?:set_io |LOCATE COMP ")(\w+)(?:\[\d+\])?(?: |" SITE ")(\w+)', re.MULTILINE)
_REPLACED_CELLS = re.compile(r"(?:\(\* blackbox \*\)\s*)?module (SB_PLL40_PAD|SB_IO) .*?endmodule", re.DOTALL)
_PLL_SETTINGS = re.compile(r"(SB_PLL40_PAD|EHXPLLL) #\(.*?\n  \)", re.DOTALL)


@dataclass(frozen=True)
class Circuit:
    """At the board's planned clock, with the line at its highest rate."""

    board: Board
    geometry: Geometry
    link: str

    @property
    def clock_hz(self) -> float:
        return pll_for(self.board).mhz * 1e6

    @property
    def bit_hz(self) -> float:
        return spi.fastest_hz(self.clock_hz) if self.link == "spi" else self.wiring.baud

    @cached_property
    def wiring(self) -> Wiring:
        bauds = (baud for baud in usual_bauds(self.board) if Uart.nearest(self.clock_hz, baud))
        return choose_wiring(self.board, self.link, None if self.link == "spi" else next(bauds))

    @property
    def lines(self) -> dict[str, bool]:
        """The wires to the host, and whether the host drives each."""
        if self.link == "spi":
            return {"sck": True, "cs_n": True, "copi": True, "cipo": False, "reply": False}
        return {"rx": True, "tx": False}

    def sources(self) -> dict[str, str]:
        """The top module is `circuit`."""
        board, chosen = self.board, self.wiring.pins
        top = Top(board, pll_for(board), self.geometry, bytes(8), self.wiring)
        platform = new_platform(board)
        files = platform.prepare(top, emit_src=False, debug_verilog=True).files
        ports: dict[str, list[str]] = {}
        for port, pin in _PLACED.findall(files.get("top.pcf") or files["top.lpf"]):
            ports.setdefault(port, []).insert(0, pin)

        def line_pin(name: str) -> str:
            return (chosen[name.removesuffix("_n")] if self.link == "spi" else ports[f"uart_0__{name}__io"])[
                0
            ]

        environment = templates_beside(__file__)
        environment.filters["net"] = _net
        circuit = environment.get_template("circuit.v.j2").render(
            family=board.family,
            ports=ports,
            nets=[_net(pin) for pins in ports.values() for pin in pins],
            oscillator=ports[f"{platform.default_clk}_0__io"][0],
            flash=surroundings(board).flash,
            lines={name: (line_pin(name), by_host) for name, by_host in self.lines.items()},
            label=chosen["label"],
            unknown=chosen["unknown"][0],
        )
        return {
            "cells.v": _REPLACED_CELLS.sub("", ice40_models()) if board.family == "ice40" else ecp5_models(),
            "top.v": _PLL_SETTINGS.sub(r"\1", with_clearing_loops(files["top.debug.v"])),
            "spiflash.v": FLASH_MODEL.read_text(),
            "circuit.v": circuit,
        }


def _net(pin: str) -> str:
    return f"pin_{pin}"
