"""Training the best model that fits a board, a latency budget or an existing build."""

from numpy.typing import ArrayLike

from tensim.boards.budgets import BoardBudget
from tensim.boards.table import Board
from tensim.hw.legacy import Plan
from tensim.model.progress import Progress, silent
from tensim.model.trained import Model
from tensim.model.training import Capacity, train
from tensim.model.training.options import TrainingOptions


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
    return train(X, y, options, groups, progress, like=Capacity(plan.formats, plan.capacity))
