"""The report's hardware figures: the chosen board in detail, and every board side by side."""

from dataclasses import dataclass

from tensim.boards.flow.build import cached_build
from tensim.boards.flow.record import Build
from tensim.boards.planning import Estimate, estimate, estimate_on
from tensim.boards.table import BOARDS, Board
from tensim.model.arrays import AnyArray
from tensim.model.progress import Progress
from tensim.model.trained import Model
from tensim.timing.accelerator import CoreTimes
from tensim.timing.compare import Benchmark, bench
from tensim.timing.cpu import CpuTimes, time_cpu
from tensim.wording import resource_use


@dataclass(frozen=True)
class BoardFit:
    name: str
    lanes: int | None = None  # None if the model does not fit
    planned_us: float | None = None
    memory: float | None = None  # the share of the lanes' memory that the model takes
    tailored: bool = False

    @classmethod
    def of(cls, found: Estimate) -> "BoardFit":
        if not found.program:
            return cls(found.board.name)
        memory = found.program.lane_words / found.geometry.lane_words
        return cls(found.board.name, found.lanes, found.core_us, memory, found.tailored)


@dataclass(frozen=True)
class Hardware:
    """If the model does not fit, `problem` says why, and there are no times for the core."""

    cpu: CpuTimes
    problem: str | None
    resources: list[tuple[str, int, int]]
    fit: BoardFit
    build: Build | None = None
    core: CoreTimes | None = None
    stages: dict[str, int] | None = None


def measure_hardware(
    model: Model,
    X: AnyArray,
    board: Board,
    build: Build | None,
    benchmark: Benchmark | None,
    progress: Progress,
) -> Hardware:
    if build and build.geometry:
        found = estimate_on(model.fixed, board, build.geometry, build.clock_mhz)
    else:
        found = estimate(model.fixed, board)
        build = cached_build(found.geometry, board) if found.fits else None
    used, fit = resource_use(build.resources if build else vars(found.resources), board), BoardFit.of(found)
    if not found.program:
        return Hardware(time_cpu(model, X, progress, paced_seconds=0), found.problem, used, fit, build)
    folder = build.directory if build else None
    timed = benchmark or bench(model, X, board, build_directory=folder, progress=progress)
    return Hardware(timed.cpu, None, used, fit, build, timed.core, found.program.stage_cycles)


def compare_boards(model: Model) -> list[BoardFit]:
    return [BoardFit.of(estimate(model.fixed, board)) for board in BOARDS.values()]
