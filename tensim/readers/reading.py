"""Reading a path into a data set, for training or for a model."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tensim.model.arrays import AnyArray
from tensim.model.checks import check_shape
from tensim.model.errors import InputError
from tensim.readers.columns import FILE_GROUPS
from tensim.readers.dataset import Dataset, Samples
from tensim.readers.folders import Source, find_source
from tensim.readers.formats import IMAGE
from tensim.readers.labels import as_labels, label_samples, lookalike_labels
from tensim.readers.limits import check_values
from tensim.readers.memory import recall, remember
from tensim.readers.messages import naming
from tensim.readers.numpy_files import read_labels_file
from tensim.readers.one_file import read_file
from tensim.readers.options import ReadOptions, Shape
from tensim.readers.shaping import join, model_mismatch
from tensim.readers.text import whole_as_integers


def read_dataset(
    path: str | os.PathLike[str], shape: str | Sequence[int] | None = None, **options: Any
) -> Dataset:
    """Read a file or folder of samples. `shape` folds flat rows; docs/guides/data.md has the options."""
    chosen = ReadOptions.of(shape=shape, **options)
    return _read(Path(path), find_source(Path(path), chosen.encoding), chosen)


def read_for_model(path: Path, shape: Shape, memory: Mapping[str, Any], /, **options: Any) -> Dataset:
    """Read new samples for a model of `shape` as its training data was read (`Dataset.memory`)."""
    source = find_source(path, ReadOptions.of(**options).encoding)
    dataset = _read(path, source, recall(memory, source.format.name, shape, options))
    if dataset.shape != shape:
        with naming(path):
            raise model_mismatch(dataset.shape, shape)
    return dataset


def _read(path: Path, source: Source, options: ReadOptions) -> Dataset:
    if shape := options.resize or options.shape:
        with naming(path):
            check_shape(shape)
    parts = _read_files(path, source, options)
    files = [file for file, part in zip(source.files, parts, strict=True) for _ in range(len(part.X))]
    with naming(path):
        samples = _join_parts(parts, source, path)
        if options.labels is not None:
            samples.y = None
            label_samples(samples, read_labels_file(options.labels, options))
        if options.group == FILE_GROUPS and samples.groups is None:
            samples.groups = as_labels(file.name for file in files)
        elif options.group and samples.groups is None and not options.for_model:
            raise InputError(f"it has no {options.group!r} to take groups from. Try --group {FILE_GROUPS}.")
    X = np.ascontiguousarray(samples.X)
    notes = samples.notes + ([] if samples.y is None else lookalike_labels(samples.y))
    return Dataset(
        X=whole_as_integers(X) if source.format.is_text else X,
        y=samples.y,
        groups=samples.groups,
        path=path,
        files=files,
        notes=list(dict.fromkeys(notes)),
        why_unlabelled=samples.why_unlabelled,
        memory=remember(options, replace(parts[0].learned, format=source.format.name)),
    )


def _read_files(path: Path, source: Source, options: ReadOptions) -> list[Samples]:
    parts: list[Samples] = []
    values = 0
    for file in source.files:
        part = read_file(file, source.format, options, one_sample=bool(source.classes))
        with naming(file):
            check_shape(np.shape(part.X)[1:])
        values += np.size(part.X)
        with naming(path):
            check_values([values])
        if not parts and not options.for_model:
            options = replace(options, learned=part.learned)  # later files are matched with the first
        parts.append(part)
    return parts


def _join_parts(parts: list[Samples], source: Source, path: Path) -> Samples:
    blocks = [np.asarray(part.X) for part in parts]
    names = [str(file.relative_to(path)) for file in source.files]
    if source.format is IMAGE:
        for block, name in zip(blocks, names, strict=True):
            if block.dtype != blocks[0].dtype:
                raise InputError(f"{name} has {block.dtype} pixels, but {names[0]} has {blocks[0].dtype}.")
    samples = Samples(
        join(blocks, names), notes=source.notes + [note for part in parts for note in part.notes]
    )
    if source.classes:
        label_samples(samples, source.classes)
        return samples
    samples.y = _join_labels([part.y for part in parts])
    samples.groups = _join_labels([part.groups for part in parts])
    some_labelled = any(part.y is not None for part in parts)
    for part, name in zip(parts, names, strict=True):
        if part.y is None:
            samples.why_unlabelled = f"in {name}, " * some_labelled + part.why_unlabelled
            break
    return samples


def _join_labels(parts: list[AnyArray | None]) -> AnyArray | None:
    present = [part for part in parts if part is not None]
    return as_labels(label for part in present for label in part) if len(present) == len(parts) else None
