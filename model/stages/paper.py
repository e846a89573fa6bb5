"""The paper's model as one flat record, for version 1 gateware, which was built around a single shape."""

from dataclasses import dataclass

from tensim.model.arrays import IntArray
from tensim.model.fixed.formats import Formats, Size


@dataclass(frozen=True, eq=False)
class PaperView:
    """The chain Input, an optional Scale, LandmarkStage and Head."""

    formats: Formats
    size: Size
    table: IntArray  # the Scale's, or no rows
    bases: tuple[IntArray, ...]
    levels: tuple[IntArray, ...]
    weights: IntArray
