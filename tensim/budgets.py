"""A user's limits on a model, as the trainer takes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tensim.boards.budgets import BoardBudget
from tensim.boards.table import Board
from tensim.hw import legacy
from tensim.hw.program import Geometry
from tensim.model.errors import InputError
from tensim.model.stages import FixedModel
from tensim.model.training import Budget, Capacity, MemoryBudget


@dataclass(frozen=True)
class Limits:
    """`design` and `clock_mhz` are those of gateware that exists already."""

    board: Board | None = None
    latency_us: float | None = None
    flash_kib: float | None = None
    ram_kib: float | None = None
    design: Geometry | legacy.Plan | None = None
    clock_mhz: float | None = None

    def __post_init__(self) -> None:
        if self.latency_us is not None and not self.board:
            raise InputError("--latency-us is a budget on a board. Give --board too.")
        self.budgets(())  # each checks its own figures

    @property
    def like(self) -> Capacity | None:
        plan = self.design
        return Capacity(plan.formats, plan.capacity) if isinstance(plan, legacy.Plan) else None

    def budgets(self, labels: Sequence[Any]) -> list[Budget]:
        """The text of the classes' or the targets' `labels` takes flash too."""
        found: list[Budget] = []
        if self.board and not isinstance(self.design, legacy.Plan):
            found.append(BoardBudget(self.board, self.latency_us, self.design, self.clock_mhz))
        elif self.board and isinstance(self.design, legacy.Plan) and self.latency_us is not None:
            assert self.clock_mhz
            name = BoardBudget(self.board, self.latency_us).name
            found.append(_OldLatency(name, self.design, self.clock_mhz, self.latency_us))
        if self.flash_kib is not None or self.ram_kib is not None:
            found.append(MemoryBudget(self.flash_kib, self.ram_kib, labels))
        return found


@dataclass(frozen=True)
class _OldLatency:
    """On version 1 gateware."""

    name: str
    plan: legacy.Plan
    clock_mhz: float
    latency_us: float

    def problem(self, fixed: FixedModel) -> str | None:
        taken = legacy.cycles(self.plan, fixed.size) / self.clock_mhz
        return (
            f"it takes {taken:,.1f} us. Allow more time, or build again." if taken > self.latency_us else None
        )
