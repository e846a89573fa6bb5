"""Putting a bitstream on a board, with iceprog or openFPGALoader."""

import shutil
import subprocess
from pathlib import Path

from tensim.boards.table import Board
from tensim.model.errors import InputError, ToolMissing
from tensim.model.progress import Progress, silent

INSTALL = {
    "iceprog": "sudo apt install fpga-icestorm",
    "openFPGALoader": "sudo apt install openfpgaloader (on macOS: brew install openfpgaloader)",
}
# openFPGALoader's names, by the start of ours. The ECPIX-5's third revision has another USB bridge.
LOADER_BOARDS = {"icebreaker": ["ice40_generic"], "ulx3s": ["ulx3s"], "ecpix5": ["ecpix5", "ecpix5_r03"]}


def program(bitstream: Path, board: Board, flash: bool = False, progress: Progress = silent) -> str:
    """Configure the board, and return the name of the program that did it.

    An iCEBreaker's bitstream always goes to flash. An ECP5's lasts until power-off, unless `flash` is set.
    """
    if not bitstream.is_file():
        raise InputError(f"There is no bitstream {bitstream}. Make one with `tensim build`.")
    candidates = _commands(board, flash)
    installed = [command for command in candidates if shutil.which(command[0])]
    if not installed:
        names = dict.fromkeys(command[0] for command in candidates)
        raise ToolMissing(
            f"Programming the {board.name} needs {' or '.join(names)} on PATH. "
            f"Run: {'  or: '.join(INSTALL[name] for name in names)}"
        )

    failures = []
    for command in installed:
        progress(f"Programming the {board.name}: {' '.join(command)}")
        # An absolute path cannot be mistaken for an option.
        done = subprocess.run(
            [*command, bitstream.absolute()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        if done.returncode == 0:
            return command[0]
        failures.append(f"{' '.join(command)}: {done.stdout.strip()[-500:]}")
    raise ToolMissing(
        f"Could not program the {board.name}. Check that it is plugged in and that you may use its USB "
        "device (on Linux, through a udev rule).\n" + "\n".join(failures)
    )


def _commands(board: Board, flash: bool) -> list[list[str]]:
    """The commands that can serve, in the order to try them, without the file."""
    if board.family == "ice40":
        own, target = [["iceprog"]], []
    else:
        own, target = [], ["-f" if flash else "-m"]
    names = LOADER_BOARDS[board.name.split("-")[0]]
    return own + [["openFPGALoader", "-b", name, *target] for name in names]
