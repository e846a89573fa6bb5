"""The five workloads: their parameters, their targets, and how each is cut from its data set."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from benchmarks.datasets import Samples, load_samples
from tensim.model.training.options import TrainingOptions

TEST_SAMPLES = 200  # or all that are left
TRAINING_OBJECTS = 7  # of the ten in each of ETH-80's classes


@dataclass(frozen=True)
class Workload:
    name: str
    dataset: str
    per_class: int  # training samples, all of them landmarks
    ranks: tuple[int, ...]
    scale: str
    k_bound: float = 0.02  # on the integer K's error against float
    targets_us: dict[str, float] = field(default_factory=dict)  # core latency, for each board
    holds_out_objects: bool = False

    def options(self, samples: int) -> TrainingOptions:
        return TrainingOptions(self.ranks, self.scale, "joint", landmarks=samples, assess=False)

    def load(self, folder: Path) -> tuple[Samples, Samples]:
        return load_samples(folder, f"{self.name}_train"), load_samples(folder, f"{self.name}_test")

    def cut(self, data: Samples) -> tuple[Samples, Samples]:
        """A balanced random training set, and test samples drawn from the rest."""
        random = np.random.default_rng(0)
        train, rest = [], []
        for label in np.unique(data.y):
            rows = np.flatnonzero(data.y == label)
            allowed = rows
            if self.holds_out_objects:
                assert data.groups is not None
                allowed = rows[np.isin(data.groups[rows], np.unique(data.groups[rows])[:TRAINING_OBJECTS])]
            train.append(random.permutation(allowed)[: self.per_class])
            rest.append(np.setdiff1d(rows, allowed if self.holds_out_objects else train[-1]))
        test = random.permutation(np.sort(np.concatenate(rest)))[:TEST_SAMPLES]
        return data.take(np.concatenate(train)), data.take(test)


WORKLOADS = (
    Workload("gas", "gas_drift", 25, (8, 8), "maxabs", 0.06, {"ulx3s-85f": 30, "icebreaker": 2000}),
    Workload(
        "touch",
        "tactile_icub_small",
        10,
        (4, 8, 2),
        "standard",
        targets_us={"ulx3s-85f": 45, "icebreaker": 2500},
    ),
    Workload("faces", "yale_64", 6, (8, 8), "none", targets_us={"ulx3s-85f": 350}),
    Workload("gait", "usf_gait", 2, (8, 8, 4), "none", targets_us={"ulx3s-85f": 160}),
    Workload(
        "objects", "eth80_56", 8, (8, 8, 3), "none", targets_us={"ulx3s-85f": 260}, holds_out_objects=True
    ),
)
