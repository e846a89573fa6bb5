"""Recordings cut into windows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tensim.model.arrays import AnyArray, IntArray
from tensim.model.checks import check_shape, shape_text
from tensim.model.errors import InputError
from tensim.model.windows import Windows
from tensim.readers.labels import is_missing
from tensim.readers.options import ReadOptions
from tensim.readers.recordings.recording import Recording
from tensim.wording import counted


@dataclass(frozen=True)
class Cut:
    """The arrays have one entry a window."""

    windows: Windows
    labels: AnyArray | None
    groups: AnyArray | None
    files: IntArray
    positions: IntArray
    notes: list[str]


def cut_windows(by_file: Sequence[Sequence[Recording]], names: Sequence[str], options: ReadOptions) -> Cut:
    """A window has the label of its last frame."""
    assert options.window
    window, notes = options.window, []
    found = [(file, recording) for file, some in enumerate(by_file) for recording in some]
    _check_shapes(found, names, window, options)
    if not options.for_model and (labelled := [item for item in found if not _is_unlabelled(item[1])]):
        if skipped := len(found) - len(labelled):
            notes.append(f"left out {counted(skipped, 'recording')} of frames that have no label")
        found = labelled
    if short := [(file, recording) for file, recording in found if len(recording.frames) < window]:
        file, recording = short[0]
        notes.append(
            f"left out {counted(len(short), 'recording')} shorter than a window, such as "
            + f"{names[file]} {recording.name}".strip()
        )
    files, recordings = zip(*(item for item in found if len(item[1].frames) >= window), strict=True)

    windows = Windows.cut([recording.frames for recording in recordings], window, options.hop or window)
    last = slice(window - 1, None, windows.hop)
    firsts = np.array([recording.first for recording in recordings])
    labels = _picked([recording.labels for recording in recordings], last)
    groups = _picked([recording.groups for recording in recordings], last)
    if options.scored and labels is not None and 0 < (missing := is_missing(labels)).sum() < len(labels):
        notes.append(f"left out {counted(int(missing.sum()), 'window')} with no label")
        windows, labels, groups = (
            windows.only(~missing),
            labels[~missing],
            None if groups is None else groups[~missing],
        )
    owners = windows.recording
    return Cut(windows, labels, groups, np.array(files)[owners], firsts[owners] + windows.start, notes)


def _is_unlabelled(recording: Recording) -> bool:
    return recording.labels is not None and bool(is_missing(recording.labels[[0, -1]]).all())


def _picked(columns: Sequence[AnyArray | None], rows: slice) -> AnyArray | None:
    present = [column[rows] for column in columns if column is not None]
    return np.concatenate(present) if len(present) == len(columns) else None


def _check_shapes(
    found: Sequence[tuple[int, Recording]], names: Sequence[str], window: int, options: ReadOptions
) -> None:
    channels = found[0][1].frames.shape[1]
    for file, recording in found:
        if recording.frames.shape[1] != channels:
            raise InputError(
                f"{names[file]} has {counted(recording.frames.shape[1], 'channel')}, but "
                f"{names[found[0][0]]} has {channels}. Every recording needs the same channels."
            )
    longest = max(len(recording.frames) for _, recording in found)
    if longest < window:
        cause = next((recording.name for _, recording in found if recording.name), None)
        remedy = "Record for longer" if options.for_model else f"Give --window {longest} or less"
        if channels >= window:
            remedy += ". If time runs along the rows, give --rows samples for one channel a row"
            remedy += ", or --sample-axis -1 for an array of channels x frames"
        raise InputError(
            f"a window is {counted(window, 'frame')}, but the longest recording has {longest:,}"
            + (f"; the first is {cause}" if cause else "")
            + f". {remedy}."
        )
    check_shape((window, channels))
    if {options.shape, options.resize} - {None, (window, channels)}:
        raise InputError(
            f"a window is {shape_text((window, channels))}, and is not folded or resampled. "
            "Give --window without --shape and --resize."
        )
