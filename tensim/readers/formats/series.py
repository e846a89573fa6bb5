"""The UEA archive's time-series formats, `.ts` and ARFF. A sample is channels x time.

SciPy's ARFF reader is not used: it drops a row's surplus values silently, and fails on accented labels.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from tensim.model.arrays import FloatArray
from tensim.model.errors import InputError
from tensim.readers.labels import label_samples
from tensim.readers.limits import check_values
from tensim.readers.messages import listing, place
from tensim.readers.options import ReadOptions
from tensim.readers.samples import Samples
from tensim.readers.tables import assign_columns, samples_of_rows
from tensim.readers.text import content_lines, parse_numbers, without_padding

Lines = Iterator[tuple[int, str]]
ATTRIBUTE = re.compile(r"""@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(\S.*)""", re.IGNORECASE)
NUMERIC_TYPES = ("numeric", "real", "integer")


def read_ts(path: Path, options: ReadOptions) -> Samples:
    lines = content_lines(path, options.encoding, "#")
    header = {words[0].lower(): words[1:] for words in map(str.split, _header(lines))}

    def flag(name: str) -> bool:
        return [word.lower() for word in header.get(name, [])[:1]] == ["true"]

    if flag("@timestamps"):
        raise InputError("it has time stamps, which are not supported. Save evenly spaced values.")
    if flag("@targetlabel"):
        raise InputError("it has regression targets, not class labels.")
    declared = header.get("@classlabel", [])[1:]
    series, labels = [], []
    for sample, (line, text) in enumerate(lines):
        channels = text.split(":")
        if flag("@classlabel"):
            label = channels.pop().strip()
            if not channels or (declared and label.casefold() not in [*map(str.casefold, declared), "?"]):
                raise InputError(
                    f"{place(line, sample)} does not end in one of the declared labels ({listing(declared)})."
                )
            labels.append(label)
        series.append(_channels(channels, line, sample, options))
    return _labelled(series, labels, options)


def read_arff(path: Path, options: ReadOptions) -> Samples:
    lines = content_lines(path, options.encoding, "%")
    names, kinds = _attributes(_header(lines))
    rows = ((line, _arff_cells(text)) for line, text in lines)
    if "relational" not in kinds:
        text = {index: kind for index, kind in enumerate(kinds) if kind not in NUMERIC_TYPES}
        return samples_of_rows(rows, assign_columns(names, len(names), text, options), options)
    if kinds[0] != "relational" or len(kinds) > 2 or kinds[1:] == ["relational"]:
        raise InputError("a relational ARFF file must have one relational attribute, then at most a label.")
    series, labels = [], []
    for sample, (line, cells) in enumerate(rows):
        if len(cells) != len(names):
            raise InputError(f"{place(line, sample)} has {len(cells)} attributes, not {len(names)}.")
        series.append(_channels(cells[0].split("\n"), line, sample, options))
        labels += cells[1:]
    return _labelled(series, labels, options)


def _header(lines: Lines) -> list[str]:
    header: list[str] = []
    for _, text in lines:
        if text.lower() == "@data":
            return header
        header.append(text)
    raise InputError("it has no @data line.")


def _attributes(header: list[str]) -> tuple[list[str], list[str]]:
    """The names and types of the outer attributes."""
    names, kinds, nested = [], [], False
    for text in header:
        if text.lower().startswith("@end"):
            nested = False
        elif (match := ATTRIBUTE.match(text)) and not nested:
            names.append(match[1].strip("'\""))
            kinds.append(match[2].split()[0].lower())
            nested = kinds[-1] == "relational"
    return names, kinds


def _arff_cells(text: str) -> list[str]:
    if text.startswith("{"):
        raise InputError("it is sparse ARFF, which is not supported. Save it as dense ARFF or libsvm.")
    quote = re.search("['\"]", text)
    # The relational attribute is one cell, often past the csv module's default limit.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    row = [text.replace("\\n", "\\\n")]
    return next(csv.reader(row, quotechar=quote[0] if quote else "'", escapechar="\\", skipinitialspace=True))


def _channels(channels: Sequence[str], line: int, sample: int, options: ReadOptions) -> FloatArray:
    rows = []
    for number, channel in enumerate(channels, 1):
        cells = channel.split(",")
        rows.append(
            parse_numbers(
                without_padding(cells) if options.resize or options.frames else cells,
                f"{place(line, sample)}, channel {number}",
            )
        )
    if len({len(row) for row in rows}) > 1:
        raise InputError(
            f"{place(line, sample)} has channels of different lengths ({listing(map(len, rows))}). "
            "A sample's channels must be equally long."
        )
    check_values((sample + 1, len(rows), len(rows[0])))
    return np.array(rows) if len(rows) > 1 else rows[0]


def _labelled(series: list[FloatArray], labels: list[str], options: ReadOptions) -> Samples:
    samples = Samples([sample.T for sample in series] if options.frames else series)  # cut along time
    if labels and options.labelled:
        label_samples(samples, labels)
    return samples
