"""One self-contained HTML page on a model, its data and a board. docs/guides/report.md explains each part."""

from importlib.metadata import version
from pathlib import Path

from tensim import wording
from tensim.boards.flow.record import Build
from tensim.boards.table import Board
from tensim.model.checks import shape_text
from tensim.model.files import write_atomically
from tensim.model.progress import Progress, silent
from tensim.model.templates import templates_beside
from tensim.model.trained import Model
from tensim.readers import Dataset
from tensim.report import charts
from tensim.report.accuracy import measure_accuracy
from tensim.report.hardware import compare_boards, measure_hardware
from tensim.report.ranges import signal_ranges
from tensim.timing.compare import Benchmark, microseconds, verdict
from tensim.timing.cpu import BASELINES


def write_report(
    path: Path,
    model_name: str,
    model: Model,
    dataset: Dataset,
    board: Board,
    build: Build | None = None,
    benchmark: Benchmark | None = None,
    progress: Progress = silent,
) -> None:
    """Without a `build`, a cached one is used, or else the plan. Without a `benchmark`, one is run."""
    progress("Measuring accuracy and signal ranges")
    accuracy = measure_accuracy(model, dataset)
    hardware = measure_hardware(model, dataset.X[:], board, build, benchmark, progress)
    progress("Drawing the page")
    boards, found = compare_boards(model), model.metadata.get("training", {})
    templates = templates_beside(__file__, html=True)
    templates.filters.update(
        us=lambda value: microseconds(value).replace(" us", "\N{NO-BREAK SPACE}\N{MICRO SIGN}s"),
        percent="{:.1%}".format,
        count="{:,}".format,
        printable=lambda text: wording.printable(str(text)),
        counted=wording.counted,
    )
    page = templates.get_template("page.html.j2").render(
        version=version("tensim"),
        model_name=model_name,
        data_name=dataset.path.resolve().name,
        model=model,
        shape=shape_text(model.shape),
        description=wording.describe_model(model),
        found=found,
        describe_fit=wording.describe_fit,
        accuracy=accuracy,
        hardware=hardware,
        board=board,
        boards=boards,
        baselines=BASELINES,
        verdict=verdict,
        ranges=signal_ranges(model, dataset.X[:]),
        curve=charts.landmark_chart(found, boards) if "landmark_curve" in found else None,
        spectra=charts.spectrum_chart(found["spectra"], model.fixed.size.ranks)
        if "spectra" in found
        else None,
    )
    write_atomically(path, page)
