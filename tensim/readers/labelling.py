"""A data set's labels and groups: those in its files, or those that names, folders or a list give."""

from dataclasses import replace

import numpy as np

from tensim.model.arrays import AnyArray
from tensim.model.errors import InputError
from tensim.readers.assembly import Assembled
from tensim.readers.file_names import labels_in_names, merged_names
from tensim.readers.folders import Source
from tensim.readers.formats.numpy_files import read_labels_file
from tensim.readers.labels import as_labels, is_missing, lookalike_labels, settle_labels
from tensim.readers.options import FILE, FOLDER, NONE, ReadOptions


def label_data(data: Assembled, source: Source, options: ReadOptions) -> None:
    labels = data.y
    if labels is None and (labels := _outside_labels(data, source, options)) is None:
        if options.label and options.labelled and not options.for_model and source.format.rows:
            data.why_unlabelled = f"{source.format.name} files have no {options.label!r}. Try --label file"
    else:
        data.y, data.why_unlabelled = settle_labels(labels, options)
        if data.y is None and not is_missing(labels).all():
            data.notes.append(f"left out the labels, because {data.why_unlabelled.partition(' (')[0]}")
        elif data.y is not None and data.y.dtype.kind == "U":
            data.notes += lookalike_labels(data.y)
        if _may_hold_classes(data, source, options):
            data.notes.append("took each file as one sample. If each of its rows is one, give --rows samples")
    data.groups = _groups(data, source, options)


def _outside_labels(data: Assembled, source: Source, options: ReadOptions) -> AnyArray | None:
    if options.labels:
        labels = as_labels(read_labels_file(options.labels, options))
        if len(labels) not in (len(data.X), len(source.files)):
            raise InputError(
                f"there are {len(data.X)} samples but {len(labels)} labels. Give one label a sample, "
                "or one a file."
            )
        return labels if len(labels) == len(data.X) else labels[data.files]
    if options.labelled_by_name and not (options.for_model and source.classes and not options.learned.nested):
        found = labels_in_names(source.files, options)
        data.learned = replace(data.learned, nested=bool(source.classes))
        if not options.for_model:
            data.notes.append(
                f"took the labels from the files' names, such as {found[0]!r} from {source.files[0].name}"
            )
            data.notes += [] if options.label_pattern else merged_names(source.files, found)
        return as_labels(found)[data.files]
    if source.classes and (options.for_model or not options.labelled or source.format.rows == "frames"):
        return as_labels(source.classes)[data.files]
    return None


def _may_hold_classes(data: Assembled, source: Source, options: ReadOptions) -> bool:
    guessed = data.learned.framed and not (
        options.rows or source.format.rows or options.frames or options.for_model
    )
    return guessed and data.y is not None and len(np.unique(data.y)) == len(data.X) > 1


def _groups(data: Assembled, source: Source, options: ReadOptions) -> AnyArray | None:
    if data.groups is not None:
        return as_labels(data.groups)
    if options.group == FILE:
        return as_labels(source.names)[data.files]
    if options.group == FOLDER:
        return as_labels([file.parent.name for file in source.files])[data.files]
    if options.group not in (None, NONE) and not options.for_model:
        raise InputError(f"it has no {options.group!r} to take groups from. Try --group {FILE}.")
    return None
