"""From a sample to the tensor that the similarities see. No stage overwrites what a stream must keep."""

from collections.abc import Callable
from functools import partial
from math import prod, sqrt

import numpy as np
from numpy.lib.stride_tricks import as_strided

from tensim.model.arrays import AnyArray
from tensim.model.stages import FloatBands, FloatCentring, FloatCompression, FloatGain, Scaling
from tensim.timing.task import Task, band_matrices
from tensim.timing.tuned_numpy.steps import Single, Steps, aligned, zeros


def feature_steps(task: Task) -> tuple[Callable[[AnyArray], None], Single, Steps]:
    """The call that takes a sample in, the tensor, and the steps between them."""
    x = zeros(task.held, *task.predictor.shape[1:])
    fresh, sliding = _sliding(x, task.advance)

    def slide_in(sample: AnyArray) -> None:
        sliding[0]()
        fresh[...] = sample

    steps = _scaling(task.predictor.scaling, fresh, fresh)[1]
    for stage in task.predictor.features:
        match stage:
            case Scaling():
                x, more = _scaling(stage, x, zeros(*x.shape))
            case FloatBands():
                x, more = _bands(stage, x, task)
            case FloatCentring():
                x, more = _centring(stage, x)
            case FloatGain():
                x, more = _gain(stage, x)
            case FloatCompression():
                x, more = _compression(stage, x)
        steps += more
    return slide_in if sliding else partial(fresh.__setitem__, ...), x, steps


def _sliding(x: Single, fresh: int) -> tuple[Single, Steps]:
    """The place for `fresh` more rows, and any step that makes room for them."""
    flat, moved = x.reshape(-1), fresh * x[0].size
    return x[-fresh:], [partial(flat[:-moved].__setitem__, ..., flat[moved:])] if fresh < len(x) else []


def _scaling(scaling: Scaling, x: Single, out: Single) -> tuple[Single, Steps]:
    steps: Steps = []
    for operation, values in ((np.add, -scaling.offset), (np.multiply, 1 / scaling.divisor)):
        if np.any(values != operation.identity):
            steps.append(partial(operation, x, aligned(np.broadcast_to(values, x.shape)), out))
            x = out
    return x, steps


def _bands(stage: FloatBands, x: Single, task: Task) -> tuple[Single, Steps]:
    basis, members = band_matrices(stage)
    (length, rows), (frame, channel), steps = basis.shape, x.strides, task.fresh_steps(stage)
    view = as_strided(
        x[-task.fresh_frames(stage) :],
        (steps, x.shape[1], stage.frames, length),
        (stage.step * frame, channel, stage.stride * frame, frame),
    )
    segments, squares = aligned(view), zeros(view.size // length, rows)
    out = zeros(*stage.output_shape(x.shape))
    fresh, sliding = _sliding(out, steps)
    energies, summing = fresh.reshape(-1, len(stage.basis)), aligned(np.tile(members, (stage.frames, 1)))
    return out, [
        partial(segments.__setitem__, ..., view),
        partial(segments.reshape(-1, length).dot, aligned(basis), squares),
        partial(np.multiply, squares, squares, squares),
        *sliding,
        partial(squares.reshape(len(energies), -1).dot, summing, energies),
        partial(np.log1p, energies, energies),
    ]


def _centring(stage: FloatCentring, x: Single) -> tuple[Single, Steps]:
    outer, size = (1, 1) if stage.kept is None else (prod(x.shape[: stage.kept]), x.shape[stage.kept])
    blocks, out = x.reshape(outer, size, -1), zeros(*x.shape)
    inner, means = blocks.shape[2], blocks[0]
    steps: Steps = []
    if outer > 1:
        means = zeros(size, inner)
        steps.append(partial(aligned(np.full(outer, 1 / outer)).dot, x.reshape(outer, -1), means.reshape(-1)))
    if inner > 1:
        partly, means = means, zeros(size, 1)
        steps.append(partial(partly.dot, aligned(np.full(inner, 1 / inner)), means.reshape(-1)))
    return out, [*steps, partial(np.subtract, blocks, means, out.reshape(blocks.shape))]


def _gain(stage: FloatGain, x: Single) -> tuple[Single, Steps]:
    flat, out = x.reshape(-1), zeros(*x.shape)
    return out, [lambda: np.multiply(x, 1 / max(sqrt(float(flat.dot(flat)) / len(flat)), stage.floor), out)]


def _compression(stage: FloatCompression, x: Single) -> tuple[Single, Steps]:
    steps: Steps = []
    for mode, basis in enumerate(stage.bases):
        if basis is None:
            continue
        count, size = basis.shape
        out, outer = zeros(*x.shape[:mode], count, *x.shape[mode + 1 :]), prod(x.shape[:mode])
        before, after = x.reshape(outer, size, -1), out.reshape(outer, count, -1)
        if outer == 1:
            steps.append(partial(aligned(basis).dot, before[0], after[0]))
        elif before.shape[2] == 1:
            steps.append(partial(before[..., 0].dot, aligned(basis.T), after[..., 0]))
        else:
            steps.append(partial(np.matmul, aligned(basis), before, after))
        x = out
    return x, steps
