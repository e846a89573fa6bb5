"""Each board's standard bitstream. Builds are cached by content, so a repeat is quick and never stale."""

from pathlib import Path

from benchmarks.command import say, table
from tensim.boards.flow.build import build
from tensim.boards.geometries import standard_geometry
from tensim.boards.pins import choose_wiring
from tensim.boards.table import BOARDS

DESIGNS = [("icebreaker", "spi"), *((name, "uart") for name in BOARDS)]


def standard_builds(folder: Path) -> str:
    """A missed clock raises CheckFailed."""
    rows = []
    for name, link in DESIGNS:
        board, place = BOARDS[name], folder / f"{name}-{link}"
        made = build(board, place, wiring=choose_wiring(board, link), clock_mhz=board.clock_mhz, progress=say)
        geometry, used = standard_geometry(board), made.resources
        rows.append([
            f"`{name}`", link.upper(), f"{geometry.groups} x {geometry.lanes}",
            f"{made.clock_mhz:.4g}", f"{made.fmax_mhz:.1f}", f"{used['logic']:,} of {board.logic_cells:,}",
            f"{used['multipliers']} of {board.multipliers}", f"{used['block_rams']} of {board.block_rams}",
        ])  # fmt: skip
    header = ["Board", "Link", "Groups x lanes", "Clock, MHz", "Routed limit, MHz"]
    return table([*header, "Logic", "Multipliers", "Block RAMs"], rows)
