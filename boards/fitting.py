"""Training the best model that fits a board, a latency budget or an existing build."""

from dataclasses import replace
from math import inf

from numpy.typing import ArrayLike

from tensim.boards.planning import estimate, fits
from tensim.boards.table import BOARDS, Board
from tensim.hw.plan import MAX_ORDER, Plan
from tensim.hw.schedule import cycles
from tensim.model.checks import checked_samples
from tensim.model.errors import InputError
from tensim.model.fixed.formats import Formats, Size
from tensim.model.progress import Progress, silent
from tensim.model.trained import Model
from tensim.model.training import train
from tensim.model.training.options import TrainingOptions
from tensim.model.training.target import Target

_TYPICAL_LANDMARKS = 64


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
    if latency_us is not None and not 0 < latency_us < inf:
        raise InputError(
            f"the latency budget cannot be {latency_us}. Give a positive number of microseconds."
        )
    target = _OnBoard(board) if latency_us is None else _InTime(board, latency_us)
    return train(X, y, options, groups, progress, target)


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


class _OnBoard(Target):
    def __init__(self, board: Board) -> None:
        self.name, self._board = board.name, board

    def fits(self, formats: Formats, size: Size) -> bool:
        return fits(formats, size, self._board)

    def problem(self, choices: list[Formats], size: Size) -> str:
        if len(size.ranks) > MAX_ORDER:
            return f"the gateware takes samples of order 1 to {MAX_ORDER}. Merge some modes with --shape."
        others = [name for name, board in BOARDS.items() if any(fits(one, size, board) for one in choices)]
        remedy = f", or choose {' or '.join(others)}" if others else ""
        return f"it needs more memory or logic than the board has. Make the samples smaller{remedy}."


class _InTime(_OnBoard):
    def __init__(self, board: Board, budget_us: float) -> None:
        super().__init__(board)
        self.name, self._budget_us = f"{board.name} within {budget_us:g} us", budget_us
        self._typical: dict[Formats, tuple[Plan, float]] = {}

    def fits(self, formats: Formats, size: Size) -> bool:
        return super().fits(formats, size) and self._latency_us(formats, size) <= self._budget_us

    def likely_fits(self, formats: Formats, size: Size) -> bool:
        """Planning an ECP5 takes a second, so the search times every size on one array for each format."""
        if not super().fits(formats, size):
            return False
        key = replace(formats, basis_bits=16)
        if key not in self._typical:
            most = _OnBoard(self._board).most_landmarks(formats, replace(size, landmarks=_TYPICAL_LANDMARKS))
            planned = estimate(formats, replace(size, landmarks=most), self._board)
            self._typical[key] = planned.plan, planned.clock_mhz
        plan, clock_mhz = self._typical[key]
        return (
            cycles(replace(plan, formats=formats, capacity=size), size).total / clock_mhz <= self._budget_us
        )

    def problem(self, choices: list[Formats], size: Size) -> str:
        times = [self._latency_us(formats, size) for formats in choices if fits(formats, size, self._board)]
        if not times:
            return super().problem(choices, size)
        return f"it takes {min(times):,.1f} us. Allow more time, or choose a faster board."

    def _latency_us(self, formats: Formats, size: Size) -> float:
        planned = estimate(formats, size, self._board)
        return planned.cycles.total / planned.clock_mhz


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
