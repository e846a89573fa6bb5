"""Labels from the names of files."""

import re
from collections.abc import Sequence
from pathlib import Path

from tensim.model.errors import InputError
from tensim.readers.options import ReadOptions

FIRST_WORD = r"^[^._ -]+"
# Ways to name a class with several words.
BEFORE_DOT = r"^[^.]+"  # tap_left.3, as Edge Impulse names captures
BEFORE_TAKE = r"^(.+?)[ _-]+\(?\d+\)?$"  # tap_left_3
WHOLE_NAME = ".+"


def labels_in_names(files: Sequence[Path], options: ReadOptions) -> list[str]:
    """New files need not be named for their class, and then have an empty label."""
    pattern = options.label_pattern or FIRST_WORD
    labels = [_label(file, pattern) for file in files]
    if "" in labels and not options.for_model:
        name = files[labels.index("")].stem
        raise InputError(
            f"--label-pattern {pattern!r} finds nothing in the name {name!r}. Correct the pattern, or move "
            "that file away."
            if options.label_pattern
            else f"the name {name!r} does not start with a label. Rename it, or give --label-pattern."
        )
    return labels


def merged_names(files: Sequence[Path], labels: Sequence[str]) -> list[str]:
    """A note where the first word may be only part of a class's name."""
    patterns = [BEFORE_DOT if all("." in file.stem for file in files) else BEFORE_TAKE]
    for pattern in patterns + [WHOLE_NAME] * (len(set(labels)) == 1):
        longer, seen = [_label(file, pattern) for file in files], dict[str, str]()
        for label, name in zip(labels, longer, strict=True):
            if "" not in longer and seen.setdefault(label, name) != name:
                return [
                    f"{seen[label]!r} and {name!r} are both the class {label!r}. If they are two, "
                    f"give --label-pattern '{pattern}'"
                ]
    return []


def has_a_file_a_class(files: Sequence[Path], options: ReadOptions) -> bool:
    pattern = options.label_pattern or FIRST_WORD
    return options.labelled_by_name and len({_label(file, pattern) for file in files}) == len(files)


def _label(file: Path, pattern: str) -> str:
    """The suffix is searched only by a pattern that spells it out."""
    match = re.search(pattern, file.name if file.suffix and f"\\{file.suffix}" in pattern else file.stem)
    return (match[min(1, match.re.groups)] or "") if match else ""
