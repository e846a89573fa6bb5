"""Which gateware a model runs on, and how fast, without synthesis."""

from dataclasses import dataclass, replace
from functools import lru_cache

from tensim.boards.flow.pll import pll_for
from tensim.boards.geometries import Resources, grown, resources, standard_geometry, tailored_geometry
from tensim.boards.table import BOARDS, Board
from tensim.hw.program import DoesNotFit, Geometry, Program, compile_model
from tensim.model.errors import CheckFailed
from tensim.model.stages import FixedModel


@dataclass(frozen=True)
class Estimate:
    """If the model does not fit, there is no `program`, and `problem` says what would."""

    board: Board
    geometry: Geometry
    clock_mhz: float
    program: Program | None
    problem: str | None = None

    @property
    def fits(self) -> bool:
        return self.program is not None

    @property
    def lanes(self) -> int:
        return self.geometry.groups * self.geometry.lanes

    @property
    def tailored(self) -> bool:
        return self.geometry != standard_geometry(self.board)

    @property
    def resources(self) -> Resources:
        return resources(self.geometry, self.board)

    @property
    def core_us(self) -> float:
        return self.require().cycles / self.clock_mhz

    def require(self) -> Program:
        if self.program is None:
            raise CheckFailed(self.problem)
        return self.program


def estimate(
    fixed: FixedModel, board: Board, clock_mhz: float | None = None, tailor: bool = False
) -> Estimate:
    """On the gateware that `build` makes: the standard one, unless the model needs other memories."""
    clock, placed = pll_for(board, clock_mhz).mhz, _placed(fixed, board, tailor)
    if isinstance(placed, Program):
        return Estimate(board, placed.geometry, clock, placed)
    # Tailoring to every other board would take seconds.
    others = [name for name, other in BOARDS.items() if isinstance(_on_standard(fixed, other), Program)]
    elsewhere = f" It fits {', '.join(others)}." if others else ""
    problem = (
        f"The model does not fit {board.name}: {placed}.{elsewhere} "
        f"`tensim train --board {board.name}` looks for the best model that fits."
    )
    return Estimate(board, standard_geometry(board), clock, None, problem)


def estimate_on(fixed: FixedModel, board: Board, geometry: Geometry, clock_mhz: float | None) -> Estimate:
    """On gateware that exists."""
    clock_mhz = pll_for(board, clock_mhz).mhz
    try:
        return Estimate(board, geometry, clock_mhz, compile_model(fixed, geometry))
    except DoesNotFit as error:
        problem = (
            f"The model does not fit this build: {error}. "
            "Train it with --like and the build's folder, or build again with the model."
        )
        return Estimate(board, geometry, clock_mhz, None, problem)


def fits(fixed: FixedModel, board: Board) -> bool:
    return isinstance(_placed(fixed, board, False), Program)


def simulated_geometry(fixed: FixedModel) -> Geometry:
    """For a simulation about no board: the smallest standard one that fits, with more memory if none does."""
    for board in BOARDS.values():
        if isinstance(placed := _on_standard(fixed, board), Program):
            return placed.geometry
    return grown(fixed, standard_geometry(board), replace(board, block_rams=1 << 16)).geometry


def _on_standard(fixed: FixedModel, board: Board) -> Program | DoesNotFit:
    try:
        return compile_model(fixed, standard_geometry(board))
    except DoesNotFit as refusal:
        return refusal


@lru_cache(len(BOARDS))
def _placed(fixed: FixedModel, board: Board, tailor: bool) -> Program | DoesNotFit:
    if not tailor and isinstance(placed := _on_standard(fixed, board), Program):
        return placed
    try:
        return compile_model(fixed, tailored_geometry(fixed, board))
    except DoesNotFit as refusal:
        return refusal
