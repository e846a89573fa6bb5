"""How a board is joined to the outside: its flash, its USB bridge, and the header pins that a build uses."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, NamedTuple

from tensim.boards.table import Board
from tensim.model.errors import InputError

LINKS = ("uart", "spi")
DEFAULT_BAUD, LOWEST_BAUD = 1_000_000, 9600
BRIDGE_ERROR = 0.015
SPI_SIGNALS = ("cs", "copi", "cipo", "sck", "reply")
UART_SIGNALS = ("rx", "tx")  # on the USB bridge, unless they are chosen
OPTIONAL_SIGNALS = ("reply", "label", "unknown")
MOST_LABEL_PINS = 16


class FlashPins(NamedTuple):
    cs: str
    copi: str
    cipo: str
    wp: str
    hold: str
    sck: str | None = None  # the ECP5's has no ordinary pad


@dataclass(frozen=True)
class Surroundings:
    """`spi` has the default pins of SPI_SIGNALS, and `label` those of the label, lowest bit first."""

    flash: FlashPins
    model_offset: int  # in the flash, past the largest bitstream
    highest_baud: int
    spi: str
    label: str
    unknown: str


# SPI has the pins of a Pmod of type 2. The iCEBreaker's decision lights the LEDs of its snap-off part.
_SURROUNDINGS = {
    "icebreaker": Surroundings(
        FlashPins("16", "14", "17", "12", "13", "15"), 0x40000, 12_000_000, "4 2 47 45 3", "27 25 23 21", "26"
    ),
    "ulx3s": Surroundings(
        FlashPins("R2", "W2", "V2", "Y2", "W1"), 0x300000, 3_000_000, "B11 A10 A9 B9 C11", "A7 C8 C6 A6", "A8"
    ),
    # amaranth-boards 0.0.21 has this flash's data pins swapped, against its maker's documentation.
    "ecpix5": Surroundings(
        FlashPins("AA2", "AE2", "AD2", "AF2", "AE1"),
        0x300000,
        12_000_000,
        "T25 U25 U24 V24 T26",
        "U23 V23 U22 V21",
        "W25",
    ),
}


@dataclass(frozen=True)
class Wiring:
    """A build's link, and the package pins of each signal that is on a header."""

    link: str = "uart"
    baud: int = DEFAULT_BAUD  # of a UART
    pins: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def on_usb(self) -> bool:
        return self.link == "uart" and "rx" not in self.pins


def surroundings(board: Board) -> Surroundings:
    return _SURROUNDINGS[board.name.partition("-")[0]]


def new_platform(board: Board) -> Any:
    """The board's pins and build templates. A platform serves one elaboration."""
    module, name = board.platform.split(":")
    return getattr(import_module(f"amaranth_boards.{module}"), name)()


def choose_wiring(
    board: Board, link: str = "uart", baud: int | None = None, pins: Sequence[str] = ()
) -> Wiring:
    """The board's usual wiring, with each choice in `pins`, such as "label=4,2,47" or "unknown=none"."""
    link, around = link.lower(), surroundings(board)
    if link not in LINKS:
        raise InputError(f"There is no link {link!r}. Choose {' or '.join(LINKS)}.")
    if baud is not None and link == "spi":
        raise InputError("An SPI link takes its clock from the host. Leave out --baud.")

    chosen = {"label": tuple(around.label.split()), "unknown": (around.unknown,)}
    if link == "spi":
        chosen = {name: (pin,) for name, pin in zip(SPI_SIGNALS, around.spi.split(), strict=True)} | chosen
    names = [*(UART_SIGNALS if link == "uart" else ()), *chosen]
    for choice in pins:
        name, _, listed = (part.strip().lower() for part in choice.partition("="))
        if name not in names or not listed:
            remedy = "Add --link spi, or give" if name in SPI_SIGNALS and link != "spi" else "Give"
            raise InputError(
                f"--pin {choice} names no pin of this link. {remedy} NAME=PIN, for one of {', '.join(names)}."
            )
        chosen[name] = () if listed == "none" else tuple(pin.strip() for pin in listed.upper().split(","))
    if ("rx" in chosen) != ("tx" in chosen):
        raise InputError("The UART moves to a header as a whole. Give both --pin rx=PIN and --pin tx=PIN.")
    _check_pins(board, chosen)
    wiring = Wiring(link, DEFAULT_BAUD if baud is None else baud, chosen)
    _check_baud(board, wiring)
    return wiring


def bridge_makes(board: Board, baud: int) -> bool:
    """An FTDI bridge divides its highest rate by 1, by 1.5, or by any number of eighths from 2."""
    exact = surroundings(board).highest_baud / baud
    return any(abs(divisor / exact - 1) <= BRIDGE_ERROR for divisor in (1, 1.5, max(2, round(8 * exact) / 8)))


def usual_bauds(board: Board) -> list[int]:
    """Round rates that the board's bridge makes, highest first."""
    return [baud for millions in (12, 8, 6, 4, 3, 2, 1) if bridge_makes(board, baud := millions * 10**6)]


def _check_baud(board: Board, wiring: Wiring) -> None:
    if wiring.baud < LOWEST_BAUD or (wiring.on_usb and not bridge_makes(board, wiring.baud)):
        raise InputError(
            f"The {board.name} cannot serve {wiring.baud} baud. Choose one of its USB bridge's rates: "
            f"{', '.join(map(str, usual_bauds(board)))}, or a standard rate from {LOWEST_BAUD}."
        )


def _check_pins(board: Board, chosen: dict[str, tuple[str, ...]]) -> None:
    connectors = new_platform(board).connectors.values()
    on_headers = [pin for connector in connectors for pin in connector.mapping.values()]
    users: dict[str, str] = {}
    for name, pins in chosen.items():
        most = MOST_LABEL_PINS if name == "label" else 1
        if len(pins) > most or not (pins or name in OPTIONAL_SIGNALS):
            possible = f"up to {most} pins" if most > 1 else "one pin"
            raise InputError(f"{name} takes {possible}, and --pin gives it {len(pins) or 'none'}.")
        for pin in pins:
            if pin not in on_headers:
                raise InputError(
                    f"{pin!r} is on no header of the {board.name}. For {name}, choose from the FPGA's pins "
                    f"{' '.join(on_headers)}."
                )
            if pin in users:
                raise InputError(
                    f"Pin {pin} would serve both {users[pin]} and {name}. Move one with --pin NAME=PIN."
                )
            users[pin] = name
