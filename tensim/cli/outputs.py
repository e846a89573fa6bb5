"""`tensim export` and `report`: a model as source code, and as a page to read."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from tensim.cli import terminal
from tensim.cli.parameters import (
    BoardName,
    BuildFolder,
    DataPath,
    Json,
    ModelPath,
    OutputFolder,
    Reading,
    reads_data,
)
from tensim.cli.paths import check_output_file, check_output_folder, load_with_data
from tensim.cli.target import find_target


def export(
    model_path: ModelPath,
    language: Annotated[
        Literal["verilog", "c"], Option("--format", help="A core with AXI4-Stream ports, or C99.")
    ],
    output: OutputFolder,
    board: BoardName = None,
    as_json: Json = False,
) -> None:
    """Write the classifier as Verilog or C."""
    from tensim.model.file import load

    model = load(model_path)
    check_output_folder(output)
    if language == "c":
        from tensim.model.c_export import export_c

        paths = export_c(model, output)
    else:
        from tensim.hw.verilog_export import export_verilog

        plan = find_target(model, board).plan_for(model)
        terminal.progress(f"Generating the core: {plan.lanes} lanes")
        paths = export_verilog(model, plan, output)
    terminal.result(as_json, {"files": [str(path) for path in paths]}, [(path,) for path in paths])


@reads_data
def report(
    model_path: ModelPath,
    data: DataPath,
    output: Annotated[Path, Option("-o", "--output", metavar="FILE.html", help="The page to write.")],
    reading: Reading,
    board: BoardName = None,
    build: BuildFolder = None,
    as_json: Json = False,
) -> None:
    """Write one HTML page on accuracy, fit and latency."""
    check_output_file(output, model_path, data)
    model, dataset = load_with_data(model_path, data, reading)
    dataset.require_labels()
    target = find_target(model, board, build)

    from tensim.report import write_report

    write_report(
        output, model_path.name, model, dataset, target.board, target.build, progress=terminal.progress
    )
    terminal.result(as_json, {"report": str(output)}, [(output,)])
