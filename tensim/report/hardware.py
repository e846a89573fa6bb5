"""The report's hardware figures: the chosen board in detail, and every board side by side."""

from bisect import bisect_left
from dataclasses import dataclass, replace

from tensim.boards.flow.build import cached_build
from tensim.boards.flow.record import Build
from tensim.boards.planning import estimate, fits
from tensim.boards.table import BOARDS, Board
from tensim.hw.plan import Plan
from tensim.hw.schedule import cycles
from tensim.model.arrays import AnyArray
from tensim.model.errors import CheckFailed
from tensim.model.progress import Progress
from tensim.model.trained import Model
from tensim.model.training.options import MAX_LANDMARKS
from tensim.timing.accelerator import CoreTimes
from tensim.timing.compare import Benchmark, bench
from tensim.timing.cpu import CpuTimes, time_cpu
from tensim.wording import resource_use


@dataclass(frozen=True)
class Hardware:
    """If the model does not fit, `problem` says why, and there are no times for the core."""

    cpu: CpuTimes
    problem: str | None
    resources: list[tuple[str, int, int]]
    build: Build | None = None
    plan: Plan | None = None
    core: CoreTimes | None = None
    stages: dict[str, int] | None = None


@dataclass(frozen=True)
class BoardFit:
    name: str
    most_landmarks: int  # at the model's ranks and formats, up to the trainer's limit
    lanes: int | None = None  # None if the model does not fit
    planned_us: float | None = None

    @property
    def is_capped(self) -> bool:
        return self.most_landmarks == MAX_LANDMARKS


def measure_hardware(
    model: Model,
    X: AnyArray,
    board: Board,
    build: Build | None,
    benchmark: Benchmark | None,
    progress: Progress,
) -> Hardware:
    fixed = model.fixed
    if build is None:
        try:
            planned = estimate(fixed.formats, fixed.size, board)
        except CheckFailed as error:  # no gateware takes this shape
            return Hardware(time_cpu(model, X, progress), str(error), [])
        plan, used = planned.plan, vars(planned.resources)
        if not planned.fits:
            return Hardware(time_cpu(model, X, progress), planned.problem, resource_use(used, board))
        build = cached_build(plan, board)
    if build:
        plan, used = build.plan, build.resources
    folder = build.directory if build else None
    timed = benchmark or bench(model, X, board, build_directory=folder, progress=progress)
    stages = cycles(plan, fixed.size).stages
    return Hardware(timed.cpu, None, resource_use(used, board), build, plan, timed.core, stages)


def compare_boards(model: Model) -> list[BoardFit]:
    return [_board_fit(model, board) for board in BOARDS.values()]


def _board_fit(model: Model, board: Board) -> BoardFit:
    formats, size = model.fixed.formats, model.fixed.size
    counts = range(1, MAX_LANDMARKS + 1)
    most = bisect_left(
        counts, True, key=lambda count: not fits(formats, replace(size, landmarks=count), board)
    )
    if not fits(formats, size, board):
        return BoardFit(board.name, most)
    planned = estimate(formats, size, board)
    return BoardFit(board.name, most, planned.plan.lanes, planned.cycles.total / planned.clock_mhz)
