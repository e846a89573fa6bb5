"""A model's values as C text, in the templates beside this file."""

import string
from collections.abc import Iterable
from math import prod

import numpy as np

from tensim.model.arrays import AnyArray, FloatArray
from tensim.model.fixed import energies, formats, logarithm
from tensim.model.fixed.arithmetic import RAIL
from tensim.model.fixed.formats import Form, Port, Scaler
from tensim.model.stages import FixedModel
from tensim.model.stages.landmarks import LEFT_OUT, LEVEL_BASE
from tensim.model.templates import templates_beside
from tensim.model.trained import Model

# Anything else could end the literal, start a trigraph or depend on the compiler's character set.
_PLAIN = frozenset(f"{string.ascii_letters}{string.digits} _.,:;+-=()<>".encode())
_LINE_LENGTH = 105

_SHARED_CONSTANTS = {
    formats: ("BASIS_FRACTION", "GRAM_LOW_BITS", "ROW_SHIFT"),
    energies: ("NORMAL_BITS", "ENERGY_EXTRA_BITS"),
    logarithm: (
        *("LOG_FRACTION", "LOG_TABLE_BITS", "TERM_FRACTION", "TERM_TABLE_BITS", "RISING_FRACTION"),
        *("DISTANCE_BITS", "DISTANCE_DROP", "K_STEP_BITS", "K_ONE"),
    ),
}


def render(model: Model, names: Iterable[str]) -> dict[str, str]:
    environment = templates_beside(__file__)
    environment.filters.update(initialiser=_initialiser, string_literal=_string_literal)
    fixed = model.fixed
    context = {
        "formats": fixed.formats,
        "size": fixed.size,
        "labels": model.classes,
        "score_step": float(fixed.head.score_step),
        "gram_entries": _gram_entries(fixed.formats),
        "constants": _constants(fixed),
        "arrays": _arrays(fixed),
        "modes": _modes(fixed),
        "host_scaled": fixed.formats.scaler is Scaler.HOST,
        "rail": RAIL,
        "offsets": _distinct(fixed.input.offset, 0.0),
        "divisors": _distinct(fixed.input.divisor, 1.0),
        "test_elements": model.test_vectors.elements,
        "test_scores": model.test_vectors.scores,
    }
    return {name: environment.get_template(f"{name}.j2").render(context) for name in names}


def _string_literal(label: object) -> str:
    return '"' + "".join(chr(b) if b in _PLAIN else f"\\{b:03o}" for b in str(label).encode()) + '"'


def _initialiser(values: AnyArray) -> str:
    """Reals are written in hexadecimal, which every compiler reads exactly."""
    texts = [value.hex() if isinstance(value, float) else str(value) for value in values.ravel().tolist()]
    step = _LINE_LENGTH // (max(map(len, texts)) + 2)
    lines = (", ".join(texts[start : start + step]) for start in range(0, len(texts), step))
    return "{\n    " + ",\n    ".join(lines) + "\n}"


def _distinct(values: FloatArray, absent: float) -> FloatArray:
    """One entry where all are equal, to save flash."""
    if not values.size:
        return np.array([absent])
    return values if np.ptp(values) else values.ravel()[:1]


def _gram_entries(chosen: formats.Formats) -> int:
    """At least one, because C has no empty arrays."""
    return max(
        1 if form is Form.PROJECTION else prod(formats.row_layout(chosen.shape, mode, form))
        for mode, form in enumerate(chosen.forms)
    )


def _constants(fixed: FixedModel) -> dict[str, int]:
    chosen = fixed.formats
    return {
        "MODES": len(chosen.shape),
        "LANDMARKS": fixed.size.landmarks,
        "FEATURES": fixed.size.features,
        "PER_MODE": int(fixed.size.per_mode),
        "HAS_WIDE_GRAM": int(Form.WIDE_GRAM in chosen.forms),
        "BASIS_UNIT": _basis_unit(fixed),
        "SCALER_ENTRIES": chosen.scaler_entries,
        "INPUT_CENTRE": -Port.S16.low if chosen.port is Port.U16 else 0,
        "FLAGS_RAILS": int(chosen.scaler is not Scaler.NONE),
        "RAIL": RAIL,
        "LEVEL_BASE": LEVEL_BASE,
        "LEFT_OUT": LEFT_OUT,
        **{name: getattr(module, name) for module, names in _SHARED_CONSTANTS.items() for name in names},
    }


def _basis_unit(fixed: FixedModel) -> int:
    return 1 << formats.OPERAND_BITS - fixed.formats.basis_bits


def _arrays(fixed: FixedModel) -> dict[str, tuple[str, AnyArray]]:
    arrays = {
        "log_corrections": ("uint8_t", logarithm.LOG_CORRECTION),
        "rising": ("int16_t", logarithm.RISING),
        "falling": ("int32_t", logarithm.FALLING),
        "k_starts": ("int16_t", logarithm.K_START),
        "k_falls": ("int16_t", logarithm.K_FALL),
        "weights": ("int16_t", fixed.paper.weights.T),
    }
    if fixed.formats.scaler_entries:
        gains, shifts, biases = fixed.paper.table.T
        arrays |= {"gains": ("int16_t", gains), "shifts": ("uint8_t", shifts), "biases": ("int32_t", biases)}
    for mode, (bases, levels) in enumerate(zip(fixed.paper.bases, fixed.paper.levels, strict=True)):
        arrays[f"bases_{mode}"] = ("basis_entry", bases // _basis_unit(fixed))
        arrays[f"levels_{mode}"] = ("uint16_t", levels)
    return arrays


def _modes(fixed: FixedModel) -> list[tuple[str, int, int, int, int]]:
    """The scalar fields of each `mode_model`."""
    shape, ranks = fixed.formats.shape, fixed.size.ranks
    return [
        (form.name, size, prod(shape[mode + 1 :]), ranks[mode], formats.projection_guard_bits(size))
        for mode, (size, form) in enumerate(zip(shape, fixed.formats.forms, strict=True))
    ]
