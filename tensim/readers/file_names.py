"""Labels from the names of files."""

import re
from collections.abc import Sequence
from pathlib import Path

from tensim.model.errors import InputError
from tensim.readers.options import ReadOptions

BEFORE_DOT = r"^[^.]+"  # wave.3, as Edge Impulse names captures
LEADING_NUMBER = r"^(\d+)_.*\D.*_\d+$"  # 7_speaker_3
BEFORE_TAKE = r"^(.+?)[ _-]+\(?\d+\)?$"  # wave_3


def name_pattern(files: Sequence[Path], options: ReadOptions) -> str:
    """The user's pattern, or else the naming scheme that all the files follow."""
    if known := options.label_pattern or options.learned.name_pattern:
        return known
    if not any("." in file.stem for file in files):
        for pattern in (LEADING_NUMBER, BEFORE_TAKE):
            labels = {_label(file, pattern) for file in files}
            if "" not in labels and len(labels) > 1:
                return pattern
    return BEFORE_DOT


def labels_in_names(files: Sequence[Path], pattern: str, options: ReadOptions) -> list[str]:
    """New files need not be named for their class, and then have an empty label."""
    labels = [_label(file, pattern) for file in files]
    if "" in labels and not options.for_model:
        raise InputError(
            f"--label-pattern {pattern!r} finds nothing in the name {files[labels.index('')].stem!r}. "
            "Correct the pattern, or move that file away."
        )
    return labels


def has_a_file_a_class(files: Sequence[Path], options: ReadOptions) -> bool:
    pattern = name_pattern(files, options)
    return options.labelled_by_name and len({_label(file, pattern) for file in files}) == len(files)


def _label(file: Path, pattern: str) -> str:
    """The suffix is searched only by a pattern that spells it out."""
    match = re.search(pattern, file.name if file.suffix and f"\\{file.suffix}" in pattern else file.stem)
    return (match[min(1, match.re.groups)] or "") if match else ""
