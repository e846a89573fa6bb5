"""A model as calls on one array of 16-bit words. Only shapes and forms decide it."""

from dataclasses import dataclass, replace
from math import prod

from tensim.model.fixed.formats import Form, projection_guard_bits, row_layout
from tensim.model.stages import (
    Bands,
    Centring,
    Compression,
    FixedModel,
    Gain,
    LandmarkStage,
    PrototypeStage,
    Scale,
)

Shape = tuple[int, ...]
Stage = Scale | Bands | Centring | Gain | Compression | LandmarkStage | PrototypeStage

SHORT_GRAM = 16  # up to this size, the Cortex-M4 has every row of a Gram matrix in line
_PARTIAL_WORDS = 2048  # held for mode 0's compression; past this, the sample is read in several passes


@dataclass(frozen=True)
class ModeProduct:
    """`outer x size x inner` values become `outer x vectors x inner`, with `pitch` between vectors."""

    mode: int
    outer: int
    size: int
    inner: int
    vectors: int
    pitch: int
    target: int = 0  # in the scratch words, unless it is the last product

    @property
    def results(self) -> int:
        return self.outer * self.vectors * self.inner


@dataclass(frozen=True)
class Contraction:
    passes: int
    products: tuple[ModeProduct, ...]


@dataclass(frozen=True)
class LandmarkMode:
    mode: int
    form: Form
    size: int
    inner: int  # elements from one index of this mode to the next
    rank: int
    guard_bits: int
    gram: int  # where its triangle lies, in the scratch words
    vector: int  # where a basis vector is copied to


@dataclass(frozen=True)
class Step:
    """A stage's call. `source`, `target` and `scratch` are places in the workspace's words."""

    stage: Stage
    kind: str  # names its template
    name: str
    shape: Shape
    output_shape: Shape  # empty for similarities, whose `target` is a place among those
    scratch_words: int = 0
    detail: Contraction | tuple[LandmarkMode, ...] | None = None
    source: int | None = None  # None for the sample
    target: int = 0
    scratch: int = 0

    @property
    def elements(self) -> int:
        return prod(self.shape)

    @property
    def from_sample(self) -> bool:
        return self.source is None

    @property
    def makes_tensor(self) -> bool:
        return bool(self.output_shape)


@dataclass(frozen=True)
class StreamLayout:
    window: int
    channels: int
    bands: Bands | None
    held: int  # frames
    spectra: int  # words


@dataclass(frozen=True)
class Layout:
    elements: int
    input_scale: Scale | None  # applied as the sample is read, so no scaled copy is held
    steps: tuple[Step, ...]
    words: int
    distances: int  # sums of terms that run across modes
    features: int
    outputs: int
    stream: StreamLayout | None

    @property
    def skips_elements(self) -> bool:
        """Whether an element could be out of range without any stage reading it."""
        return self.steps[0].kind in ("bands", "prototypes")


def lay_out(fixed: FixedModel) -> Layout:
    stages = list(enumerate(fixed.features))
    first = fixed.features[0] if stages else None
    input_scale = first if isinstance(first, Scale) else None
    shapes = [tuple(shape) for shape in fixed.shapes]
    steps = [
        _feature_step(stage, number, shapes[number], shapes[number + 1])
        for number, stage in stages[input_scale is not None :]
        if not isinstance(stage, Compression) or any(basis is not None for basis in stage.bases)
    ]
    features = len(fixed.head.weights) - 1
    distances = 0
    if fixed.landmarks:
        steps.append(_landmark_step(fixed.landmarks, shapes[-1]))
        distances = 0 if fixed.landmarks.per_mode else len(fixed.landmarks.bases[0])
    if fixed.prototypes:
        count, width = fixed.prototypes.prototypes.shape
        scratch = _even(width) + prod(fixed.prototypes.box)
        step = Step(fixed.prototypes, "prototypes", "prototypes", shapes[-1], (), scratch)
        steps.append(replace(step, target=features - count))
    placed, words = _place(steps)
    outputs = fixed.head.outputs
    stream = _stream_layout(steps[0], shapes[0]) if fixed.stream else None
    return Layout(prod(shapes[0]), input_scale, placed, words, distances, features, outputs, stream)


