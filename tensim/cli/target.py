"""Which board and gateware a command is about."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tensim.boards.table import BOARDS, Board, find_board
from tensim.cli import terminal
from tensim.model.errors import InputError
from tensim.model.exports import DEFAULT_NAME
from tensim.model.progress import Progress

if TYPE_CHECKING:
    from tensim.boards.flow.record import Build
    from tensim.boards.planning import Estimate
    from tensim.hw.export import ExportedCore
    from tensim.hw.legacy import Plan
    from tensim.hw.program import Geometry
    from tensim.model.trained import Model


@dataclass(frozen=True)
class Target:
    """A board, and at most one of: a build, a version 1 build and its plan, an exported core."""

    board: Board
    build: "Build | None" = None
    old: "tuple[Build, Plan] | None" = None
    exported: "ExportedCore | None" = None

    @property
    def geometry(self) -> "Geometry | None":
        """Of the gateware that exists, if any does."""
        return self.exported.geometry if self.exported else self.build.geometry if self.build else None

    def estimate(self, model: "Model", clock_mhz: float | None = None, tailor: bool = False) -> "Estimate":
        from tensim.boards.planning import estimate, estimate_on

        if tailor and (self.geometry or self.old):
            raise InputError(
                "--tailor sizes new gateware and --build names some that exists. Give one of them."
            )
        if self.geometry is None:
            return estimate(model.fixed, self.board, clock_mhz, tailor)
        if self.build and clock_mhz is None:
            clock_mhz = self.build.clock_mhz
        return estimate_on(model.fixed, self.board, self.geometry, clock_mhz)

    def geometry_for(self, model: "Model", tailor: bool = False) -> "Geometry":
        """The gateware that exists, or that a build would make. The model must fit it."""
        return self.estimate(model, tailor=tailor).require().geometry

    def image(self, model: "Model", tailor: bool = False) -> list[int]:
        from tensim.hw.legacy import model_image

        if self.old and not tailor:
            return model_image(self.old[1], model.fixed)
        program = self.estimate(model, tailor=tailor).require()
        return (self.exported.program(model.fixed) if self.exported else program).image()


def find_target(
    model: "Model | None",
    board_name: str | None,
    folder: Path | None = None,
    progress: Progress = terminal.progress,
    name: str = DEFAULT_NAME,
    note: Progress = terminal.note,
) -> Target:
    """For commands that generate the core. A version 1 build's is gone, so today's stands in for it."""
    if folder is None:
        return Target(find_board(board_name) if board_name else _default_board(model, progress))
    target = read_target(folder, board_name, name)
    if target.old:
        note(
            f"{folder} holds version 1 gateware, which this tensim cannot generate. The new core for "
            f"{target.board.name} stands in for it: the results are the same, and the cycles are not."
        )
    return target


def read_target(folder: Path, board_name: str | None = None, name: str = DEFAULT_NAME) -> Target:
    """The gateware in a folder of `tensim build` or of `tensim export --format verilog`."""
    from tensim.boards.flow.record import RECORD, read_build
    from tensim.hw.export import read_core
    from tensim.hw.legacy import Plan

    if not (folder / RECORD).exists() and (core := read_core(folder, name)):
        target = Target(find_board(core.board), exported=core)
    elif isinstance(design := (build := read_build(folder)).design, Plan):
        target = Target(build.board, old=(build, design))
    else:
        target = Target(build.board, build)
    if board_name and find_board(board_name) != target.board:
        raise InputError(f"{folder} was built for {target.board.name}, not {board_name}. Leave out --board.")
    return target


def _default_board(model: "Model | None", progress: Progress) -> Board:
    from tensim.boards.planning import fits

    if model is None:
        raise InputError(f"Without a model, give --build or a --board: {', '.join(BOARDS)}.")
    trained_for = (model.findings.get("fit") or {}).get("target", "")
    if name := next((word for word in trained_for.split() if word in BOARDS), None):
        board, reason = BOARDS[name], "which the model was trained for"
    elif fitting := next((board for board in BOARDS.values() if fits(model.fixed, board)), None):
        board, reason = fitting, "the smallest that the model fits"
    else:
        board, reason = max(BOARDS.values(), key=lambda board: board.block_rams), "the largest"
    progress(f"No --board was given, so this is for {board.name}, {reason}")
    return board
