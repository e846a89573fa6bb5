"""The supported boards and what their FPGAs hold."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from tensim.model.errors import InputError

Family = Literal["ice40", "ecp5"]


class Margin(NamedTuple):
    """Added to every path that starts at a kind of cell whose delay nextpnr underrates."""

    cell: str
    nanoseconds: float


# nextpnr takes 0.1 ns from this multiplier's clock to its output, and IceStorm's tables have 2.0.
_ICE40_MULTIPLIER = Margin("ICESTORM_DSP", 1.9)
# The ECP5-5G's block RAM is listed at a third of the plain part's delay, and its logic at four fifths.
_5G_BLOCK_RAM = Margin("DP16KD", 3.0)


@dataclass(frozen=True)
class Board:
    name: str
    family: Family
    multipliers: int
    block_rams: int  # of 4 kbit on the iCE40, 18 kbit on the ECP5
    single_port_rams: int  # of 256 kbit
    logic_cells: int  # four-input look-up tables
    clock_mhz: float  # planned, unless the user asks for another
    oscillator_mhz: int
    platform: str  # the class in amaranth_boards, as module:name
    margin: Margin | None = None
    seed: int = 1  # with which nextpnr meets `clock_mhz` for the standard gateware
    spi_seed: int = 1  # likewise with --link spi


BOARDS = {
    board.name: board
    for board in (
        Board(
            "icebreaker",
            "ice40",
            8,
            30,
            4,
            5_280,
            45.0,
            12,
            "icebreaker:ICEBreakerPlatform",
            _ICE40_MULTIPLIER,
        ),
        Board("ulx3s-25f", "ecp5", 28, 56, 0, 24_288, 120.0, 25, "ulx3s:ULX3S_25F_Platform"),
        Board("ulx3s-45f", "ecp5", 72, 108, 0, 43_848, 112.5, 25, "ulx3s:ULX3S_45F_Platform", seed=2),
        Board("ulx3s-85f", "ecp5", 156, 208, 0, 83_640, 115.0, 25, "ulx3s:ULX3S_85F_Platform", seed=2),
        Board(
            "ecpix5-85f", "ecp5", 156, 208, 0, 83_640, 137.5, 100, "ecpix5:ECPIX585Platform", _5G_BLOCK_RAM
        ),
    )
}


def find_board(name: str) -> Board:
    """The board of this name, in any letter case."""
    if name.lower() not in BOARDS:
        raise InputError(f"There is no board {name!r}. Choose one of {', '.join(BOARDS)}.")
    return BOARDS[name.lower()]
