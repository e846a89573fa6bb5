"""Which gateware a model runs on, and how fast, without synthesis."""

from dataclasses import dataclass, replace

from tensim.boards.flow.pll import pll_for
from tensim.boards.geometries import Resources, resources, standard_geometry, tailored_geometry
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
    clock = pll_for(board, clock_mhz).mhz
    try:
        return Estimate(board, *_place(fixed, board, tailor, clock))
    except DoesNotFit as error:
        others = [name for name, other in BOARDS.items() if other != board and fits(fixed, other)]
        elsewhere = f" It fits {', '.join(others)}." if others else ""
        problem = (
            f"The model does not fit {board.name}: {error}.{elsewhere} "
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
    try:
        _place(fixed, board, False, board.clock_mhz)
    except DoesNotFit:
        return False
    return True


def simulated_geometry(fixed: FixedModel) -> Geometry:
    """For a simulation about no board: the smallest board's that fits, or else one beyond them all."""
    *_, largest = BOARDS.values()
    boards = (*BOARDS.values(), replace(largest, block_rams=1 << 16))
    return (
        estimate(fixed, next((board for board in boards if fits(fixed, board)), largest)).require().geometry
    )


def _place(fixed: FixedModel, board: Board, tailor: bool, clock: float) -> tuple[Geometry, float, Program]:
    if not tailor:
        try:
            return standard_geometry(board), clock, compile_model(fixed, standard_geometry(board))
        except DoesNotFit:
            pass
    geometry = tailored_geometry(fixed, board)
    return geometry, clock, compile_model(fixed, geometry)
