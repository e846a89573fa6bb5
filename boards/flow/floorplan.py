"""Where a large array's multipliers and memories go on the ECP5-85F.

Left alone, nextpnr scatters a group's lanes across a nearly full device, and the nets that they share
then set the clock. The sites are those of nextpnr's chip database.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tensim.boards.table import Board
from tensim.hw.lib.families import ECP5
from tensim.hw.plan import Plan, ceil_div
from tensim.model.errors import CheckFailed

_MULTIPLIER_ROWS = (58, 34, 10)  # starting near the spare RAM
_SPARE_RAM_ROW = 82
_TO_RAM_ROW = 12
_SLICE_COLUMNS = (*range(4, 59, 9), *range(69, 115, 9))  # each holds four multipliers, or four block RAMs
_MULTIPLIER_SITES = [f"X{x + step}/Y{{}}/MULT18_{step}" for x in _SLICE_COLUMNS for step in (0, 1, 4, 5)]
_RAM_SITES = [f"X{x + 2 * step}/Y{{}}/EBR{step}" for x in _SLICE_COLUMNS for step in range(4)]
_ROW_LENGTH = len(_MULTIPLIER_SITES)


class Floorplan(NamedTuple):
    sites: dict[str, str]  # by the end of a cell's name
    spare_rams: list[str]  # for the memories of no lane, which nextpnr would drop into far-off gaps


def _chain(plan: Plan) -> Iterator[tuple[str, str | None]]:
    """Each multiplier's cell and its lane's memory, in the order of the shift chains."""
    for group in range(plan.groups):
        for name in ("low_product", "high_product") if plan.gram_modes else ("square",):
            yield f"energies_{group}.{name}.dsp", None
        for lane in range(plan.group_lanes):
            yield f"group_{group}.multiplier_{lane}.dsp", f"group_{group}.memory_{lane}.block_0_0"


def floorplan(plan: Plan, board: Board) -> Floorplan:
    """The array along the multiplier rows, evenly spread, back and forth; the other memories below it."""
    chain = list(_chain(plan))
    rows = ceil_div(len(chain), _ROW_LENGTH)
    if board.multipliers != _ROW_LENGTH * len(_MULTIPLIER_ROWS) or rows == 1:
        return Floorplan({}, [])
    one_block = ECP5.blocks(16, plan.lane_depth) == 1
    sites = {}
    for index, (multiplier, memory) in enumerate(chain):
        row, place = divmod(index * rows * _ROW_LENGTH // len(chain), _ROW_LENGTH)
        place, y = _ROW_LENGTH - 1 - place if row % 2 else place, _MULTIPLIER_ROWS[row]
        sites[multiplier] = _MULTIPLIER_SITES[place].format(y)
        if memory and one_block:
            sites[memory] = _RAM_SITES[place].format(y + _TO_RAM_ROW)
    return Floorplan(sites, [site.format(_SPARE_RAM_ROW) for site in _RAM_SITES] if one_block else [])


def pin(cells: dict[str, Any], planned: Floorplan) -> None:
    """Give a netlist's cells their sites. Sorting by name keeps each block's memories together."""
    for ending, site in planned.sites.items():
        matches = [cell for name, cell in cells.items() if f".{name}".endswith(f".{ending}")]
        if len(matches) != 1:
            raise CheckFailed(f"The floorplan places {ending}, and {len(matches)} cells have that name.")
        matches[0]["attributes"]["BEL"] = site
    others = [
        cell
        for _, cell in sorted(cells.items())
        if cell["type"] == "DP16KD" and "BEL" not in cell["attributes"]
    ]
    margin = max(len(planned.spare_rams) - len(others), 0) // 2
    for cell, site in zip(others, planned.spare_rams[margin:], strict=False):
        cell["attributes"]["BEL"] = site
