"""`tensim estimate`, `verify` and `bench`: whether the model fits, is computed exactly, and is fast."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from tensim.cli import terminal
from tensim.cli.device import verify_board
from tensim.cli.parameters import (
    BoardName,
    BuildFolder,
    Clock,
    DataPath,
    Json,
    ModelPath,
    Port,
    Reading,
    reads_data,
)
from tensim.cli.paths import check_output_file, load_with_data
from tensim.cli.target import find_target
from tensim.model.errors import CheckFailed, InputError
from tensim.wording import describe_model, resource_rows


def estimate(
    model_path: ModelPath, board: BoardName = None, clock: Clock = None, as_json: Json = False
) -> None:
    """Say whether a model fits a board, and how fast it runs."""
    from tensim.boards import planning
    from tensim.model.file import load

    model = load(model_path)
    chosen = find_target(model, board).board
    found = planning.estimate(model.fixed.formats, model.fixed.size, chosen, clock)
    plan, cycles, used = found.plan, found.cycles, vars(found.resources)
    core_us = cycles.total / found.clock_mhz
    values = {
        "board": chosen.name,
        "fits": found.fits,
        "problem": found.problem,
        "lanes": plan.lanes,
        "clock_mhz": found.clock_mhz,
        "cycles": cycles.total,
        "core_us": core_us,
        "stages": cycles.stages,
        "resources": used,
    }
    rows = [("Model", describe_model(model)), ("Fits", f"{'yes' if found.fits else 'no'}, on {chosen.name}")]
    if found.fits:
        rows += [
            ("Lanes", f"{plan.lanes}"),
            ("Forms", ", ".join(form.value for form in plan.formats.forms)),
            ("Cycles", f"{cycles.total:,}"),
            ("Core latency", f"{core_us:,.1f} us at a planned {found.clock_mhz:.4g} MHz"),
            ("Capacity", f"{plan.capacity.landmarks:,} landmarks, {plan.capacity.classes:,} classes"),
        ]
    *exact, (logic, figure) = resource_rows(used, chosen)
    terminal.result(as_json, values, [*rows, *exact, (logic, f"about {figure}")])
    found.require()


@reads_data
def verify(
    model_path: ModelPath,
    data: DataPath,
    reading: Reading,
    board: BoardName = None,
    build: BuildFolder = None,
    level: Annotated[
        Literal["rtl", "netlist"], Option(help="Simulate the RTL, or the synthesised iCE40 netlist.")
    ] = "rtl",
    blocks: Annotated[
        bool, Option("--blocks", help="Also check each block's RTL alone, on the first three samples.")
    ] = False,
    port: Port = None,
    limit: Annotated[int | None, Option(metavar="N", min=1, help="Use only the first N samples.")] = None,
    waveform: Annotated[Path | None, Option(metavar="FILE", help="Write the simulation's waveform.")] = None,
    as_json: Json = False,
) -> None:
    """Check that the hardware equals the integer reference."""
    if port and (waveform or build or blocks or level != "rtl"):
        raise InputError("--port checks a board, so leave out --level, --blocks, --waveform and --build.")
    if waveform:
        check_output_file(waveform, model_path, data)
    model, dataset = load_with_data(model_path, data, reading)
    elements = model.fixed.encode(dataset.X[:limit])[0]
    if port:
        return verify_board(model.fixed, elements, port, as_json)

    from tensim.sim import verify as simulation
    from tensim.sim.blocks import block_mismatches

    target = find_target(model, board, build)
    plan = target.plan_for(model)
    found = simulation.verify(
        model.fixed,
        elements,
        plan,
        level=level,
        family=target.board.family,
        waveform=waveform,
        progress=terminal.progress,
    )
    faults = block_mismatches(model.fixed, elements[:3], plan, progress=terminal.progress) if blocks else None
    rows = [
        (
            "Checked",
            f"the {'RTL' if level == 'rtl' else level} for {target.board.name}, in {found.simulator}",
        ),
        ("Samples", f"{found.samples:,}, and zero and full-scale ones"),
        ("Mismatches", f"{found.mismatches:,}"),
        ("Cycles", f"{found.cycles:,} a sample, simulated"),
        *([] if faults is None else [("Block mismatches", f"{len(faults):,}")]),
        *([("Waveform", str(waveform))] if waveform else []),
    ]
    terminal.result(as_json, vars(found) | {"block_mismatches": faults}, rows)
    if faults:
        raise CheckFailed("\n".join(["A block differs from the integer reference:", *faults]))
    found.require()


@reads_data
def bench(
    model_path: ModelPath,
    data: DataPath,
    reading: Reading,
    board: BoardName = None,
    build: BuildFolder = None,
    as_json: Json = False,
) -> None:
    """Compare the accelerator's latency with this CPU's."""
    model, dataset = load_with_data(model_path, data, reading)
    target = find_target(model, board, build)

    from tensim.timing import compare

    found = compare.bench(
        model, dataset.X[:], target.board, build_directory=build, progress=terminal.progress
    )
    terminal.result(as_json, found.to_json(), found.rows())
    for line in found.notes:
        terminal.note(line)
