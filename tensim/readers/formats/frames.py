"""Formats that hold one recording: WAV, Edge Impulse's JSON, and raw binary."""

import json
import re
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from tensim.model.arrays import AnyArray
from tensim.model.errors import InputError
from tensim.readers.limits import check_values
from tensim.readers.options import NONE, Learned, ReadOptions
from tensim.readers.samples import Samples
from tensim.readers.tables import assign_columns
from tensim.readers.text import read_lines

RAW_TYPE = re.compile(r"(u?int(?:8|16|32|64)|float(?:16|32|64))(be|le)?")


def read_wav(path: Path, options: ReadOptions) -> Samples:
    from scipy.io import wavfile

    with warnings.catch_warnings(record=True) as caught:  # most are about recorders' own chunks
        warnings.simplefilter("always")
        rate, frames = wavfile.read(path)
    cut_short = any("EOF" in str(warning.message) for warning in caught)
    samples = _recording(frames[:, np.newaxis] if frames.ndim == 1 else frames, [], options)
    samples.rate, samples.learned = float(rate), Learned(depth=frames.dtype.name)
    samples.notes += [f"{path.name} ends before its header says, and may be truncated"] * cut_short
    return samples


def read_json(path: Path, options: ReadOptions) -> Samples:
    document = json.loads("".join(read_lines(path, options.encoding)))
    payload = document.get("payload", document) if isinstance(document, dict) else None
    if not isinstance(payload, dict) or not isinstance(values := payload.get("values"), list):
        raise InputError(
            "it is JSON, but not an Edge Impulse capture, which has a list of frames in payload.values. "
            "Save it in that form, or as CSV."
        )
    names = [str(sensor["name"]).strip() for sensor in payload.get("sensors", [])]
    rows = [frame if isinstance(frame, list) else [frame] for frame in values]
    width = len(names or (rows or [[]])[0])
    for index, row in enumerate(rows):
        if len(row) != width or not all(isinstance(value, int | float) for value in row):
            raise InputError(f"frame {index} is {json.dumps(row)[:60]}, not {width} number(s), one a sensor.")
    samples = _recording(np.array(rows, np.float64).reshape(len(rows), width), names, options)
    samples.rate = 1000 / interval if (interval := payload.get("interval_ms")) else None
    return samples


def read_raw(path: Path, options: ReadOptions) -> Samples:
    match = RAW_TYPE.fullmatch((options.raw_type or "").casefold())
    if not match or not options.channels:
        raise InputError(
            "raw binary does not say what it holds. Give its type and channel count, such as "
            "--raw-type int16 --channels 3. The types are int8 to int64, uint8 to uint64 and float16 to "
            "float64, little-endian unless they end in be."
        )
    dtype = np.dtype(match[1]).newbyteorder(">" if match[2] == "be" else "<")
    frames, rest = divmod(path.stat().st_size, dtype.itemsize * options.channels)
    if rest:
        raise InputError(
            f"it holds {frames:,} frames of {options.channels} x {dtype.name}, and {rest} byte(s) more. "
            "Correct --raw-type or --channels, or cut off the last frame."
        )
    check_values((frames, options.channels))
    return _recording(np.fromfile(path, dtype).reshape(frames, options.channels), [], options)


def _recording(frames: AnyArray, names: list[str], options: ReadOptions) -> Samples:
    """Channels are left out and put in order as a table's columns are."""
    columns = assign_columns(names, frames.shape[1], {}, replace(options, label=NONE, group=NONE))
    return Samples(
        frames if columns.elements == [*range(columns.width)] else frames[:, columns.elements],
        why_unlabelled="a recording has none. Give --label file or --label-pattern, or make a folder a class",
        learned=Learned(columns=[columns.keys[index] for index in columns.elements] if names else ()),
        notes=columns.notes,
    )
