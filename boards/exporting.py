"""Exporting the core for a board."""

from pathlib import Path

from tensim.boards.table import Board, find_board
from tensim.hw import legacy
from tensim.hw.export import Bus, ExportedCore, export_verilog, with_version_1_port
from tensim.hw.lib.families import FAMILIES
from tensim.hw.program import Geometry
from tensim.model.exports import DEFAULT_NAME
from tensim.model.stages import FixedModel
from tensim.model.trained import Model


def core_for(
    fixed: FixedModel, board: Board, geometry: Geometry, bus: Bus = "axi", exact: bool = False
) -> ExportedCore:
    """On AXI, the paper's model keeps the sample port that version 1 gave it for this board.

    That can change the geometry's port, and so its images, which `exact` forbids.
    """
    core = ExportedCore(board.name, geometry, bus)
    if bus != "axi" or exact or not fixed.is_paper:
        return core
    supply = legacy.Supply(board.multipliers, board.block_rams, board.logic_cells)
    return with_version_1_port(core, fixed, supply if board.family == "ecp5" else None)


def export_core(model: Model, core: ExportedCore, directory: Path, name: str = DEFAULT_NAME) -> list[Path]:
    board = find_board(core.board)
    return export_verilog(model, core, FAMILIES[board.family], _cell_limits(board), directory, name)


def _cell_limits(board: Board) -> dict[str, int]:
    """By the names that Yosys gives the cells."""
    if board.family == "ice40":
        memories = {"SB_RAM40_4K": board.block_rams, "SB_SPRAM256KA": board.single_port_rams}
        return {"SB_MAC16": board.multipliers, **memories, "SB_LUT4": board.logic_cells}
    return {"MULT18X18D": board.multipliers, "DP16KD": board.block_rams, "LUT4": board.logic_cells}
