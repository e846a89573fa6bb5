"""The sample port of a version 1 Verilog export, which followed from the array planned for it.

Designs are wired to that port, so the paper's models keep it. On the iCE40, and wherever the core scales, a
word was one element. What follows is the search for the ECP5's array, as far as it decides the port.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product
from math import inf, prod
from typing import NamedTuple

from tensim.hw.legacy.plan import Plan
from tensim.hw.legacy.schedule import cycles
from tensim.hw.lib.families import ECP5
from tensim.hw.lib.memories import ceil_div
from tensim.model.fixed.energies import ENERGY_EXTRA_BITS, NORMAL_BITS
from tensim.model.fixed.formats import Formats, Size, row_layout
from tensim.model.fixed.logarithm import DISTANCE_BITS

_MAX_GROUP_LANES, _MAX_TILE_SIDE, _MAX_PORT_BITS, _MAX_LANE_WORDS = 32, 16, 64, 1 << 15
_LOGIC_SHARE, _LOGIC_PRICE = 0.6, 0.5
_SHORTLIST = 10


class Supply(NamedTuple):
    multipliers: int
    block_rams: int
    logic: int


def exported_plan(formats: Formats, size: Size, supply: Supply) -> Plan | None:
    """None if the model did not fit."""

    @cache
    def price(plan: Plan) -> float:
        fits = _blocks(plan) <= supply.block_rams and plan.lane_words(size) <= _MAX_LANE_WORDS
        logic = _logic(plan)
        return (
            1 + _LOGIC_PRICE * logic / supply.logic
            if fits and logic <= int(supply.logic * _LOGIC_SHARE)
            else inf
        )

    @cache
    def cost(plan: Plan) -> float:
        return inf if price(plan) == inf else cycles(plan, size) * price(plan)

    def improved(plan: Plan) -> Plan:
        while cost(best := min((plan, *_neighbours(plan)), key=cost)) < cost(plan):
            plan = best
        return plan

    feasible = (plan for plan in _arrays(formats, size, supply.multipliers) if price(plan) < inf)
    tiled = {plan: _with_largest_tile(plan, supply.block_rams - _blocks(plan)) for plan in feasible}
    arrays = sorted(tiled, key=lambda plan: _rough_cycles(tiled[plan]) * price(plan))
    chosen = arrays[:_SHORTLIST] + arrays[_SHORTLIST : _SHORTLIST * 9 : _SHORTLIST * 2]
    return min((improved(min(plan, tiled[plan], key=cost)) for plan in chosen), key=cost, default=None)


def _arrays(formats: Formats, size: Size, multipliers: int) -> Iterator[Plan]:
    squarers = 2 if Plan(formats, size, 1, 1).gram_modes else 1
    for lanes in range(_MAX_GROUP_LANES, 0, -1):
        for groups in range(1, 1 + multipliers // (lanes + squarers)):
            yield Plan(formats, size, groups, lanes)


def _longest_tile_side(plan: Plan) -> int:
    return min(_MAX_TILE_SIDE, max((plan.formats.shape[mode] for mode in plan.gram_modes), default=1))


def _neighbours(plan: Plan) -> Iterator[Plan]:
    def sides(most: int) -> list[int]:
        most = min(most, _longest_tile_side(plan))
        sizes = (plan.formats.shape[mode] for mode in plan.gram_modes)
        even_cuts = {ceil_div(size, ceil_div(size, most)) for size in sizes}
        return sorted({most} | even_cuts | {1 << power for power in range(most.bit_length())})

    for units, buffers in product((1, 2) if plan.groups % 2 == 0 else (1,), (1, 2)):
        yield replace(plan, term_units=units, buffers=buffers)
    widest = _MAX_PORT_BITS // plan.formats.port.bits
    yield from (replace(plan, word_elements=1 << power) for power in range(widest.bit_length()))
    yield from (replace(plan, tile_columns=side) for side in sides(plan.group_lanes))
    yield from (replace(plan, tile_rows=side) for side in sides(plan.groups))


def _with_largest_tile(plan: Plan, spare_blocks: int) -> Plan:
    if not plan.gram_modes:
        return plan
    longest = _longest_tile_side(plan)
    blocks = {1 << power: _store_blocks(plan, 1 << power) for power in range(_MAX_TILE_SIDE.bit_length())}
    tiles = [
        (min(rows, plan.groups, longest), min(columns, plan.group_lanes, longest))
        for rows, columns in product(blocks, blocks)
        if blocks[rows] + blocks[columns] - 2 * blocks[1] <= spare_blocks
    ]
    rows, columns = max(tiles, key=prod)
    return replace(plan, tile_rows=rows, tile_columns=columns)


def _rough_cycles(plan: Plan) -> float:
    formats, total = plan.formats, 0.0
    for mode, passes in enumerate(plan.passes(plan.capacity)):
        rows, length = row_layout(formats.shape, mode, formats.forms[mode])
        streamed = rows * max(length, plan.row_clocks) + plan.row_clocks
        total += passes * max(streamed, plan.lanes / (2 - plan.groups % 2))
        if mode in plan.gram_modes:
            size = formats.shape[mode]
            total += formats.elements * size * 0.7 / min(plan.tile_rows, size) / min(plan.tile_columns, size)
    return total


def _store_banks(plan: Plan) -> list[int]:
    return [plan.row_banks, plan.column_banks] if plan.gram_modes else [plan.row_banks]


def _store_blocks(plan: Plan, banks: int) -> int:
    last = sum((size - 1) * stride for size, stride in zip(plan.formats.shape, plan.strides, strict=True))
    elements = last + 1 + -plan.run_elements % plan.word_elements
    return banks * ECP5.blocks(plan.formats.port.bits, ceil_div(elements, banks))


def _gram_bits(plan: Plan) -> int:
    port, columns = plan.formats.port, max(map(plan.columns, plan.gram_modes), default=0)
    return (2 * columns * max(-port.low, port.high) ** 2).bit_length() + 1


def _blocks(plan: Plan) -> int:
    size, units, sides = (
        plan.capacity,
        plan.term_units,
        [plan.formats.shape[mode] for mode in plan.gram_modes],
    )
    return (
        2 * units + 2  # the tables
        + units * ECP5.blocks(DISTANCE_BITS + 1, plan.padded_features(size) // units)
        + ECP5.blocks(32, size.classes + 1)
        + plan.lanes * ECP5.blocks(16, plan.lane_words(size))
        + sum(_store_blocks(plan, banks) for banks in _store_banks(plan))
        + ECP5.blocks(_gram_bits(plan), sum(side * (side // 2 + 1) for side in sides))
    )  # fmt: skip


def _logic(plan: Plan) -> int:
    gram, sum_bits = bool(plan.gram_modes), max(36, _gram_bits(plan) - 1)
    largest_energy = max(
        size << NORMAL_BITS if mode in plan.gram_modes else plan.columns(mode) * (2**15 - 1) ** 2
        for mode, size in enumerate(plan.formats.shape)
    )
    energy_bits = largest_energy.bit_length() + ENERGY_EXTRA_BITS + 1
    crossbars = sum(banks * (banks.bit_length() - 1) for banks in _store_banks(plan))
    buffered = plan.group_lanes * (energy_bits + plan.buffers * (sum_bits + 16))
    lanes = plan.lanes * (2 * sum_bits + 24 * gram) + plan.groups * (250 + 120 * gram + buffered // 10)
    return 1500 + 600 * (plan.term_units + gram) + lanes + 3 * crossbars * (plan.formats.port.bits + 6) // 2
