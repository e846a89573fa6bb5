"""A model as C text, through the templates beside this file."""

import string
from collections.abc import Iterable
from math import prod
from pathlib import Path

import numpy as np
from jinja2 import FileSystemLoader

from tensim.model.c_export.layout import SHORT_GRAM, Layout, lay_out
from tensim.model.c_export.tables import Table, integer_tables, real_tables
from tensim.model.exports import DEFAULT_NAME, STAMP, own_file
from tensim.model.fixed import arithmetic, energies, formats, logarithm
from tensim.model.stages import FixedModel, Scale, landmarks
from tensim.model.templates import templates_beside
from tensim.model.trained import Vectors

# Anything else could end the literal, start a trigraph or depend on the compiler's character set.
_PLAIN = frozenset(f"{string.ascii_letters}{string.digits} _.,:;+-=()<>".encode())
_LINE_LENGTH = 105
_AVR_REACH = 63 << 10  # the interrupt vectors and the program's own constants come first
_AVR_LARGEST_ARRAY = (32 << 10) - 1

_SHARED_CONSTANTS = {
    arithmetic: ("RAIL",),
    formats: ("BASIS_FRACTION", "GRAM_LOW_BITS", "ROW_SHIFT"),
    energies: ("NORMAL_BITS", "ENERGY_EXTRA_BITS"),
    landmarks: ("LEVEL_BASE", "LEFT_OUT"),
    logarithm: (
        *("LOG_FRACTION", "LOG_TABLE_BITS", "TERM_FRACTION", "TERM_TABLE_BITS", "RISING_FRACTION"),
        *("DISTANCE_BITS", "DISTANCE_DROP", "K_STEP_BITS", "K_ONE"),
    ),
}


def render(
    files: Iterable[str],
    fixed: FixedModel,
    labels: Iterable[object] = (),
    vectors: Vectors | None = None,
    name: str = DEFAULT_NAME,
    own_templates: Path | None = None,
    **own_context: object,
) -> dict[str, str]:
    """The text of `files`, given by their default names, under the names that `name` makes of them.

    Outputs are numbered if there are no `labels`. The example needs `vectors`. Templates in the folder
    `own_templates` take the place of these, and may include them.
    """
    environment = templates_beside(__file__)
    if own_templates:
        environment = environment.overlay(loader=FileSystemLoader([own_templates, Path(__file__).parent]))
    environment.filters.update(definition=_definition, string_literal=_string_literal, product=prod)
    layout = lay_out(fixed)
    tables = integer_tables(fixed, layout)
    sizes = [table.bytes for table in tables]
    scales = {step.name: step.stage for step in layout.steps} | {"input": layout.input_scale}
    context = {
        "stamp": STAMP,
        "name": name,
        "NAME": name.upper(),
        "example": own_file(name, "example"),
        "fixed": fixed,
        "layout": layout,
        "short_gram": SHORT_GRAM,
        "stream": layout.stream,
        "regression": fixed.head.regression,
        "labels": list(labels) or range(layout.outputs),
        "score_step": float(fixed.head.score_step),
        "constants": {key: getattr(home, key) for home, keys in _SHARED_CONSTANTS.items() for key in keys},
        "tables": {table.name: table for table in tables},
        "real_tables": {table.name: table for table in real_tables(fixed)},
        "beyond_avr": sum(sizes) > _AVR_REACH or max(sizes) > _AVR_LARGEST_ARRAY,
        "wide": {key: _overflows_32_bits(stage) for key, stage in scales.items() if isinstance(stage, Scale)},
        "input_flags": _input_can_flag(fixed, layout),
        **own_context,
    }
    if vectors:
        context["test_elements"] = Table("samples", fixed.input.port.value, vectors.elements)
        context["test_scores"] = Table("expected", "int32", vectors.scores)
    return {_renamed(file, name): environment.get_template(f"{file}.j2").render(context) for file in files}


def _renamed(file: str, name: str) -> str:
    return file.replace(DEFAULT_NAME, name) if file.startswith(DEFAULT_NAME) else own_file(name, file)


def _overflows_32_bits(scale: Scale) -> bool:
    gains, _, biases = np.abs(scale.table.astype(np.int64)).T
    return bool(np.any((gains << 15) + biases >= 1 << 31))


def _input_can_flag(fixed: FixedModel, layout: Layout) -> bool:
    if fixed.input.host_scaled or not layout.input_scale:
        return fixed.input.host_scaled
    port = fixed.input.port
    ends = np.array([[port.low], [port.high]]) - fixed.input.origin
    gains, shifts, biases = layout.input_scale.table.T
    return bool(np.abs((ends * gains + biases) >> shifts).max() >= arithmetic.RAIL)


def _string_literal(label: object) -> str:
    return '"' + "".join(chr(b) if b in _PLAIN else f"\\{b:03o}" for b in str(label).encode()) + '"'


def _definition(table: Table) -> str:
    """A real's shortest text reads back as the same value."""
    suffix = "f" if table.dtype == "float32" else ""
    texts = [f"{value!r}{suffix}" for value in table.values.ravel().tolist()]
    step = _LINE_LENGTH // (max(map(len, texts)) + 2)
    lines = ",\n    ".join(", ".join(texts[start : start + step]) for start in range(0, len(texts), step))
    return f"static const {table.c_type} {table.name}[{len(texts)}] IN_FLASH = {{\n    {lines}\n}};"
