"""`tensim train`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from tensim.boards.table import find_board
from tensim.cli import terminal
from tensim.cli.parameters import BOARD_HELP, DataPath, Json, Reading, reads_data
from tensim.cli.paths import check_output_file, with_notes
from tensim.cli.training_summary import show_training
from tensim.model.errors import InputError

if TYPE_CHECKING:
    from tensim.model.training.options import TrainingOptions
    from tensim.readers import Dataset


@reads_data
def train(
    data: DataPath,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The model file to write.")],
    reading: Reading,
    test: Annotated[
        Path | None,
        Option(metavar="DATA", help="Held-out samples to measure accuracy on. They steer nothing."),
    ] = None,
    test_labels: Annotated[Path | None, Option(metavar="FILE", help="As --labels, for --test.")] = None,
    ranks: Annotated[
        str | None, Option(metavar="8,8", help="Singular values to keep in each mode. By default selected.")
    ] = None,
    scale: Annotated[
        Literal["auto", "none", "standard", "maxabs", "min"], Option(help="How samples are scaled.")
    ] = "auto",
    similarity: Annotated[
        Literal["auto", "joint", "per-mode"], Option(help="One similarity a landmark, or one for each mode.")
    ] = "auto",
    landmarks: Annotated[int | None, Option(metavar="N", help="The most landmarks to keep.")] = None,
    landmark_choice: Annotated[
        Literal["greedy", "random"], Option(help="Random is the paper's draw.")
    ] = "greedy",
    regularisation: Annotated[
        float | None, Option(metavar="LAMBDA", help="Of the least-squares fit. By default selected.")
    ] = None,
    board: Annotated[
        str | None, Option(metavar="B", help=f"Find the best model that fits. {BOARD_HELP}")
    ] = None,
    latency_us: Annotated[
        float | None, Option(metavar="US", help="With --board, the longest core latency to allow.")
    ] = None,
    like: Annotated[
        Path | None, Option(metavar="DIR", help="Fit this build, so that `tensim load` needs no synthesis.")
    ] = None,
    skip_assessment: Annotated[
        bool, Option("--skip-assessment", help="Do not cross-validate the result: the same model, sooner.")
    ] = False,
    seed: Annotated[int, Option(metavar="N", help="The same data and seed give the same file.")] = 0,
    as_json: Json = False,
) -> None:
    """Train a model, choosing whatever is left open."""
    if board and like:
        raise InputError("--board plans a new build and --like suits an existing one. Give one of them.")
    if latency_us is not None and not board:
        raise InputError("--latency-us is a budget on a board. Give --board too.")
    if test_labels and not test:
        raise InputError("--test-labels labels the samples of --test. Give --test too.")
    chosen = find_board(board) if board else None
    check_output_file(output, data, test, test_labels, reading["labels"])

    from tensim.boards.flow.record import read_build
    from tensim.model.training.options import TrainingOptions

    plan = read_build(like).design if like else None
    options = TrainingOptions(
        ranks=_parse_ranks(ranks),
        scale=scale,
        similarity=similarity,
        regularisation=regularisation,
        landmarks=landmarks,
        landmark_choice=landmark_choice,
        assess=not skip_assessment,
        seed=seed,
    )
    dataset = _read_training_data(data, reading, options)
    held_out = _read_test_data(test, dataset, reading | {"labels": test_labels}) if test else None

    from tensim.boards.fitting import train_for_board, train_like
    from tensim.evaluation import evaluate
    from tensim.model import training
    from tensim.model.file import save

    X, y, groups, progress = dataset.X, dataset.require_labels(), dataset.groups, terminal.progress
    if chosen:
        model = train_for_board(X, y, chosen, options, groups, progress, latency_us=latency_us)
    elif plan:
        model = train_like(X, y, plan, options, groups, progress)
    else:
        model = training.train(X, y, options, groups, progress)
    model = replace(model, metadata=model.metadata | {"reader": dataset.memory})
    tested = evaluate(model, held_out) if held_out else None
    save(model, output)
    show_training(model, output, tested, as_json)


def _parse_ranks(ranks: str | None) -> tuple[int, ...] | None:
    try:
        return None if ranks is None else tuple(int(rank) for rank in ranks.replace("x", ",").split(","))
    except ValueError:
        raise InputError(f"--ranks is {ranks!r}. Give one whole number for each mode, such as 8,8.") from None


def _read_training_data(path: Path, reading: Reading, options: "TrainingOptions") -> "Dataset":
    from tensim.inspection import advice
    from tensim.model.checks import checked_labels, checked_samples
    from tensim.readers import naming, read_dataset

    dataset = with_notes(read_dataset(path, **reading))
    labels = dataset.require_labels()
    with naming(path):  # the trainer checks these too, but cannot name the file
        checked_labels(labels, len(checked_samples(dataset.X)))
        options.check(len(labels), dataset.shape)
    for line in advice(dataset):
        terminal.note(line)
    return dataset


def _read_test_data(path: Path, training: "Dataset", reading: Reading) -> "Dataset":
    """Read and checked before training, so that a fault in it costs no time."""
    import numpy as np

    from tensim.readers import read_for_model
    from tensim.readers.labels import class_indices

    dataset = with_notes(read_for_model(path, training.shape, training.memory, **reading))
    class_indices(dataset, np.unique(training.require_labels()))
    return dataset
