"""What an export takes of a Cortex-M4's flash and RAM, without compiling it.

Constants and variables are counted exactly. Code and stack are bounded from above, by sizes measured with GCC
at -O2; benchmarks/microcontroller.py compares the totals with the linker's.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from math import prod

from tensim.model.c_export.layout import SHORT_GRAM, Contraction, LandmarkMode, Layout, Step, lay_out
from tensim.model.c_export.tables import integer_tables, real_tables
from tensim.model.fixed.formats import Form, row_layout
from tensim.model.stages import Bands, FixedModel, LandmarkStage, PrototypeStage

_CODE_BYTES = {
    "base": 720, "doubles": 1770, "encoding": 1140, "range check": 40, "scaling": 12, "scaling by table": 72,
    "bands": 320, "centring": 270, "gain": 180, "scale": 100, "compression": 20, "mode product": 210,
    "landmarks": 50, "projection": 350, "gram": 600, "wide-gram": 440, "short gram": 750, "short entry": 7,
    "row": 66, "basis copy": 9, "byte bases": 60, "prototypes": 360, "stream": 480, "shared spectra": 40,
    "pair": 11,
}  # fmt: skip
_STACK_BYTES = 576
_UNROLLED_PAIRS = 16  # as in arithmetic.c.j2
_POINTER_BYTES = 4


@dataclass(frozen=True)
class Footprint:
    flash_bytes: int
    ram_bytes: int


def footprint(fixed: FixedModel, labels: Iterable[object] = ()) -> Footprint:
    """Flash holds the code, the model and the `labels`, with any conversion of real values.

    RAM holds the workspace, the result, the stack, and one sample or else the stream's state.
    """
    layout = lay_out(fixed)
    code = sum(_CODE_BYTES[part] * count for part, count in _code_parts(fixed, layout).items())
    return Footprint(
        code + _constant_bytes(fixed, layout, labels), _variable_bytes(fixed, layout) + _STACK_BYTES
    )


def _aligned(size: int) -> int:
    return -(-size // 8) * 8


def _constant_bytes(fixed: FixedModel, layout: Layout, labels: Iterable[object]) -> int:
    tables = integer_tables(fixed, layout) + real_tables(fixed)
    names = [str(label).encode() for label in list(labels) or range(layout.outputs)]
    # A name ends with a zero, and the next starts on a whole word.
    return sum(_aligned(table.bytes) for table in tables) + sum(
        _POINTER_BYTES + len(name) // 4 * 4 + 4 for name in names
    )


def _variable_bytes(fixed: FixedModel, layout: Layout) -> int:
    workspace = 8 * max(layout.distances, 1) + 2 * (layout.words + layout.features)
    result = 4 * layout.outputs + 4
    held = layout.elements * fixed.input.port.bits // 8
    if stream := layout.stream:
        counters = 28
        values = 2 * (stream.spectra + stream.held * stream.channels) if stream.bands else held
        held = max(held, counters + values)
    return sum(map(_aligned, (workspace, result, held)))


def _code_parts(fixed: FixedModel, layout: Layout) -> Counter[str]:
    parts = Counter(["base", *(step.kind for step in layout.steps)])
    parts += _dot_product(layout.features)
    parts["encoding"] = fixed.input.host_scaled
    parts["doubles"] = fixed.input.host_scaled or fixed.head.regression
    parts["stream"] = bool(layout.stream)
    parts["shared spectra"] = bool(layout.stream and layout.stream.bands)
    readers = sum(_readers(step) for step in layout.steps if step.from_sample)
    readers += layout.skips_elements + parts["shared spectra"]
    parts["range check"] = readers * fixed.input.host_scaled
    if layout.input_scale:
        parts["scaling" if len(layout.input_scale.table) == 1 else "scaling by table"] = readers
    for step in layout.steps:
        parts += _step_parts(step)
    return parts


def _readers(step: Step) -> int:
    """How many copies of the input's scaling a stage holds, if it reads the sample."""
    if isinstance(step.detail, Contraction):
        size = step.detail.products[0].size
        return size if size <= 4 else 4 + size % 4
    return len(step.detail) if step.detail else 1


def _step_parts(step: Step) -> Counter[str]:
    parts: Counter[str] = Counter()
    if isinstance(step.stage, Bands):
        return _dot_product(step.stage.basis.shape[2])
    if isinstance(step.stage, PrototypeStage):
        width = len(step.stage.bias)
        return _dot_product(prod(step.stage.box)) + _dot_product(width, copies=2)
    if step.kind == "gain":
        return _dot_product(step.elements)
    if isinstance(step.detail, Contraction):
        for product in step.detail.products:
            parts += _dot_product(product.size) + Counter(["mode product"])
    elif isinstance(step.stage, LandmarkStage) and step.detail:
        for mode in step.detail:
            parts += _landmark_parts(step, mode, step.stage.basis_bits)
    return parts


def _landmark_parts(step: Step, mode: LandmarkMode, basis_bits: int) -> Counter[str]:
    parts = Counter({"byte bases": int(basis_bits == 8)})
    length = row_layout(step.shape, mode.mode, mode.form)[1]
    if mode.form is not Form.PROJECTION:
        parts += _dot_product(step.elements // mode.size, copies=2)
    if mode.form is Form.GRAM and mode.size <= SHORT_GRAM and mode.size % 2 == 0:
        return parts + Counter({"short gram": 1, "short entry": mode.size * length})
    parts += Counter({mode.form.value: 1, "basis copy": min(mode.size, 4 * _UNROLLED_PAIRS)})
    rows = {Form.PROJECTION: 0, Form.GRAM: 1, Form.WIDE_GRAM: 2}[mode.form] * (2 + mode.size % 2)
    return parts + Counter({"row": rows}) + _dot_product(length + bool(rows), copies=max(rows, 1))


def _dot_product(length: int, copies: int = 1) -> Counter[str]:
    """A loop over whole blocks, then the rest in line."""
    blocks, rest = divmod(length, 2 * _UNROLLED_PAIRS)
    return Counter({"pair": copies * (min(blocks, 1) * _UNROLLED_PAIRS + (rest + 1) // 2)})
