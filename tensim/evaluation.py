"""A model's answers on labelled data, in floating point and as the hardware gives them."""

from dataclasses import dataclass

from tensim.model.arrays import BoolArray, IntArray
from tensim.model.trained import Model
from tensim.readers import Dataset
from tensim.readers.labels import class_indices
from tensim.wording import counted


@dataclass(frozen=True)
class Evaluation:
    """Class indices, one a sample. A true class that the model lacks is -1, and counts as an error."""

    truth: IntArray
    fixed: IntArray
    floating: IntArray
    saturated: BoolArray

    @property
    def accuracy(self) -> float:
        return float((self.fixed == self.truth).mean())

    @property
    def float_accuracy(self) -> float:
        return float((self.floating == self.truth).mean())

    @property
    def summary(self) -> str:
        samples = counted(len(self.truth), "sample")
        return f"{self.accuracy:.3f} on {samples} ({self.float_accuracy:.3f} in floating point)"

    @property
    def notes(self) -> list[str]:
        counts = {
            "of a class that the model lacks, counted as wrong": int((self.truth < 0).sum()),
            "past the calibrated range, and so saturated": int(self.saturated.sum()),
        }
        return [f"{counted(count, 'test sample')} {what}." for what, count in counts.items() if count]


def evaluate(model: Model, dataset: Dataset) -> Evaluation:
    truth, outcome = class_indices(dataset, model.classes), model.run(dataset.X)
    return Evaluation(
        truth, outcome.labels, model.predictor.scores(dataset.X[:]).argmax(axis=1), outcome.saturated
    )
