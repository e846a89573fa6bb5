"""The stages that keep a tensor's shape: copying, scaling, centring and gain removal."""

from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from tensim.hw.lib.memories import ceil_div
from tensim.hw.program.draft import Draft, constant_steps, constant_words, in_lanes
from tensim.hw.program.geometry import SUM_BITS
from tensim.hw.program.job import RAISE, Addend, Narrowing, Sink, Source
from tensim.hw.program.tasks import Loop, Task, Vectors, merged
from tensim.hw.program.tensors import Spread, Tensor, chunks, dealt, spread
from tensim.model.arrays import IntArray
from tensim.model.stages import Centring, Gain, Scale

MOST_SQUARES = (1 << SUM_BITS - 1 - 30) - 1  # products of two words that a lane's sum can hold
_BIAS_STEPS = constant_steps(1 << 31)
_GAIN_SHIFT = 19


def copy(draft: Draft, stage: str, source: Tensor, target: Tensor | None, **fields: Any) -> None:
    """Each element as a row of its own. Without a target they are only looked at."""
    walk = spread(source.loops(target), draft.geometry).fields()
    place = {"target": target.base} if target else {"sink": Sink.NOTHING}
    draft.add(Task(stage, **{"vectors": draft.constant(1)} | draft.reading(source) | walk | place | fields))


def has_whole_slices(tensor: Tensor) -> bool:
    """Whether each slice of the first mode lies without a gap."""
    inner = merged(tensor.loops(without=0))
    return len(inner) <= 1 and all(loop.operand == 1 for loop in inner)


def scale(draft: Draft, stage: Scale, source: Tensor, target: Tensor, first: int = 0) -> None:
    """A row scales as many adjacent elements as there are lanes: each lane's gain meets only its own.

    Both tensors have whole slices. `first` is the place in the whole sample of this part's first element.
    """
    geometry, entries = draft.geometry, len(stage.table)
    slices, run = source.loops(target)[-1], prod(source.shape[1:])
    if len(source.shape) == 1 or (slices.operand == slices.target == run and entries == geometry.groups == 1):
        slices, run = Loop(1, 1, 1), slices.turns * run
    shared = slices.turns == 1 or run % entries == 0
    if slices.operand % 2 and slices.target % 2:
        across, groups = dealt(slices, geometry), geometry.groups
    else:
        across, groups = Spread((), slices, Loop(1, target=1)), 1
    blocks = 1 if shared else across.outer.turns

    def add(start: int, width: int, count: int) -> None:
        pieces = 1 if entries == 1 else count
        places = (blocks, groups, pieces, width)
        words = width + _BIAS_STEPS

        def contents() -> IntArray:
            block, group, piece, lane = np.indices(places)
            index = first + (block * groups + group) * run + start + piece * width + lane
            gain, shift, bias = np.moveaxis(stage.table[index % entries], -1, 0)
            rows = [
                gain[..., None] * np.eye(width, dtype=np.int64),
                constant_words(bias, _BIAS_STEPS, shift + RAISE),
            ]
            by_row = np.concatenate(rows, axis=-1).transpose(0, 2, 4, 1, 3)
            return in_lanes(by_row.reshape(-1, groups, width), geometry)

        key = id(stage), (first + start) % entries, run % entries, places
        along = Loop(count, width, width, vectors=int(pieces > 1))
        walk = across._replace(outer=across.outer._replace(vectors=pieces * (blocks > 1))).fields(along)
        draft.add(Task(
            "scaling", draft.vectors(key, blocks * pieces * words, contents), words,
            body=(Loop(width, 1),), constants=_BIAS_STEPS, **draft.reading(source, start), **walk,
            items=width, item=Loop(1, target=1), target=target.base + start,
            narrowing=Narrowing.OWN_SHIFT, flags=True,
        ))  # fmt: skip

    width = ceil_div(run, ceil_div(run, geometry.lanes))
    add(0, width, run // width)
    if run % width:
        add(run - run % width, run % width, 1)


def centre(draft: Draft, stage: Centring, source: Tensor, target: Tensor) -> None:
    """The negated sums wait in slots, and each element is then added to its own, times their count."""
    geometry, others = draft.geometry, source.loops(target, without=stage.kept)
    count = prod(loop.turns for loop in others)
    if stage.kept is None:
        summing, applying = Spread((), Loop(1), Loop(geometry.groups, target=1)), spread(others, geometry)
    else:
        kept = Loop(source.shape[stage.kept], source.strides[stage.kept], target.strides[stage.kept])
        summing = (
            dealt(kept, geometry) if kept.operand & kept.target & 1 else Spread((), kept, Loop(1, target=1))
        )
        summing = summing._replace(outer=summing.outer._replace(slot=1))
        applying = summing._replace(inner=tuple(others))
        draft.require("slots", summing.outer.turns)
    body, *rest = merged(source.loops(without=stage.kept)) or (Loop(1),)
    rows = summing.fields(*(loop._replace(adds=True) for loop in rest))
    draft.add(
        Task("centring", draft.constant(-1), body=(body,), **draft.reading(source), **rows, sink=Sink.KEEP)
    )
    draft.add(Task(
        "centring", draft.constant(count), **draft.reading(source), **applying.fields(), recalls=True,
        target=target.base, offset=RAISE + (count - 1).bit_length(), flags=True,
    ))  # fmt: skip


def sum_squares(draft: Draft, stage: str, source: Tensor) -> None:
    """Into every group's slot 0."""
    every = Loop(draft.geometry.groups)
    for index, (start, body) in enumerate(chunks(source.loops(), MOST_SQUARES, draft.geometry.loops)):
        draft.add(Task(
            stage, draft.constant(1), body=body, **draft.reading(source, start), squares=True, group=every,
            recalls=index > 0, sink=Sink.KEEP,
        ))  # fmt: skip


def remove_gain(draft: Draft, stage: Gain, source: Tensor, target: Tensor) -> None:
    """Far from its level a term is a reciprocal square root. It goes to the lanes, to multiply by."""
    sum_squares(draft, "gain", source)
    gain, scratch = draft.tensor((1,)), Vectors(1)
    recalled = Task("gain", draft.constant(stage.level), addend=Addend.NOTHING, recalls=True)
    draft.add(replace(recalled, sink=Sink.TERM, offset=0))
    draft.add(replace(recalled, target=gain.base, offset=RAISE + _GAIN_SHIFT))
    every = Loop(draft.geometry.groups)
    draft.add(Task("gain", scratch, source=Source.WORK, operand=gain.base, group=every, sink=Sink.LANES))
    copy(draft, "gain", source, target, vectors=scratch, offset=RAISE + stage.shift, flags=True)
    draft.release(gain)
