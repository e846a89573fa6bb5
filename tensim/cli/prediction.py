"""`tensim predict`."""

import csv
import json
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from tensim.cli import terminal
from tensim.cli.parameters import DataPath, Json, ModelPath, Port, Reading, reads_data
from tensim.cli.paths import load_with_data
from tensim.model.errors import InputError
from tensim.wording import counted, printable

if TYPE_CHECKING:
    from tensim.model.arrays import AnyArray, BoolArray
    from tensim.model.trained import Model

Backend = Literal["float", "fixed", "c", "rtl"]


@reads_data
def predict(
    model_path: ModelPath,
    data: DataPath,
    reading: Reading,
    backend: Annotated[
        Backend | None, Option(help="By default fixed, the integers that the hardware gives.")
    ] = None,
    port: Port = None,
    files: Annotated[bool, Option("--files", help="Add a last column with each sample's file.")] = False,
    as_json: Json = False,
) -> None:
    """Classify samples, and write labels and scores as CSV."""
    from tensim.readers.labels import class_indices

    if port and backend:
        raise InputError("--port classifies on a board and --backend on this computer. Give one of them.")
    model, dataset = load_with_data(model_path, data, reading)
    scores, indices, saturated = _classify(model, dataset.X[:], backend or "fixed", port)
    classes, labels = model.classes.tolist(), model.classes[indices].tolist()
    names = [str(file) for file in dataset.files] if files else []

    accuracy = None
    with suppress(InputError):  # labels are not needed here, and may be placeholders
        accuracy = float((class_indices(dataset, classes) == indices).mean())
    if as_json:
        values = {
            "classes": classes,
            "labels": labels,
            "saturated": saturated.tolist(),
            "scores": scores.tolist(),
        }
        step = 1.0 if backend == "float" else model.fixed.head.score_step
        print(
            json.dumps(
                values | {"score_step": step, "accuracy": accuracy} | ({"files": names} if files else {})
            )
        )
    else:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(
            map(
                _cell,
                ["index", "label", "saturated", *(f"score_{name}" for name in classes), *["file"] * files],
            )
        )
        for index, label in enumerate(labels):
            last = map(_cell, names[index : index + 1])
            writer.writerow([index, _cell(label), int(saturated[index]), *scores[index].tolist(), *last])
    if saturated.any():
        terminal.note(
            f"{counted(int(saturated.sum()), 'sample')} went past the calibrated range and saturated."
        )
    if accuracy is not None:
        terminal.progress(f"Accuracy against the data's own labels: {accuracy:.3f}")


def _classify(
    model: "Model", X: "AnyArray", backend: Backend, port: str | None
) -> tuple["AnyArray", "AnyArray", "BoolArray"]:
    """Scores, class indices and saturation flags."""
    import numpy as np

    from tensim.model.algebra.tensor import batches

    if backend == "float":
        scores = model.predictor.scores(X)
        return scores, scores.argmax(axis=1), np.zeros(len(X), bool)
    if backend == "fixed" and not port:
        outcome = model.run(X)
        return outcome.scores, outcome.labels, outcome.saturated

    fixed = model.fixed
    elements, clipped = np.empty(X.shape, np.int64), np.empty(len(X), bool)
    for rows in batches(len(X), fixed.formats.elements):
        elements[rows], clipped[rows] = fixed.encode(X[rows])
    if port:
        from tensim.boards.host.driver import Connection

        with Connection(port) as board:
            outcome = board.classify(fixed, elements, terminal.progress)
    elif backend == "c":
        from tensim.model.c_export import run_c

        outcome = run_c(model, elements)
    else:
        from tensim.sim.verify import run_rtl

        outcome = run_rtl(fixed, elements, progress=terminal.progress)
    return outcome.scores, outcome.labels, outcome.saturated | clipped


def _cell(value: object) -> str:
    """Text that no spreadsheet runs as a formula and no terminal obeys."""
    from tensim.readers.text import is_number

    text = printable(str(value)) if sys.stdout.isatty() else str(value)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and len(text) > 1 and not is_number(text)
    return f"'{text}" if is_formula else text
