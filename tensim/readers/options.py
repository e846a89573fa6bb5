"""How to read a file: what the user says, and what a model remembers from its training data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from math import prod
from pathlib import Path
from typing import Any, Literal

from tensim.model.errors import InputError

Shape = tuple[int, ...]
Order = Literal["row", "column"]


@dataclass(frozen=True)
class Learned:
    """What reading a file found out, so that the next file is read in the same way."""

    format: str = ""
    columns: Sequence[str] = ()  # the names of a table's element columns, case-folded
    zero_based: bool = False  # libsvm indices
    order: Order | None = None  # how flat samples were folded


@dataclass(frozen=True)
class ReadOptions:
    """The public options are those of docs/guides/data.md; the last two are set when reading for a model."""

    shape: Shape | None = None
    resize: Shape | None = None
    order: Order | None = None
    image_mode: Literal["grey", "colour"] | None = None
    variable: str | None = None
    sample_axis: int | None = None
    label: str | None = None
    group: str | None = None
    ignore: Sequence[str] = ()
    labels: Path | None = None
    header: bool | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: str = "utf-8-sig"
    model_shape: Shape | None = None
    learned: Learned = field(default_factory=Learned)

    @classmethod
    def of(cls, **given: Any) -> "ReadOptions":
        """Options from loosely typed values, where None means "not given"."""
        values = {name: value for name, value in given.items() if value is not None}
        unknown = sorted(set(values) - {option.name for option in fields(cls)})
        if unknown:
            raise InputError(f"there is no reader option {unknown[0]!r}. docs/guides/data.md lists them.")
        for name, choices in CHOICES.items():
            if values.get(name, choices[0]) not in choices:
                raise InputError(f"{name} is {values[name]!r}, and must be {' or '.join(choices)}.")
        for name, convert in CONVERSIONS.items():
            if name in values:
                values[name] = convert(values[name])
        return cls(**values)

    @property
    def stored_shape(self) -> Shape | None:
        """The shape of a sample before any resizing, where it is known."""
        return self.shape or (None if self.resize else self.model_shape)

    @property
    def elements(self) -> int | None:
        return prod(self.stored_shape) if self.stored_shape else None

    @property
    def for_model(self) -> bool:
        """New files need not have the label, group or ignored columns that the training data had."""
        return self.model_shape is not None

    @property
    def labelled(self) -> bool:
        return (self.label or "").casefold() != "none"


def parse_shape(shape: str | int | Sequence[int]) -> Shape:
    """A shape from `16x8` or a sequence of sizes."""
    sizes = shape if isinstance(shape, Sequence) and not isinstance(shape, str) else [shape]
    text = "x".join(str(size) for size in sizes)
    parts = re.split(r"\s*[xX\N{MULTIPLICATION SIGN},]\s*", text.strip())
    if not all(re.fullmatch(r"0*[1-9][0-9]{0,17}", part) for part in parts):
        raise InputError(f"{text!r} is not a shape. Give positive sizes joined by x, such as 16x8.")
    return tuple(int(part) for part in parts)


def _names(names: str | Sequence[str | int]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(str(name) for name in names)


CHOICES = {"order": ("row", "column"), "image_mode": ("grey", "colour"), "decimal": ("point", "comma")}
CONVERSIONS: dict[str, Any] = {
    "shape": parse_shape,
    "resize": parse_shape,
    "label": str,
    "group": str,
    "ignore": _names,
    "labels": Path,
}
