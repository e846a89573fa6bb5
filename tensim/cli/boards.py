"""`tensim build`."""

from typing import Annotated

from typer import Option

from tensim.boards.table import find_board
from tensim.cli import terminal
from tensim.cli.parameters import (
    BOARD_HELP,
    Clock,
    Json,
    ModelPath,
    OutputFolder,
)
from tensim.cli.paths import check_output_folder
from tensim.wording import resource_rows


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
    from tensim.model.file import load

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
