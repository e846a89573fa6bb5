"""The fastest NumPy found: float32, no allocation, and for each mode the quickest of several recipes."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from tensim.model.arrays import AnyArray
from tensim.model.fixed.formats import Form
from tensim.timing.baseline import TIMING_SECONDS, Baseline, Forms, Single, Task, best_seconds

Steps = list[Callable[[], object]]  # calls on arrays that were allocated beforehand

_TRIAL_SECONDS = 0.02
_LARGEST_TABLE = 1 << 21  # entries


def numpy_baseline(task: Task, forms: Forms) -> Baseline:
    predictor = task.predictor
    scaled = _aligned(predictor.scaling.apply(task.samples[0]))
    ranks, count = task.landmarks.ranks, len(task.landmarks)
    # Rows: each term's root, each root's reciprocal, and ones. One product then sums root + 1/root - 2.
    parts = _aligned(np.ones((2 * sum(ranks) + 1, count)))
    ratios = np.split(parts[: sum(ranks)], np.cumsum(ranks)[:-1])
    halves = _aligned(np.ones(task.size.features + 1))  # the last stays 1, for the bias
    scores = _aligned(predictor.head.bias)

    steps = _scaling_steps(task, scaled)
    for mode, form in enumerate(forms):
        vectors = task.ratio_bases(mode).reshape(-1, scaled.shape[mode])
        choose = _projection_steps if form is Form.PROJECTION else _gram_steps
        steps += choose(scaled, mode, vectors, ratios[mode].reshape(-1))
    steps += _readout_steps(task, parts, halves, scores)

    def classify(sample: AnyArray) -> object:
        scaled[...] = sample
        for step in steps:
            step()
        return scores.argmax()

    similarities, all_scores = [], []
    for sample in task.samples:
        classify(sample)
        similarities.append(2 * halves[:-1] - 1)
        all_scores.append(scores.copy())
    measure = partial(best_seconds, classify, list(task.samples), TIMING_SECONDS)
    return Baseline(np.array(similarities, np.float64), np.array(all_scores, np.float64), measure)


def _aligned(values: AnyArray) -> Single:
    """A float32 copy on a cache line: NumPy's own alignment makes most vector loads straddle two."""
    room = np.empty(values.size + 16, np.float32)
    start = -room.ctypes.data % 64 // 4
    copy = room[start : start + values.size].reshape(values.shape)
    copy[...] = values
    return copy


def _quickest(recipes: Iterator[Steps]) -> Steps:
    def seconds(steps: Steps) -> float:
        return best_seconds(lambda _: [step() for step in steps], [np.empty(0)], _TRIAL_SECONDS)

    return min(recipes, key=seconds)


def _scaling_steps(task: Task, scaled: Single) -> Steps:
    scaling = task.predictor.scaling
    steps: Steps = []
    if scaling.offset.any():
        steps.append(partial(np.subtract, scaled, _aligned(scaling.offset), scaled))
    if np.any(scaling.divisor != 1):
        steps.append(partial(np.multiply, scaled, _aligned(1 / scaling.divisor), scaled))
    return steps


def _unfoldings(scaled: Single, mode: int) -> Iterator[tuple[Single, Steps]]:
    """Ways to an (I, P / I) unfolding: a view where there is one, then copies in either memory order."""
    size = scaled.shape[mode]
    if mode == 0:
        yield scaled.reshape(size, -1), []
    elif mode == scaled.ndim - 1:
        yield scaled.reshape(-1, size).T, []
    for place in (0, -1):
        view = np.moveaxis(scaled, mode, place)
        copy = _aligned(view)
        unfolding = copy.reshape(size, -1) if place == 0 else copy.reshape(-1, size).T
        yield unfolding, [partial(copy.__setitem__, ..., view)]


def _column_dots(left: Single, right: Single, out: Single) -> Iterator[Steps]:
    """Ways to sum `left * right` down the columns. `left` may be overwritten."""
    yield [partial(np.einsum, "iv,iv->v", left, right, out=out)]
    yield [partial(np.multiply, left, right, left), partial(_aligned(np.ones(len(left))).dot, left, out)]


def _projection_steps(scaled: Single, mode: int, vectors: AnyArray, out: Single) -> Steps:
    columns = _aligned(vectors.T)
    projected = _aligned(np.zeros((scaled.size // len(columns), len(out))))
    return _quickest(
        [*copying, partial(unfolding.T.dot, columns, projected), *summing]
        for unfolding, copying in _unfoldings(scaled, mode)
        for summing in _column_dots(projected, projected, out)
    )


def _gram_steps(scaled: Single, mode: int, vectors: AnyArray, out: Single) -> Steps:
    gram = _aligned(np.zeros((scaled.shape[mode],) * 2))
    return _quickest(_gram_matrices(scaled, mode, gram)) + _quickest(_quadratic_forms(gram, vectors, out))


def _gram_matrices(scaled: Single, mode: int, gram: Single) -> Iterator[Steps]:
    """An array times itself goes to BLAS's `syrk`; times a copy it goes to `gemm`, which is often quicker."""
    for left, first in _unfoldings(scaled, mode):
        yield [*first, partial(left.dot, left.T, gram)]
        twin = _aligned(left) if left.flags.c_contiguous else _aligned(left.T).T
        yield [*first, partial(twin.__setitem__, ..., left), partial(left.dot, twin.T, gram)]


def _quadratic_forms(gram: Single, vectors: AnyArray, out: Single) -> Iterator[Steps]:
    """Ways to `u^T G u` for every vector: through `G u`, or from a table of the products `u_i u_j`."""
    columns, rows = _aligned(vectors.T), _aligned(vectors)
    by_column, by_row = _aligned(columns), _aligned(rows)
    for summing in _column_dots(by_column, columns, out):
        yield [partial(gram.dot, columns, by_column), *summing]
    yield [partial(rows.dot, gram, by_row), partial(np.vecdot, by_row, rows, out)]
    i, j = np.triu_indices(len(gram))
    if len(i) * len(vectors) <= _LARGEST_TABLE:
        table = _aligned((vectors[:, i] * vectors[:, j] * np.where(i == j, 1, 2)).T)
        triangle = _aligned(np.zeros(len(i)))
        gather = partial(gram.reshape(-1).take, i * len(gram) + j, None, triangle, "clip")
        yield [gather, partial(triangle.dot, table, out)]


def _readout_steps(task: Task, parts: Single, halves: Single, scores: Single) -> Steps:
    ranks = task.landmarks.ranks
    roots, reciprocals = np.split(parts[:-1], 2)
    floors = _aligned(np.vstack([task.ratio_floors(mode) for mode in range(len(ranks))]))
    members = np.repeat(np.eye(len(ranks)), ranks, axis=1) if task.predictor.per_mode else np.ones(sum(ranks))
    sums = _aligned(np.concatenate([members, members, -2 * members.sum(axis=-1, keepdims=True)], axis=-1))
    deltas, ones = halves[:-1], _aligned(np.ones(len(halves) - 1))
    return [
        partial(np.maximum, roots, floors, out=roots),
        partial(np.sqrt, roots, roots),
        partial(np.divide, _aligned(np.ones_like(roots)), roots, reciprocals),
        partial(sums.dot, parts, deltas.reshape(*sums.shape[:-1], -1)),
        partial(np.absolute, deltas, deltas),  # rounding can leave a sum just under zero
        partial(np.sqrt, deltas, deltas),
        partial(np.add, deltas, ones, deltas),
        partial(np.divide, ones, deltas, deltas),
        partial(_aligned(np.column_stack(task.readout())).dot, halves, scores),
    ]
