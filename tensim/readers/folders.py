"""Which files a path stands for: itself, a folder of data files, or a folder a class."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tensim.model.errors import InputError
from tensim.readers.formats import (
    ARFF,
    JSON,
    NPY,
    PLAIN_SUFFIXES,
    RAW,
    SUPPORTED,
    TS,
    Format,
    format_by_suffix,
    format_of,
)
from tensim.readers.formats.numpy_files import is_labels_file, npy_variable
from tensim.readers.messages import listing, naming
from tensim.readers.options import ReadOptions

SYSTEM_FILES = ("__macosx", "__pycache__", "thumbs.db", "desktop.ini")
SPLIT_NAMES = {"train", "training", "test", "testing", "val", "valid", "validation"}


@dataclass(frozen=True)
class Source:
    path: Path
    files: list[Path]
    format: Format
    classes: list[str] = field(default_factory=list)  # each file's, where there is a folder a class
    notes: list[str] = field(default_factory=list)

    @cached_property
    def names(self) -> list[str]:
        """What a message calls each file."""
        return [file.name if file == self.path else str(file.relative_to(self.path)) for file in self.files]


def find_source(path: Path, options: ReadOptions) -> Source:
    with naming(path):
        if not path.exists():
            raise InputError("there is no such file or folder.")
        if path.is_dir():
            files, classes, notes = _list_folder(path, options)
        elif path.is_file():
            files, classes, notes = [path], [], []
        else:
            raise InputError("it is not a regular file or a folder. Save the data to a file first.")
    return Source(path, files, format_of(files[0], options), classes, notes)


def _list_folder(path: Path, options: ReadOptions) -> tuple[list[Path], list[str], list[str]]:
    entries = _entries(path)
    folders = [entry for entry in entries if entry.is_dir()]
    if not folders:
        files = _data_files(_without_labels_files(entries, options), options)
        return files, [], _left_out([entry for entry in entries if not is_labels_file(entry)], files)

    if {folder.name.casefold() for folder in folders} <= SPLIT_NAMES:
        raise InputError(f"its folders are splits, not classes. Name one of them, such as {folders[0]}.")
    inside = [entry for folder in folders for entry in _entries(folder)]
    if nested := [entry for entry in inside if entry.is_dir()]:
        raise InputError(
            f"{nested[0]} is a folder inside a class's folder. Name the folder that holds one folder a class."
        )
    files = _data_files(inside, options)
    outside = [entry for entry in entries if entry not in folders]
    empty = sorted(set(folders) - {file.parent for file in files})
    return files, [file.parent.name for file in files], _left_out(outside + empty + inside, files)


def _entries(folder: Path) -> list[Path]:
    """Visible entries with numbers in numerical order, so that every file system gives the same order."""

    def key(entry: Path) -> tuple[bool, list[str], str]:
        name = entry.name.casefold()
        parts = [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]
        return "test" in name, parts, entry.name  # a training file goes before its test file

    visible = (entry for entry in folder.iterdir() if not entry.name.startswith((".", "~$")))
    return sorted((entry for entry in visible if entry.name.casefold() not in SYSTEM_FILES), key=key)


def _without_labels_files(files: list[Path], options: ReadOptions) -> list[Path]:
    """Each .npy file of samples finds its own labels file."""

    def holds_samples(file: Path) -> bool:
        return not is_labels_file(file) or (
            format_by_suffix(file) is NPY and not npy_variable(file).is_vector
        )

    if options.labels:
        files = [file for file in files if file.resolve() != options.labels.resolve()]
    kept = [file for file in files if holds_samples(file)]
    return kept if any(format_by_suffix(file) is NPY for file in kept) else files


def _data_files(files: list[Path], options: ReadOptions) -> list[Path]:
    """The files of the one format that is present."""
    kinds = {kind for kind in map(format_by_suffix, files) if kind}
    if options.raw_type and kinds <= {RAW, JSON}:
        suffixes = Counter(file.suffix.lower() for file in files if format_by_suffix(file) is not JSON)
        if raw := [file for file in files if file.suffix.lower() in dict(suffixes.most_common(1))]:
            return raw
    plain = [
        file
        for file in files
        if file.suffix and file.suffix.lower() in PLAIN_SUFFIXES and file.stem.casefold() != "readme"
    ]
    if len(kinds) > 1 or len(plain) > sum(format_by_suffix(file) in kinds for file in files) > 0:
        kinds = kinds - {JSON, RAW} or (set() if plain else kinds)  # as often as not, notes about the data
    if kinds == {TS, ARFF}:  # the UEA archive ships each set in both
        kinds = {TS}
    if len(kinds) > 1:
        examples = [next(file for file in files if format_by_suffix(file) is kind) for kind in kinds]
        raise InputError(
            f"it mixes formats ({listing(sorted(examples))}). Name one file, or keep one format."
        )
    if kinds:
        return [file for file in files if format_by_suffix(file) in kinds]
    if not plain:
        raise InputError(f"it holds no data file ({SUPPORTED}).")
    return plain


def _left_out(entries: list[Path], used: list[Path]) -> list[str]:
    kept = set(used)
    rest = [entry.name for entry in entries if entry not in kept]
    return [f"left out {listing(rest)}"] if rest else []
