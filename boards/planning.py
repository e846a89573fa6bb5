"""Choosing the array for a model and a board, without synthesis."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import product
from math import inf, prod
from typing import Any

from tensim.boards.flow.pll import pll_for
from tensim.boards.table import BOARDS, Board
from tensim.hw.plan import MAX_LANE_WORDS, MAX_ORDER, MAX_PORT_BITS, Plan, ceil_div
from tensim.hw.resources import Resources, multipliers, resources, store_blocks
from tensim.hw.schedule import Cycles, cycles
from tensim.model.errors import CheckFailed
from tensim.model.fixed.formats import Form, Formats, Size, row_layout

MAX_GROUP_LANES = 32
MAX_TILE_SIDE = 16
# The shares of a device that still place and route at the planned clock.
LOGIC_SHARE = {"ice40": 0.94, "ecp5": 0.6}
# A plan that fills the whole device must be this much faster than one that takes nothing: it builds
# more slowly and reaches a lower clock.
LOGIC_PRICE = {"ice40": 0.05, "ecp5": 0.5}
HEADROOM_BLOCKS = 8  # block RAMs that may be spent on room for a larger model
_SHORTLIST = 10
_NAMES = {
    "multipliers": "multipliers",
    "block_rams": "block RAMs",
    "single_port_rams": "single-port RAMs",
    "logic": "logic cells",
}


@dataclass(frozen=True)
class Estimate:
    """If the model does not fit, `plan` is the one that comes nearest and `problem` says what would."""

    plan: Plan
    clock_mhz: float
    cycles: Cycles
    resources: Resources
    problem: str | None

    @property
    def fits(self) -> bool:
        return self.problem is None

    def require(self) -> Plan:
        if self.problem:
            raise CheckFailed(self.problem)
        return self.plan


@cache
def _limits(board: Board) -> dict[str, int]:
    logic = int(board.logic_cells * LOGIC_SHARE[board.family])
    return vars(Resources(board.multipliers, board.block_rams, board.single_port_rams, logic))


def _excess(plan: Plan, board: Board) -> dict[str, tuple[int, int]]:
    """What the plan needs and what there is, for each thing that runs out."""
    used = vars(resources(plan, board.family))
    pairs = {_NAMES[name]: (used[name], limit) for name, limit in _limits(board).items()}
    pairs["words a lane"] = plan.lane_depth, MAX_LANE_WORDS
    return {name: pair for name, pair in pairs.items() if pair[0] > pair[1]}


def _arrays(formats: Formats, size: Size, board: Board) -> Iterator[Plan]:
    """Every shape of array that the multipliers allow, with the least of everything else."""
    compact, lane_limit = board.family == "ice40", board.single_port_rams or board.multipliers
    projected = all(form is Form.PROJECTION for form in formats.forms)
    for single_port in (False, True) if board.single_port_rams and projected else (False,):
        for group_lanes in range(min(MAX_GROUP_LANES, lane_limit), 0, -1):
            for groups in range(1, 1 + (1 if compact else lane_limit // group_lanes)):
                plan = Plan(
                    formats, size, groups, group_lanes, compact=compact, single_port_sample=single_port
                )
                if multipliers(plan) > board.multipliers:
                    break
                yield plan


def _longest_tile_side(plan: Plan) -> int:
    return min(MAX_TILE_SIDE, max((plan.formats.shape[mode] for mode in plan.gram_modes), default=1))


def _neighbours(plan: Plan) -> Iterator[Plan]:
    """The same array with one of its ways in or out changed."""

    def sides(most: int) -> list[int]:
        most = min(most, _longest_tile_side(plan))
        sizes = (plan.formats.shape[mode] for mode in plan.gram_modes)
        even_cuts = {ceil_div(size, ceil_div(size, most)) for size in sizes}
        return sorted({most} | even_cuts | {1 << power for power in range(most.bit_length())})

    if not plan.compact:
        for units, buffers in product((1, 2) if plan.groups % 2 == 0 else (1,), (1, 2)):
            yield replace(plan, term_units=units, buffers=buffers)
    if not (plan.formats.scaler_entries or plan.single_port_sample or plan.compact):
        widest = MAX_PORT_BITS // plan.formats.port.bits
        yield from (replace(plan, word_elements=1 << power) for power in range(widest.bit_length()))
    yield from (replace(plan, tile_columns=side) for side in sides(plan.group_lanes))
    yield from (replace(plan, tile_rows=side) for side in sides(plan.groups))


def _with_largest_tile(plan: Plan, board: Board) -> Plan:
    """Each side of a tile needs a bank of the sample for every element, so RAM may be what limits it."""
    if not plan.gram_modes or plan.compact:
        return plan
    longest = _longest_tile_side(plan)
    spare = board.block_rams - resources(plan, board.family).block_rams
    blocks = {
        1 << power: store_blocks(plan, 1 << power, board.family)
        for power in range(MAX_TILE_SIDE.bit_length())
    }
    tiles = [
        (min(rows, plan.groups, longest), min(columns, plan.group_lanes, longest))
        for rows, columns in product(blocks, blocks)
        if blocks[rows] + blocks[columns] - 2 * blocks[1] <= spare
    ]
    rows, columns = max(tiles, key=prod)
    return replace(plan, tile_rows=rows, tile_columns=columns)


def _rough_cycles(plan: Plan) -> float:
    """Enough to shortlist arrays: the passes and the Gram matrices."""
    formats, total = plan.formats, 0.0
    for mode, passes in enumerate(plan.passes(plan.capacity)):
        rows, length = row_layout(formats.shape, mode, formats.forms[mode])
        total += passes * max(
            rows * max(length, plan.row_clocks) + plan.row_clocks, plan.lanes / (2 - plan.groups % 2)
        )
        if mode in plan.gram_modes:
            size = formats.shape[mode]
            total += formats.elements * size * 0.7 / min(plan.tile_rows, size) / min(plan.tile_columns, size)
    return total


def _feasible(formats: Formats, size: Size, board: Board) -> Iterator[Plan]:
    return (plan for plan in _arrays(formats, size, board) if not _excess(plan, board))


def fits(formats: Formats, size: Size, board: Board) -> bool:
    return len(formats.shape) <= MAX_ORDER and any(_feasible(formats, size, board))


def _fastest(formats: Formats, size: Size, board: Board) -> Plan | None:
    def price(plan: Plan) -> float:
        return 1 + LOGIC_PRICE[board.family] * resources(plan, board.family).logic / board.logic_cells

    @cache
    def cost(plan: Plan) -> float:
        return inf if _excess(plan, board) else cycles(plan, size).total * price(plan)

    def improved(plan: Plan) -> Plan:
        while cost(best := min((plan, *_neighbours(plan)), key=cost)) < cost(plan):
            plan = best
        return plan

    tiled = {plan: _with_largest_tile(plan, board) for plan in _feasible(formats, size, board)}
    arrays = sorted(tiled, key=lambda plan: _rough_cycles(tiled[plan]) * price(plan))
    # The rough count ignores the collector and the input, so some arrays further down are tried too.
    chosen = arrays[:_SHORTLIST] + arrays[_SHORTLIST : _SHORTLIST * 9 : _SHORTLIST * 2]
    return min((improved(min(plan, tiled[plan], key=cost)) for plan in chosen), key=cost, default=None)


def _largest(low: int, high: int, allowed: Callable[[int], bool]) -> int:
    """The largest allowed count up to `high`, or `low` if none above it is."""
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if allowed(middle) else (low, middle - 1)
    return low


def _with_headroom(plan: Plan, board: Board) -> Plan:
    """Room for up to twice the landmarks and then twice the classes, as far as a few more RAM blocks go."""
    budget = max(resources(plan, board.family).block_rams + HEADROOM_BLOCKS, board.block_rams // 2)

    def grown(plan: Plan, name: str) -> Plan:
        def holding(count: int) -> Plan:
            change: dict[str, Any] = {name: count}
            return replace(plan, capacity=replace(plan.capacity, **change))

        def allowed(count: int) -> bool:
            larger = holding(count)
            if not plan.compact and larger.class_passes(larger.capacity) > plan.class_passes(plan.capacity):
                return False  # a second pass of classes brings stall logic that slows the clock
            return not _excess(larger, board) and resources(larger, board.family).block_rams <= budget

        count = getattr(plan.capacity, name)
        return holding(_largest(count, 2 * count, allowed))

    return grown(grown(plan, "landmarks"), "classes")


def _problem(nearest: Plan, board: Board) -> str:
    formats, size = nearest.formats, nearest.capacity
    needs = " and ".join(
        f"{used:,} {name} where there is room for {held:,}"
        for name, (used, held) in _excess(nearest, board).items()
    )
    remedies = []
    if most := _largest(
        0, size.landmarks, lambda count: fits(formats, replace(size, landmarks=count), board)
    ):
        remedies.append(f"Up to {most} landmarks would fit.")
    if others := [name for name, other in BOARDS.items() if fits(formats, size, other)]:
        remedies.append(f"It fits {', '.join(others)}.")
    remedies.append(f"`tensim train --board {board.name}` looks for the best model that fits.")
    return f"The model does not fit {board.name}: it needs {needs}. {' '.join(remedies)}"


@lru_cache(maxsize=256)
def estimate(formats: Formats, size: Size, board: Board, clock_mhz: float | None = None) -> Estimate:
    """The plan that `build` uses. It does not depend on the clock."""
    if len(formats.shape) > MAX_ORDER:
        raise CheckFailed(
            f"The gateware takes samples of order 1 to {MAX_ORDER}, not {len(formats.shape)}. "
            "Merge some modes with --shape and train again."
        )
    clock, problem = pll_for(board, clock_mhz).mhz, None
    if fastest := _fastest(formats, size, board):
        plan = _with_headroom(fastest, board)
    else:
        plan = min(
            _arrays(formats, size, board),
            key=lambda plan: sum(used / max(held, 1) for used, held in _excess(plan, board).values()),
        )
        problem = _problem(plan, board)
    return Estimate(plan, clock, cycles(plan, size), resources(plan, board.family), problem)
