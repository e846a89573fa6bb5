"""What a plan takes on a device: multipliers and RAM blocks exactly, logic roughly."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from tensim.hw.lib.families import FAMILIES, SINGLE_PORT_WORDS
from tensim.hw.plan import Plan, ceil_div
from tensim.hw.tables import K_TABLE, LOG_TABLE, POWER_TABLE, SCALER_FIELDS
from tensim.model.fixed.logarithm import DISTANCE_BITS

_TABLES = [(max(table).bit_length(), len(table)) for table in (LOG_TABLE, POWER_TABLE, K_TABLE)]


@dataclass(frozen=True)
class Resources:
    multipliers: int
    block_rams: int
    single_port_rams: int
    logic: int  # look-up tables; on the iCE40 whole cells, since a register takes one too


def multipliers(plan: Plan) -> int:
    return plan.lanes + plan.groups * (2 if plan.gram_modes else 1) + bool(plan.formats.scaler_entries)


def _store_banks(plan: Plan) -> list[int]:
    return [plan.row_banks, plan.column_banks] if plan.gram_modes else [plan.row_banks]


def _store(plan: Plan, banks: int) -> tuple[int, int, int]:
    return banks, plan.formats.stored.bits, ceil_div(plan.stored_elements, banks)


def store_blocks(plan: Plan, banks: int, family: str) -> int:
    """The block RAMs of one copy of the sample."""
    count, width, depth = _store(plan, banks)
    return count * FAMILIES[family].blocks(width, depth)


def _memories(plan: Plan, family: str) -> Iterator[tuple[int, int, int]]:
    """The count, width and depth of every memory with two ports."""
    formats, (log, power, k) = plan.formats, _TABLES
    yield plan.term_units + 1, *log
    yield plan.term_units, *power
    yield 1, *k
    yield plan.term_units, DISTANCE_BITS + 1, plan.padded_features(plan.capacity) // plan.term_units
    yield 1, 32, plan.capacity.classes + 1
    if family != "ice40":
        yield plan.lanes, 16, plan.lane_depth
    if not plan.single_port_sample:
        for banks in _store_banks(plan):
            yield _store(plan, banks)
    if plan.gram_modes:
        yield 1, plan.gram_bits, plan.gram_starts[-1]
    if formats.scaler_entries > 1:
        for width in SCALER_FIELDS:
            yield 1, width, formats.scaler_entries


def _logic(plan: Plan, family: str) -> int:
    """Fitted to place-and-route reports of whole bitstreams."""
    gram, bits = bool(plan.gram_modes), plan.formats.stored.bits
    crossbars = sum(banks * (banks.bit_length() - 1) * (bits + 6) for banks in _store_banks(plan))
    buffered = plan.group_lanes * (plan.energy_bits + plan.buffers * (plan.sum_bits + 16))
    small = sum(
        count * width * depth
        for count, width, depth in _memories(plan, family)
        if not FAMILIES[family].blocks(width, depth)
    )
    scaler = 330 * bool(plan.formats.scaler_entries)
    if family == "ice40":
        lanes = plan.lanes * (2 * plan.sum_bits + plan.energy_bits + 16 + 16 * gram) + 300 + 250 * gram
        return 2900 + 650 * gram + scaler + lanes + crossbars + 3 * small // 2
    lanes = plan.lanes * (2 * plan.sum_bits + 24 * gram) + plan.groups * (250 + 120 * gram + buffered // 10)
    return 1500 + 600 * plan.term_units + 600 * gram + scaler + lanes + 3 * crossbars // 2


@lru_cache(maxsize=4096)
def resources(plan: Plan, family: str) -> Resources:
    """For a whole bitstream, the link included."""
    blocks = sum(
        count * FAMILIES[family].blocks(width, depth) for count, width, depth in _memories(plan, family)
    )
    single_port = plan.lanes * ceil_div(plan.lane_depth, SINGLE_PORT_WORDS) if family == "ice40" else 0
    if plan.single_port_sample:
        single_port += ceil_div(plan.stored_elements, SINGLE_PORT_WORDS)
    return Resources(multipliers(plan), blocks, single_port, _logic(plan, family))
