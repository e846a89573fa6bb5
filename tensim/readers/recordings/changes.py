"""Where, along a file's frames, its other columns say that something new begins."""

import numpy as np

from tensim.model.arrays import AnyArray, IntArray
from tensim.readers.options import ReadOptions
from tensim.readers.samples import Samples
from tensim.readers.targets import are_targets

FEWEST_FRAMES = 4


def changes(samples: Samples, options: ReadOptions) -> list[int]:
    """The rows at which the class, the group or an identifier changes."""
    found = [] if samples.groups is None else [_changes(samples.groups)]
    if samples.y is not None and not are_targets(samples.y, options):
        found.append(_changes(samples.y))
    if options.frames or options.rows or samples.y is not None:
        # A trial's number marks recordings, but a packet's changes too often to.
        fewest = max(FEWEST_FRAMES, options.window or (options.length or 0) // 4)
        marks = map(_changes, samples.identifiers)
        found += [rows for rows in marks if len(samples.X) >= fewest * (len(rows) + 1)]
    return [int(row) for rows in found for row in rows]


def _changes(column: AnyArray) -> IntArray:
    return np.flatnonzero(column[1:] != column[:-1]) + 1
