"""Putting a bitstream, and a model for it to boot, on a board with iceprog or openFPGALoader."""

import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from tensim.boards.pins import surroundings
from tensim.boards.table import Board
from tensim.model.errors import CheckFailed, InputError, ToolMissing
from tensim.model.progress import Progress, silent

INSTALL = {
    "iceprog": "sudo apt install fpga-icestorm",
    "openFPGALoader": "sudo apt install openfpgaloader (on macOS: brew install openfpgaloader)",
}
# How openFPGALoader finds each board, by the start of our name. The ECPIX-5's third revision has another
# USB bridge, which versions before 0.12 know only as a cable.
LOADER_TARGETS = {
    "icebreaker": [["-b", "ice40_generic"]],
    "ulx3s": [["-b", "ulx3s"]],
    "ecpix5": [["-b", "ecpix5"], ["-b", "ecpix5_r03"], ["-c", "ft4232"]],
}
# openFPGALoader exits with 0 after it has failed to write an iCE40's flash, so its words decide.
WRITE_FAILED = re.compile(
    r"Verification failed|Failed to read flash|block protection is set|flash overflow"
    r"|Found difference between flash and file"
)
STEP_FAILED = re.compile(r"FAIL\b")


def program(
    bitstream: Path, board: Board, flash: bool = False, progress: Progress = silent, boot_record: bytes = b""
) -> str:
    """Configure the board, and return the name of the program that did it.

    An iCEBreaker's bitstream always goes to flash. An ECP5's lasts until power-off, unless `flash` is set
    or there is a `boot_record` to store after it. Whatever goes to flash is read back.
    """
    if not bitstream.is_file():
        raise InputError(f"There is no bitstream {bitstream}. Make one with `tensim build`.")
    candidates = _commands(board, flash or bool(boot_record))
    installed = [command for command in candidates if shutil.which(command[0])]
    if not installed:
        names = dict.fromkeys(command[0] for command in candidates)
        raise ToolMissing(
            f"Programming the {board.name} needs {' or '.join(names)} on PATH. "
            f"Run: {'  or: '.join(INSTALL[name] for name in names)}"
        )

    command = _write(installed, bitstream, "its bitstream", board, progress)
    if boot_record:
        with TemporaryDirectory(prefix="tensim-") as folder:
            record = Path(folder, "model.bin")
            record.write_bytes(boot_record)
            at_offset = [*command, "-o", str(surroundings(board).model_offset)]
            _write([at_offset], record, "the model", board, progress)
    return command[0]


def _write(commands: list[list[str]], file: Path, what: str, board: Board, progress: Progress) -> list[str]:
    """The first of `commands` that reaches the board."""
    failures = []
    for command in commands:
        progress(f"Giving the {board.name} {what}: {' '.join(command)}")
        # An absolute path cannot be mistaken for an option.
        done = subprocess.run(
            [*command, file.absolute()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        said = f"{' '.join(command)}: {done.stdout.strip()[-500:]}"
        if WRITE_FAILED.search(done.stdout) or (done.returncode == 0 and STEP_FAILED.search(done.stdout)):
            raise CheckFailed(
                f"The {board.name} did not take {what}. Try again, with another cable; if its flash is "
                f"write-protected, `openFPGALoader --unprotect-flash` opens it.\n{said}"
            )
        if done.returncode == 0:
            return command
        failures.append(said)
    raise ToolMissing(
        f"Could not give the {board.name} {what}. Check that it is plugged in and that you may use its USB "
        "device (on Linux, through a udev rule).\n" + "\n".join(failures)
    )


def _commands(board: Board, flash: bool) -> list[list[str]]:
    """The commands that can serve, in the order to try them, without the file."""
    if board.family == "ice40":
        own, options = [["iceprog"]], ["-f", "--verify"]
    else:
        own, options = [], ["-f", "--verify"] if flash else ["-m"]
    return own + [
        ["openFPGALoader", *target, *options] for target in LOADER_TARGETS[board.name.split("-")[0]]
    ]
