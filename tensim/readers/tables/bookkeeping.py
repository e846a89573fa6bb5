"""Columns of numbers that are clocks, counters or identifiers, which a model would learn by heart.

They are judged on all of a data set's files together, since one recording of a real signal may be a ramp.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import prod

import numpy as np

from tensim.model.arrays import AnyArray
from tensim.model.errors import InputError
from tensim.readers.options import ReadOptions
from tensim.readers.recordings.clock import unit_in
from tensim.readers.samples import Clock, Samples
from tensim.readers.tables.names import EDGE, edges, names_a_clock, names_an_identifier, words_of
from tensim.readers.targets import has_fractions

CLOCK, COUNTER, IDENTIFIER = "is a clock", "counts the rows", "is an identifier"
SIGNAL_NAMES = ("sample", "index", "frame")  # of sound, or a finger
FEWEST_EVEN_ROWS = 5  # in fewer, a signal may rise in equal steps by chance
FEWEST_RISING_ROWS = 12


def leave_out_bookkeeping(parts: Sequence[Samples], options: ReadOptions) -> None:
    if not parts[0].places or len({len(part.places) for part in parts}) > 1:
        return
    tables = [np.asarray(part.X) for part in parts]
    names = [parts[0].headings[place] if parts[0].headings else "" for place in parts[0].places]
    kept = {name.strip().casefold() for name in options.keep}
    found = {
        index: kind
        for index, kind in _find(tables, names, parts[0], options).items()
        if not kept & {names[index].casefold(), str(parts[0].places[index] + 1)}
    }

    def title(index: int) -> str:
        return f"column {repr(names[index]) if names[index] else parts[0].places[index] + 1}"

    matched = options.for_model and names[0] and [*parts[0].learned.columns] == [*options.learned.columns]
    if matched or (_fits(tables, 0, options) and (options.for_model or not options.expects_recordings)):
        if counters := [index for index in found if found[index] != IDENTIFIER]:
            _warn_of_kept(parts[0], counters[0], f"{title(counters[0])} {found[counters[0]]}", options)
        return
    if (
        options.for_model
        and options.learned.left_out
        and _fits(tables, len(options.learned.left_out), options)
    ):
        found = {
            index: found.get(index, "the training data did not use") for index in options.learned.left_out
        }
    if not found or len(found) == len(names):
        return

    parts[0].notes += [
        f"left out {title(index)}, which {found[index]} (see --keep)" for index in sorted(found)
    ]
    clock = next((index for index, kind in found.items() if kind == CLOCK), None)
    for part, table in zip(parts, tables, strict=True):
        if clock is not None and part.clock is None:
            part.clock = Clock(table[:, clock].copy(), unit_in(words_of(names[clock])))
        part.identifiers += [table[:, index].copy() for index, kind in found.items() if kind == IDENTIFIER]
        part.X = np.delete(table, list(found), axis=1)
        part.places = [place for index, place in enumerate(part.places) if index not in found]
        columns = [name for index, name in enumerate(part.learned.columns) if index not in found]
        part.learned = replace(part.learned, columns=columns, left_out=sorted(found))


def _warn_of_kept(table: Samples, index: int, finding: str, options: ReadOptions) -> None:
    """The shape has a place for this column: an old model was trained on it, or it has displaced another."""
    if (
        options.for_model
        and options.task != "regress"
        and not table.headings
        and table.y is not None
        and has_fractions(table.y)
    ):
        raise InputError(
            f"{finding}, and the column where the training data had its labels holds measurements. "
            f"Give --ignore {table.places[index] + 1} --label none, or --keep {table.places[index] + 1}."
        )
    why = "the model" if options.for_model else "--shape"
    table.notes.append(f"{finding}, but is kept, because {why} has a place for it")


def _fits(tables: Sequence[AnyArray], without: int, options: ReadOptions) -> bool:
    """Whether the table, less so many columns, is as wide as a sample or a frame is known to be."""
    rows, width = len(tables[0]), tables[0].shape[1] - without
    shape = options.stored_shape or (options.resize if options.for_model else None)
    if shape is None:
        return False
    if not options.stored_shape and len(shape) == 1:
        return without == len(options.learned.left_out)  # rows of any length will do
    return prod(shape) in (width, rows * width) or (len(shape) > 1 and prod(shape[1:]) == width)


def _find(
    tables: Sequence[AnyArray], names: Sequence[str], first: Samples, options: ReadOptions
) -> dict[int, str]:
    width = len(names)
    places = edges(width)
    columns = {index: [table[:, index] for table in tables] for index in places}
    named = {index: kind for index in places if (kind := _by_name(names[index], columns[index]))}
    found: dict[int, str] = {}
    for index in places:
        leads = all(earlier in named or earlier in found for earlier in range(index))
        if index not in named and (kind := _by_values(columns[index], leads or index == width - 1)):
            found[index] = kind
    if len(found) > max(2, width // 4) or len(found | named) == width:
        found = {}  # it is the signal that rises
    found |= named

    labelled = first.y is not None or not options.labelled
    for index in range(min(EDGE, width - 1)):
        if index not in found:
            if not (labelled and _holds_still(columns[index]) and _stands_apart(index, found, tables)):
                break
            found[index] = IDENTIFIER
    names_its_file = len(tables) > 1 and not any(np.ptp(values) for values in columns[width - 1])
    if (
        labelled
        and names_its_file
        and _holds_still(columns[width - 1])
        and _stands_apart(width - 1, found, tables)
    ):
        found.setdefault(width - 1, IDENTIFIER)
    return found


def _by_name(name: str, column: Sequence[AnyArray]) -> str | None:
    """A name alone is not enough: `rise time` is a measurement, and so is `t` beside `rh`."""
    steps = np.concatenate([np.diff(values) for values in column])
    if names_a_clock(name):
        plain = words_of(name)[0] in ("timestamp", "timestamps") or name.casefold() == "time"
        advances = steps.size and (steps < 0).mean() <= 0.1 and (steps > 0).any()
        if plain or (advances and (len(name) > 1 or (steps > 0).mean() >= 0.9)):
            return CLOCK
    if not names_an_identifier(name) or not _is_whole(column):
        return None
    may_be_signal = name.casefold() in SIGNAL_NAMES and np.count_nonzero(steps < 0) > 0.1 * len(steps)
    return None if may_be_signal else IDENTIFIER


def _by_values(column: Sequence[AnyArray], at_edge: bool) -> str | None:
    steps = np.concatenate([np.diff(values) for values in column])
    if len(steps) < FEWEST_EVEN_ROWS - 1:
        return None
    step, whole, values = np.median(steps), _is_whole(column), np.concatenate(column)
    if step > 0 and np.isclose(steps, step, rtol=1e-3, atol=0).mean() >= 0.9 - 0.1 * at_edge:
        return COUNTER if step == 1 else CLOCK
    if len(steps) < FEWEST_RISING_ROWS - 1:
        return None
    if values.min() > 1e9 and (steps >= 0).mean() >= 0.98 and steps.any():
        return CLOCK  # dates since 1970
    if at_edge and step > 0 and (steps >= 0).mean() >= 0.98 and (abs(steps - step) <= step / 2).mean() >= 0.9:
        return CLOCK
    if (
        at_edge
        and whole
        and ((steps > 0).all() or np.ptp(values) + 1 == len(np.unique(values)) == len(values))
    ):
        return IDENTIFIER
    return None


def _is_whole(column: Sequence[AnyArray]) -> bool:
    return not any((values % 1).any() for values in column)


def _holds_still(column: Sequence[AnyArray]) -> bool:
    """Whole numbers that stay the same for several rows on end, as a subject's number does."""
    values = np.concatenate(column)
    return _is_whole(column) and len(values) >= 4 * (int(np.count_nonzero(np.diff(values))) + 1)


def _stands_apart(index: int, found: dict[int, str], tables: Sequence[AnyArray]) -> bool:
    """Whether a column comes before the clock, or changes and is the only one of whole numbers."""
    if any(index < later < EDGE and kind == CLOCK for later, kind in found.items()):
        return True
    fractional = np.any([(table % 1).any(axis=0) for table in tables], axis=0)
    changes = np.ptp(np.concatenate([table[:, index] for table in tables])) > 0
    return bool(changes and np.delete(fractional, [index, *found]).all())
