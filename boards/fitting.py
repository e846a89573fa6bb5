"""Training the best model that fits a board, a latency budget or an existing build."""

from numpy.typing import ArrayLike

from tensim.boards.budgets import BoardBudget
from tensim.boards.table import Board
from tensim.hw.legacy import Plan
from tensim.model.checks import checked_samples
from tensim.model.fixed.formats import Formats, Size
from tensim.model.progress import Progress, silent
from tensim.model.trained import Model
from tensim.model.training import train
from tensim.model.training.options import TrainingOptions
from tensim.model.training.target import Target


def train_for_board(
    X: ArrayLike,
    y: ArrayLike,
    board: Board,
    options: TrainingOptions | None = None,
    groups: ArrayLike | None = None,
    progress: Progress = silent,
    *,
    latency_us: float | None = None,
) -> Model:
    """`latency_us` bounds the core's latency at the board's planned clock."""
    return train(X, y, options, groups, progress, [BoardBudget(board, latency_us)])


def train_like(
    X: ArrayLike,
    y: ArrayLike,
    plan: Plan,
    options: TrainingOptions | None = None,
    groups: ArrayLike | None = None,
    progress: Progress = silent,
) -> Model:
    """A model that loads into the build made from `plan`, with no synthesis."""
    return train(checked_samples(X, plan.formats.shape), y, options, groups, progress, _InBuild(plan))


class _InBuild(Target):
    name = "the build"

    def __init__(self, plan: Plan) -> None:
        self.formats, self.capacity = plan.formats, plan.capacity
        self._room = plan.capacity

    def fits(self, formats: Formats, size: Size) -> bool:
        room = self._room
        counts = zip(
            (size.landmarks, size.classes, size.per_mode, *size.ranks),
            (room.landmarks, room.classes, room.per_mode, *room.ranks),
            strict=True,
        )
        return all(count <= most for count, most in counts)

    def problem(self, choices: list[Formats], size: Size) -> str:
        room = self._room
        return (
            f"it has {size.classes} classes, and the build holds up to {room.classes} classes and ranks "
            f"{','.join(map(str, room.ranks))}, with {'either' if room.per_mode else 'joint'} similarity. "
            "Ask for less, or train with --board and build again."
        )
