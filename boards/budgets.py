"""What a board allows a model that is being trained."""

from dataclasses import dataclass
from math import inf

from tensim.boards.flow.pll import pll_for
from tensim.boards.geometries import standard_geometry
from tensim.boards.table import Board
from tensim.hw.program import DoesNotFit, Geometry, compile_model
from tensim.model.errors import InputError
from tensim.model.stages import FixedModel


@dataclass(frozen=True)
class BoardBudget:
    """A model must load into the gateware and, with `latency_us`, answer within that time.

    By default that is the board's standard gateware at its planned clock.
    """

    board: Board
    latency_us: float | None = None
    geometry: Geometry | None = None
    clock_mhz: float | None = None

    def __post_init__(self) -> None:
        if self.latency_us is not None and not 0 < self.latency_us < inf:
            raise InputError(
                f"the latency budget cannot be {self.latency_us}. Give a positive number of microseconds."
            )

    @property
    def name(self) -> str:
        return self.board.name + (f" within {self.latency_us:g} us" if self.latency_us else "")

    def problem(self, fixed: FixedModel) -> str | None:
        try:
            program = compile_model(fixed, self.geometry or standard_geometry(self.board))
        except DoesNotFit as error:
            remedy = (
                "Make the samples smaller, or choose a larger board" if error.memory else "Change the --shape"
            )
            return f"{error}. {remedy}."
        if self.latency_us is None:
            return None
        taken = program.cycles / (self.clock_mhz or pll_for(self.board).mhz)
        if taken > self.latency_us:
            return f"it takes {taken:,.1f} us. Allow more time, or choose a faster board."
        return None
