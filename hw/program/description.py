"""What an image says of its model, for whatever stands between the core and a host. The core skips it."""

from collections.abc import Iterable
from math import prod
from typing import Any

import numpy as np
from amaranth.lib import data

from tensim.hw.lib.memories import ceil_div
from tensim.model.fixed.formats import Form, Port, Scaler
from tensim.model.stages import FixedModel, Scale

MAX_ORDER = 4
LAP_BYTES = 256  # the link counts a sample's bytes in laps, and laps in rounds as many
RESULT_QUEUE_BYTES = 128  # the most that the link keeps of one push's results
_ONE_LANE = [1, 1, 1, 1, 1, 1, 1, 0, 0]


class Description(data.Struct):
    # Protocol 1's identity, with the model's own sizes as the capacity.
    sizes: data.ArrayLayout(32, MAX_ORDER)
    ranks: data.ArrayLayout(16, MAX_ORDER)
    landmarks: 16
    outputs: 16
    forms: data.ArrayLayout(8, MAX_ORDER)
    port: 8
    scaling: 8
    basis_bits: 8
    per_mode: 8
    array: data.ArrayLayout(8, 9)  # what a version 1 image was made for
    # For hosts and wrappers.
    scores_queued: 8  # 0 if a push answers with verdicts alone, as one result would not fit the queue
    hop: 32  # 0 unless the model is a stream
    sample_words: 32
    packet_words: 24  # a sample's, or a stream's frame's
    # The link's counters for a sample: where its first lap starts, and how many laps and rounds it begins.
    first_place: 8
    laps: 8
    rounds: 8
    # The packer's settings.
    run_last: 24  # a run's bytes, less one
    word_last: 8  # has the bit of a word's last byte set


def offset_of(field: str) -> int:
    """In bytes."""
    offset: int = Description.as_shape()[field].offset // 8
    return offset


DESCRIPTION_BYTES: int = Description.as_shape().size // 8
IDENTITY_FIELD_BYTES = offset_of("scores_queued")
DESCRIPTION_WORDS = DESCRIPTION_BYTES // 2
PACKER_SETTING_BYTES = DESCRIPTION_BYTES - offset_of("run_last")


def counting_fields(sample_bytes: int, run_bytes: int, word_bytes: int) -> dict[str, int]:
    """The fields by which the link counts a sample's bytes and packs them."""
    laps = ceil_div(sample_bytes, LAP_BYTES)
    return {
        "first_place": -sample_bytes % LAP_BYTES,
        "laps": laps % LAP_BYTES,
        "rounds": ceil_div(laps, LAP_BYTES) % LAP_BYTES,
        "run_last": run_bytes - 1,
        "word_last": 1 << word_bytes - 1,
    }


def scores_queued(outputs: int) -> bool:
    """Whether one whole result fits the link's queue."""
    return 4 * (outputs + 1) <= RESULT_QUEUE_BYTES


def describe(fixed: FixedModel, packing: Any) -> list[int]:
    """The description as an image's 16-bit words."""
    element_bytes, stage = packing.element_bits // 8, fixed.landmarks

    def each_mode(values: Iterable[int]) -> list[int]:
        return [*values, *[0] * MAX_ORDER][:MAX_ORDER]

    fields = {
        "sizes": each_mode(fixed.shape),
        "ranks": each_mode(stage.ranks if stage else ()),
        "landmarks": stage.count if stage else 0,
        "outputs": fixed.head.outputs,
        "forms": each_mode(map(list(Form).index, stage.forms if stage else ())),
        "port": list(Port).index(fixed.input.port),
        "scaling": list(Scaler).index(_scaler(fixed)),
        "basis_bits": stage.basis_bits if stage else 16,
        "per_mode": bool(stage and stage.per_mode),
        "array": _ONE_LANE,
        "scores_queued": scores_queued(fixed.head.outputs),
        "hop": fixed.stream.hop if fixed.stream else 0,
        "sample_words": packing.sample_words,
        "packet_words": packing.run_words if fixed.stream else packing.sample_words,
    }
    counts = (prod(fixed.shape), packing.run_elements, packing.word_elements)
    packed = Description.const(fields | counting_fields(*(count * element_bytes for count in counts)))
    words: list[int] = np.frombuffer(packed.as_bits().to_bytes(DESCRIPTION_BYTES, "little"), "<u2").tolist()
    return words


def _scaler(fixed: FixedModel) -> Scaler:
    if fixed.input.host_scaled:
        return Scaler.HOST
    if not fixed.features or not isinstance(first := fixed.features[0], Scale):
        return Scaler.NONE
    return Scaler.UNIFORM if len(first.table) == 1 else Scaler.ELEMENT
