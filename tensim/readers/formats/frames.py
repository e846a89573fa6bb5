"""Formats that hold one recording: WAV, Edge Impulse's JSON, and raw binary."""

import json
import re
import warnings
from pathlib import Path

import numpy as np

from tensim.model.errors import InputError
from tensim.readers.limits import check_values
from tensim.readers.options import Learned, ReadOptions
from tensim.readers.samples import Samples
from tensim.readers.text import read_lines

RAW_TYPE = re.compile(r"(u?int(?:8|16|32|64)|float(?:16|32|64))(be|le)?")
UNLABELLED = "a recording has none. Give --label file or --label-pattern, or make a folder a class"


def read_wav(path: Path, options: ReadOptions) -> Samples:
    from scipy.io import wavfile

    with warnings.catch_warnings(record=True) as caught:  # most are about recorders' own chunks
        warnings.simplefilter("always")
        rate, frames = wavfile.read(path)
    cut_short = any("EOF" in str(warning.message) for warning in caught)
    return Samples(
        frames[:, np.newaxis] if frames.ndim == 1 else frames,
        why_unlabelled=UNLABELLED,
        learned=Learned(depth=frames.dtype.name),
        notes=[f"{path.name} ends before its header says, and may be truncated"] * cut_short,
        rate=float(rate),
    )


def read_json(path: Path, options: ReadOptions) -> Samples:
    document = json.loads("".join(read_lines(path, options.encoding)))
    payload = document.get("payload", document) if isinstance(document, dict) else None
    if not isinstance(payload, dict) or not isinstance(values := payload.get("values"), list):
        raise InputError(
            "it is JSON, but not an Edge Impulse capture, which has a list of frames in payload.values. "
            "Save it in that form, or as CSV."
        )
    names = [str(sensor["name"]).casefold() for sensor in payload.get("sensors", [])]
    rows = [frame if isinstance(frame, list) else [frame] for frame in values]
    width = len(names or (rows or [[]])[0])
    for index, row in enumerate(rows):
        if len(row) != width or not all(isinstance(value, int | float) for value in row):
            raise InputError(f"frame {index} is {json.dumps(row)[:60]}, not {width} number(s), one a sensor.")
    frames = np.array(rows, np.float64).reshape(len(rows), width)
    wanted = list(options.learned.columns)
    if wanted and set(wanted) <= set(names) and len(set(names)) == len(names):
        frames, names = frames[:, [names.index(name) for name in wanted]], wanted
    interval = payload.get("interval_ms")
    return Samples(
        frames,
        why_unlabelled=UNLABELLED,
        learned=Learned(columns=names),
        rate=1000 / interval if interval else None,
    )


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
    return Samples(np.fromfile(path, dtype).reshape(frames, options.channels), why_unlabelled=UNLABELLED)
