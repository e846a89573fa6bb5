"""`tensim program`, `load`, `emulate` and `verify --port`: commands for a board, real or virtual."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tensim.boards.pins import DEFAULT_BAUD
from tensim.cli import terminal
from tensim.cli.parameters import (
    PORT_HELP,
    Baud,
    BoardName,
    BuildFolder,
    Json,
    ModelPath,
)
from tensim.cli.target import find_target
from tensim.model.errors import CheckFailed
from tensim.model.progress import silent
from tensim.wording import describe_model

if TYPE_CHECKING:
    from tensim.model.arrays import IntArray
    from tensim.model.stages import FixedModel


def program(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder from `tensim build`.")],
    flash: Annotated[
        bool, Option("--flash", help="Keep it over a power cycle. An iCEBreaker always does.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Put a bitstream on a board."""
    from tensim.boards.flow.record import read_build
    from tensim.boards.host import programmer

    made = read_build(folder)
    made.require_timing()
    tool = programmer.program(made.bitstream, made.board, flash, terminal.progress)
    rows = [("Programmed", f"{made.board.name}, with {tool}"), ("Next", "tensim load MODEL --port DEVICE")]
    terminal.result(as_json, {"board": made.board.name, "programmer": tool}, rows)


def load(
    model_path: ModelPath,
    port: Annotated[str, Option("--port", metavar="DEVICE", help=PORT_HELP)],
    baud: Baud = DEFAULT_BAUD,
    as_json: Json = False,
) -> None:
    """Load a model into a programmed board."""
    from tensim.boards.host.driver import Connection
    from tensim.model import file as modelfile

    model = modelfile.load(model_path)
    with Connection(port, baud=baud) as board:
        build_hash = board.identify().build_hash
        checksum = f"{board.load(model.fixed, terminal.progress):08x}"
    rows = [("Loaded", describe_model(model)), ("Checksum", checksum), ("Build", build_hash)]
    terminal.result(as_json, {"checksum": checksum, "build_hash": build_hash}, rows)


def emulate(
    model_path: ModelPath, board: BoardName = None, build: BuildFolder = None, as_json: Json = False
) -> None:
    """Run a virtual board behind a pseudo-terminal, until Ctrl-C."""
    from tensim.boards.geometries import standard_geometry
    from tensim.model import file as modelfile
    from tensim.sim.emulator import VirtualBoard

    model = modelfile.load(model_path)
    # A program may be reading both streams for the path, which must come first.
    progress = terminal.progress if sys.stderr.isatty() else silent
    geometry = standard_geometry(find_target(model, board, build, progress).board)
    with VirtualBoard(geometry, progress) as virtual, suppress(KeyboardInterrupt):
        terminal.result(as_json, {"port": virtual.path}, [(virtual.path,)])
        sys.stdout.flush()
        terminal.progress(f"The board holds no model yet: tensim load MODEL --port {virtual.path}")
        virtual.wait()


def verify_board(
    fixed: "FixedModel", elements: "IntArray", port: str, as_json: bool, baud: int = DEFAULT_BAUD
) -> None:
    from tensim.boards.host.comparison import mismatches
    from tensim.boards.host.driver import Connection

    with Connection(port, baud=baud) as board:
        build_hash, cycles = board.identify().build_hash, board.cycles(fixed)
        wrong = mismatches(board, fixed, elements, terminal.progress)
    first = f"The first is {wrong[0]}." if wrong else None
    values = {"samples": len(elements), "mismatches": len(wrong), "cycles": cycles, "first_mismatch": first}
    rows = [
        ("Checked", f"the board on {port}, build {build_hash}"),
        ("Samples", f"{len(elements):,}"),
        ("Mismatches", f"{len(wrong):,}"),
        ("Cycles", f"{cycles:,} a sample, calculated"),
    ]
    terminal.result(as_json, values, rows)
    if wrong:
        raise CheckFailed(
            f"The board differs from the integer reference on {len(wrong)} of the samples. {first} "
            "If `tensim verify` passes without --port, build for a lower --clock."
        )