def _even(words: int) -> int:
    """The C loads words in fours from the even places that it is promised."""
    return words + words % 2


def _feature_step(stage: Stage, number: int, shape: Shape, output_shape: Shape) -> Step:
    kind = type(stage).__name__.lower()
    step = Step(stage, kind, f"{kind}_{number}", shape, output_shape)
    if isinstance(stage, Bands):
        return replace(step, scratch_words=(stage.frames - 1) * stage.stride + stage.basis.shape[2])
    if isinstance(stage, Compression):
        contraction = _contraction(stage, shape, output_shape)
        return replace(step, scratch_words=contraction.products[-1].target, detail=contraction)
    return step


def _contraction(stage: Compression, shape: Shape, output_shape: Shape) -> Contraction:
    """The scratch words hold a fibre, then each product's results but the last's."""
    modes = [mode for mode in (*range(1, len(shape)), 0) if stage.bases[mode] is not None]
    sizes, passes = list(output_shape), 1
    if {0, 1} <= set(modes):
        most = max(1, _PARTIAL_WORDS // (shape[0] * prod(output_shape[2:])))
        passes = -(-output_shape[1] // most)
        sizes[1] = -(-output_shape[1] // passes)
    products, place = [], _even(max(shape[mode] for mode in modes))
    for mode in modes:
        if mode:
            outer, inner = prod(sizes[1:mode]), prod(shape[mode + 1 :])
            product = ModeProduct(mode, outer, shape[mode], inner, sizes[mode], inner, place)
        else:
            product = ModeProduct(0, 1, shape[0], prod(sizes[1:]), sizes[0], prod(output_shape[1:]), place)
        products.append(product)
        feeds_mode_0 = modes[-2:] == [mode, 0]
        place += _even(product.results * (shape[0] if feeds_mode_0 else 1))
    return Contraction(passes, tuple(products))


def _landmark_step(stage: LandmarkStage, shape: Shape) -> Step:
    """The scratch words hold an unfolding, any Gram triangle, and a basis vector with half of it repeated."""
    modes = []
    for mode, (size, form, bases) in enumerate(zip(shape, stage.forms, stage.bases, strict=True)):
        if rank := bases.shape[1]:
            rows, length = row_layout(shape, mode, form)
            inner, gram = prod(shape[mode + 1 :]), _even(prod(shape))
            vector = gram + (0 if form is Form.PROJECTION else rows * _even(length + 1))
            modes.append(
                LandmarkMode(mode, form, size, inner, rank, projection_guard_bits(size), gram, vector)
            )
    scratch = max(mode.vector + mode.size + _even(mode.size // 2) + 1 for mode in modes)
    return Step(stage, "landmarks", "landmarks", shape, (), scratch, tuple(modes))


def _place(steps: list[Step]) -> tuple[tuple[Step, ...], int]:
    """Tensors take turns at the two ends of the words, with a stage's scratch between them."""

    def made(step: Step, held: int) -> int:
        in_place = held and step.kind in ("scale", "centring", "gain")
        return _even(prod(step.output_shape)) if step.makes_tensor and not in_place else 0

    words = held = 0
    for step in steps:
        words = max(words, held + made(step, held) + _even(step.scratch_words))
        held = made(step, held) or held

    placed: list[Step] = []
    source, held, low = None, 0, False
    for step in steps:
        new = made(step, held)
        target = (words - new if low else 0) if new else (source or 0) if step.makes_tensor else step.target
        placed.append(replace(step, source=source, target=target, scratch=held if low else new))
        if new:
            source, held, low = target, new, not low
    return tuple(placed), words


def _stream_layout(first: Step, shape: Shape) -> StreamLayout:
    window, channels = shape
    if isinstance(first.stage, Bands):
        return StreamLayout(window, channels, first.stage, first.scratch_words, prod(first.output_shape))
    return StreamLayout(window, channels, None, window, 0)
