"""Which board and array a command is about."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tensim.boards.table import BOARDS, Board, find_board
from tensim.cli import terminal
from tensim.model.errors import InputError
from tensim.model.progress import Progress

if TYPE_CHECKING:
    from tensim.boards.flow.record import Build
    from tensim.hw.plan import Plan
    from tensim.model.trained import Model


@dataclass(frozen=True)
class Target:
    board: Board
    build: "Build | None" = None

    def plan_for(self, model: "Model") -> "Plan":
        """The build's plan, or the one that a build would use. The model must fit it."""
        from tensim.boards.planning import estimate

        if self.build is None:
            return estimate(model.fixed.formats, model.fixed.size, self.board).require()
        self.build.plan.check(model.fixed)
        return self.build.plan


def find_target(
    model: "Model",
    board_name: str | None,
    build_folder: Path | None = None,
    progress: Progress = terminal.progress,
) -> Target:
    from tensim.boards.flow.record import read_build

    if build_folder is None:
        return Target(find_board(board_name) if board_name else _default_board(model, progress))
    build = read_build(build_folder)
    if board_name and find_board(board_name) != build.board:
        raise InputError(
            f"{build_folder} was built for {build.board.name}, not {board_name}. Leave out --board."
        )
    return Target(build.board, build)


def _default_board(model: "Model", progress: Progress) -> Board:
    from tensim.boards.planning import fits

    trained_for = model.metadata.get("training", {}).get("fit", {}).get("target", "")
    if (name := trained_for.partition(" ")[0]) in BOARDS:  # a latency budget may follow the name
        board, reason = BOARDS[name], "which the model was trained for"
    elif fitting := next(
        (b for b in BOARDS.values() if fits(model.fixed.formats, model.fixed.size, b)), None
    ):
        board, reason = fitting, "the smallest that the model fits"
    else:
        board, reason = max(BOARDS.values(), key=lambda board: board.block_rams), "the largest"
    progress(f"No --board was given, so this is for {board.name}, {reason}")
    return board
