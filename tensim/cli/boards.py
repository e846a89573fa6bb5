"""`tensim build`, `program`, `load` and `emulate`: from a model to a board that answers."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tensim.boards.table import find_board
from tensim.cli import terminal
from tensim.cli.parameters import (
    BOARD_HELP,
    PORT_HELP,
    BoardName,
    BuildFolder,
    Clock,
    Json,
    ModelPath,
    OutputFolder,
)
from tensim.cli.paths import check_output_folder
from tensim.cli.target import find_target
from tensim.model.progress import silent
from tensim.wording import describe_model, resource_rows


def build(
    model_path: ModelPath,
    board: Annotated[str, Option("--board", metavar="B", help=BOARD_HELP)],
    output: OutputFolder,
    clock: Clock = None,
    skip_check: Annotated[
        bool, Option("--skip-check", help="Do not simulate the model's test vectors first.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Make a bitstream for a board."""
    from tensim.model.modelfile import load

    model, chosen = load(model_path), find_board(board)
    check_output_folder(output)

    from tensim.boards.flow.build import build as make
    from tensim.sim.verify import check_vectors

    check = None if skip_check else check_vectors
    made = make(model, chosen, output, clock, check=check, progress=terminal.progress)
    values = {
        "board": chosen.name,
        "bitstream": str(made.bitstream),
        "build_hash": made.build_hash.hex(),
        "clock_mhz": made.clock_mhz,
        "fmax_mhz": made.fmax_mhz,
        "resources": made.resources,
    }
    room = made.plan.capacity
    rows = [
        ("Bitstream", str(made.bitstream)),
        ("Clock", f"{made.clock_mhz:.4g} MHz; the routed design reaches {made.fmax_mhz:.4g}"),
        ("Capacity", f"{room.landmarks:,} landmarks, {room.classes:,} classes"),
        *resource_rows(made.resources, chosen),
    ]
    terminal.result(as_json, values, rows)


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
    as_json: Json = False,
) -> None:
    """Load a model into a programmed board."""
    from tensim.boards.host.driver import Connection
    from tensim.model import modelfile

    model = modelfile.load(model_path)
    with Connection(port) as board:
        build_hash = board.identify().build_hash
        checksum = f"{board.load(model.fixed, terminal.progress):08x}"
    rows = [("Loaded", describe_model(model)), ("Checksum", checksum), ("Build", build_hash)]
    terminal.result(as_json, {"checksum": checksum, "build_hash": build_hash}, rows)


def emulate(
    model_path: ModelPath, board: BoardName = None, build: BuildFolder = None, as_json: Json = False
) -> None:
    """Run a virtual board behind a pseudo-terminal, until Ctrl-C."""
    from tensim.model import modelfile
    from tensim.sim.emulator import VirtualBoard

    model = modelfile.load(model_path)
    # A program may be reading both streams for the path, which must come first.
    progress = terminal.progress if sys.stderr.isatty() else silent
    plan = find_target(model, board, build, progress).plan_for(model)
    with VirtualBoard(plan, progress) as virtual, suppress(KeyboardInterrupt):
        terminal.result(as_json, {"port": virtual.path}, [(virtual.path,)])
        sys.stdout.flush()
        terminal.progress(f"The board holds no model yet: tensim load MODEL --port {virtual.path}")
        virtual.wait()
