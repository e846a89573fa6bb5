"""What `tensim train` prints."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tensim.cli import terminal
from tensim.cli.training_data import TrainingData
from tensim.evaluation import (
    Errors,
    Evaluation,
    RegressionEvaluation,
    evaluate,
    evaluate_regression,
    gap_notes,
)
from tensim.model.c_export import footprint
from tensim.model.progress import Progress
from tensim.model.trained import Model
from tensim.model.training import baseline_predictions
from tensim.readers import Dataset
from tensim.wording import counted, describe_errors, describe_fit, describe_model, describe_unknown

WIDEST_CONFUSION = 24  # classes
HELD_OUT = {"groups": " of whole groups", "recordings": " of whole recordings", "stretches": " of time"}

Row = tuple[str, str]


@dataclass(frozen=True)
class Tested:
    """On the data of `--test`. Without an assessment there is no baseline."""

    model: Evaluation | RegressionEvaluation
    baseline: float | Errors | None


def try_on(model: Model, training: TrainingData, test: Dataset, progress: Progress) -> Tested:
    progress("scoring the test data")
    ours = (evaluate_regression if model.fixed.head.regression else evaluate)(model, test)
    if "baseline" not in model.findings:
        return Tested(ours, None)
    theirs = baseline_predictions(model, training.dataset.X, training.y, test.X)
    if isinstance(ours, RegressionEvaluation):
        return Tested(ours, Errors(ours.fixed.truth, theirs.reshape(ours.fixed.truth.shape)))
    return Tested(ours, float((ours.known & (theirs == model.classes[ours.truth])).mean()))


def show_training(model: Model, path: Path, rate: float | None, tested: Tested | None, as_json: bool) -> None:
    found, values = model.findings, _to_json(model, path, tested)
    cost = (
        f"{counted(model.fixed.products, 'product')} a sample; as C, {values['flash_bytes'] / 1024:,.1f} KiB "
        f"of flash and {values['ram_bytes'] / 1024:,.1f} KiB of RAM"
    )
    rows = [
        ("Model", f"{found['method']}: {describe_model(model)}"),
        ("Cost", cost),
        *([("Fit", describe_fit(found["fit"]))] if "cost" in found.get("fit", {}) else []),
        *(_error_rows(values, found) if model.fixed.head.regression else _accuracy_rows(model, rate, tested)),
        ("Written to", str(path)),
    ]
    terminal.result(as_json, values, rows)
    if not as_json and "confusion" in found:
        _show_confusion(found["confusion"], model.classes.tolist())
    for line in values["notes"]:
        terminal.note(line)


def _to_json(model: Model, path: Path, tested: Tested | None) -> dict[str, Any]:
    found, stream, room = model.findings, model.fixed.stream, footprint(model.fixed, model.classes)
    choices = ("landmarks", "ranks", "scale", "similarity", "regularisation", "prototypes", "bands")
    values = {
        "model": str(path),
        "labels": model.classes.tolist(),
        **{key: found["choices"][key] for key in choices},
        **{key: found.get(key) for key in ("confusion", "baseline", "fit", "method", "task", "unknown")},
        "smooth": stream.smooth if stream else None,
        "products": model.fixed.products,
        "flash_bytes": room.flash_bytes,
        "ram_bytes": room.ram_bytes,
        "cv_accuracy": found.get("accuracy"),
        "cv_balanced_accuracy": found.get("balanced_accuracy"),
        "cv_errors": {key: found[key] for key in ("rmse", "mae", "r2")} if "rmse" in found else None,
        **dict.fromkeys(("test_accuracy", "test_accuracy_float", "test_accuracy_smoothed", "test_errors")),
        "notes": found["notes"],
    }
    if not tested:
        return values
    ours, theirs = tested.model, tested.baseline
    values["notes"] = found["notes"] + ours.notes + gap_notes(model, ours)
    if isinstance(theirs, Errors):
        values["baseline"] = found["baseline"] | {"test_errors": theirs.to_json()}
    elif theirs is not None:
        values["baseline"] = found["baseline"] | {"test_accuracy": theirs}
    if isinstance(ours, RegressionEvaluation):
        return values | {"test_errors": ours.fixed.to_json()}
    if found["unknown"]:
        values["unknown"] = found["unknown"] | {"test_rejected": ours.rejected, "test_caught": ours.caught}
    return values | {
        "test_accuracy": ours.accuracy,
        "test_accuracy_float": ours.float_accuracy,
        "test_accuracy_smoothed": ours.steady_accuracy if stream else None,
    }


def _accuracy_rows(model: Model, rate: float | None, tested: Tested | None) -> Iterator[Row]:
    found, stream = model.findings, model.fixed.stream
    ours = tested.model if tested and isinstance(tested.model, Evaluation) else None
    if baseline := found.get("baseline"):
        yield "Cross-validated", f"{_accuracies(found)}, {_folds(found)}"
        yield "Baseline", f"{_accuracies(baseline)}, {baseline['name']}"
    if ours:
        yield "Test accuracy", ours.summary
    if tested and isinstance(tested.baseline, float):
        yield "Baseline on test", f"{tested.baseline:.3f}"
    if stream and stream.smooth > 1:
        frames = (stream.smooth - 1) * stream.hop
        delay = counted(frames, "frame") + (f" ({frames / rate:.3g} s)" if rate else "")
        effect = f"; test accuracy {ours.steady_accuracy:.3f}" if ours else ""
        yield "Smoothing", f"{stream.smooth} equal windows in a row, a delay of {delay}{effect}"
    if unknown := found["unknown"]:
        yield "Unknown", describe_unknown(unknown["rejected"], unknown["caught"])
        if ours:
            yield "Unknown on test", describe_unknown(ours.rejected, ours.caught)


def _error_rows(values: dict[str, Any], found: dict[str, Any]) -> Iterator[Row]:
    baseline = values["baseline"] or {}
    measured = {
        "Cross-validated": (values["cv_errors"], f", {_folds(found)}" if baseline else ""),
        "Baseline": (baseline, f", {baseline.get('name')}"),
        "Test": (values["test_errors"], ""),
        "Baseline on test": (baseline.get("test_errors"), ""),
    }
    for index, name in enumerate(values["labels"]):
        yield "Target", name
        for title, (errors, detail) in measured.items():
            if errors:
                yield f"  {title}", describe_errors(errors, index) + detail


def _accuracies(found: dict[str, Any]) -> str:
    return f"{found['accuracy']:.3f} ({found['balanced_accuracy']:.3f} balanced)"


def _folds(found: dict[str, Any]) -> str:
    return f"in {found['folds']} folds{HELD_OUT.get(found['held_out'], '')}"


def _show_confusion(matrix: list[list[int]], classes: list[object]) -> None:
    if len(classes) > WIDEST_CONFUSION:
        terminal.note("the confusion matrix is too wide to show: --json has it.")
        return
    width = len(str(max(len(classes), *map(max, matrix))))
    print("\nCross-validated confusion: a row for each true class, a column for each answer")
    terminal.table(
        [
            ("", "", " ".join(f"{number:>{width}}" for number in range(1, len(classes) + 1))),
            *(
                (f"#{number}", label, " ".join(f"{count or '.':>{width}}" for count in row))
                for number, (label, row) in enumerate(zip(classes, matrix, strict=True), 1)
            ),
        ]
    )
