"""The models that are timed. Each keeps its own accuracy, so that the two cannot come from different ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.command import say
from benchmarks.models import QUICK, accuracy
from benchmarks.workloads import STREAMS, WORKLOADS, Workload
from tensim import demo
from tensim.boards.budgets import BoardBudget
from tensim.boards.table import find_board
from tensim.model.arrays import AnyArray
from tensim.model.trained import Model
from tensim.model.training import Budget, train
from tensim.model.training.options import TrainingOptions
from tensim.model.windows import SampleArray
from tensim.readers import read_dataset

# What `--latency-us` is given, in the order of WORKLOADS.
BUDGETS_US = {"ulx3s-85f": (8, 12, 18, 28, 22), "icebreaker": (400, 1100, 1400, 3000, 2500)}


@dataclass(frozen=True, eq=False)
class Subject:
    """A model and its test samples."""

    name: str
    model: Model
    X: SampleArray
    y: AnyArray
    rate: float | None = None  # of a sensor, in frames a second

    @property
    def accuracy(self) -> float:
        return accuracy(self.model, self.X, self.y)


class Subjects:
    """Assessment is left out of their training: it takes most of the time, and changes no model."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._data = {workload.name: workload.load(folder) for workload in WORKLOADS}
        self._within_budget: dict[str, list[Subject]] = {}

    def default(self) -> list[Subject]:
        return [self._trained(workload, QUICK) for workload in WORKLOADS]

    def within_budget(self, board: str) -> list[Subject]:
        if board not in self._within_budget:
            self._within_budget[board] = [
                self._trained(workload, QUICK, [BoardBudget(find_board(board), most)])
                for workload, most in zip(WORKLOADS, BUDGETS_US[board], strict=True)
            ]
        return self._within_budget[board]

    def paper(self) -> list[Subject]:
        return [self._trained(each, each.options(len(self._data[each.name][0].y))) for each in WORKLOADS]

    def streams(self, board: str) -> list[Subject]:
        """The three recorded sets and the demo, each fitted to this board."""
        sets = {stream.name: stream.load(self._folder) for stream in STREAMS}
        with TemporaryDirectory() as folder:
            files = demo.write_data(Path(folder))
            sets["demo"] = read_dataset(files[0]), read_dataset(files[1])
        subjects = []
        for name, (training, test) in sets.items():
            say(f"{name}: training")
            options = TrainingOptions(assess=False, framed=training.framed)
            budgets = [BoardBudget(find_board(board))]
            model = train(training.X, training.require_labels(), options, training.groups, budgets=budgets)
            subjects.append(Subject(name, model, test.X, test.require_labels(), test.rate))
        return subjects

    def _trained(
        self, workload: Workload, options: TrainingOptions, budgets: Sequence[Budget] = ()
    ) -> Subject:
        say(f"{workload.name}: training")
        training, test = self._data[workload.name]
        return Subject(workload.name, train(training.X, training.y, options, budgets=budgets), test.X, test.y)
