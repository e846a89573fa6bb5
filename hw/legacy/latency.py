"""The version 1 core's pipeline depths, in clocks."""

from tensim.hw.legacy.plan import Plan

SCALER_LATENCY = 7
NORMALISER_LATENCY = 3
TILE_LAG = NORMALISER_LATENCY + 1  # a tile's operands skip the normaliser and the choice after it
MUX_RADIX_BITS = 2


def table_latency(compact: bool) -> int:
    """An ECP5's block RAM takes most of a clock to answer, so a register follows it; an iCE40's is quick."""
    return 1 if compact else 2


def log_latency(compact: bool) -> int:
    return 2 + 2 * table_latency(compact)


def root_latency(compact: bool) -> int:
    """The term unit's, and the similarity unit's."""
    return log_latency(compact) + table_latency(compact) + 3


def playback_latency(compact: bool) -> int:
    """From a distance's address to its offer."""
    return 1 if compact else 3


def result_latency(plan: Plan, energies: bool) -> int:
    """From a collected row's last operand on the bus until the collector can choose its first result."""
    return (7 if energies else 4) if plan.compact else 8


def is_wide(banks: int) -> bool:
    """Whether a store's crossbars need two stages each."""
    return banks > 4


def store_latency(banks: int) -> int:
    return 2 if banks == 1 else 6 if is_wide(banks) else 4


def fetch_latency(plan: Plan) -> int:
    """From an element's or a Gram entry's address to its value."""
    columns = store_latency(plan.column_banks) - TILE_LAG if plan.gram_modes else 0
    return max(store_latency(plan.row_banks), columns)


def operand_latency(plan: Plan) -> int:
    """From a tile's or a pass's step to its operand on the array's bus."""
    return 1 + fetch_latency(plan) + TILE_LAG


def relay_latency(plan: Plan) -> int:
    """On the way to the groups. It delays the bus and the collector's addresses alike."""
    return 0 if plan.compact else 1


def read_latency(plan: Plan) -> int:
    """From choosing a result to its group's answer."""
    return 2 + relay_latency(plan)


def collector_latency(plan: Plan) -> int:
    """From choosing a buffered result to offering it, after the multiplexer's stages."""
    choice_bits = (plan.groups // plan.term_units - 1).bit_length()
    return read_latency(plan) + -(-choice_bits // MUX_RADIX_BITS)


def single_latency(plan: Plan) -> int:
    """The same for a Gram entry or a score, which is then chosen from the term units' columns."""
    return collector_latency(plan) + plan.term_units - 1


def place_latency(plan: Plan) -> int:
    """From the collector to the Gram store, which on a large device lie far apart."""
    return 0 if plan.compact else 1


def gram_address_latency(plan: Plan) -> int:
    """From choosing a Gram entry to knowing where it goes."""
    return place_latency(plan) + 4


def gram_write_latency(plan: Plan) -> int:
    """From choosing a Gram entry to writing it."""
    return max(gram_address_latency(plan), single_latency(plan) + 1)
