"""A job's fields and the image's header: the one layout that the compiler and the engine share.

A job is nested loops, innermost first. The inner ones, its *body*, make a *row*: one dot product in every
lane. Each lane's sum then leaves as an *item*, which the finisher turns into something to keep. A *level*
names the loop that moves on after a step or an item, and is `loops` when the job is over.
"""

from enum import Enum
from functools import cache
from typing import Any

from amaranth import signed
from amaranth.lib import data

from tensim.hw.lib.counters import Countdown
from tensim.hw.lib.memories import ceil_div
from tensim.hw.program.geometry import Geometry

MAX_CONSTANTS = 33
MAX_PAUSE = 65
MAX_GATE = 256  # steps in a window, and in a hop
EXPONENTS = 4  # one for each mode of a sample
EXPONENT_BITS = 6

# A row can end with constant steps. The last two multiply a lane's word by 1 and the others by this.
HIGH_OPERAND = -(1 << 15)

# Narrowing takes 16 bits from a total with this many zeros appended, so that it can shift left too.
RAISE = 26


class Source(Enum):
    """Where a body step's operand comes from."""

    WORK = 0
    RING = 1
    ONE = 2


class Addend(Enum):
    """What an item adds to its slot's value, to make its total."""

    NOTHING = 0
    SUM = 1
    PRODUCT = 2
    RUNNING = 3  # the total of the item two clocks before


class Product(Enum):
    """The second multiplication of a slice energy. The last word is the one that ended the lane's row."""

    SQUARE = 0  # the rounded sum, squared
    GRAM = 1  # the sum times the last word
    GRAM_LOW = 2  # the rounded sum times the last word


class Sink(Enum):
    """What becomes of a total. The first three write a word to the work memory."""

    NARROW = 0
    LEVEL = 1  # its logarithm, less the sum
    SIMILARITY = 2
    TERM = 3  # of its logarithm less the sum, into the slot that the target names
    KEEP = 4  # back into its slot
    EMIT = 5  # a score; the job's last item is the guard, and leaves as the verdict
    NOTHING = 6
    LANES = 7  # no items: the operands are written into the lanes' memories
    GATE = 8  # the program starts again unless a window is due


class Narrowing(Enum):
    ROUND = 0
    OWN_SHIFT = 1  # truncated, by the shift in the lane's last word
    HIGH = 2  # truncated and not saturated: a wide Gram entry's first operand
    LOW = 3  # and its second


class Doubling(Enum):
    """Which totals count twice in narrowing and measuring: a Gram matrix's entries off its diagonal."""

    NONE = 0
    OFF_DIAGONAL = 1  # the job's first item is on the diagonal, and each row is `groups` further down
    ALL = 2


def _bits(addresses: int) -> int:
    return (addresses - 1).bit_length()


def max_count(geometry: Geometry) -> int:
    """Of one loop."""
    return max(geometry.ring_words, geometry.work_words)


def level_shape(geometry: Geometry) -> range:
    return range(geometry.loops + 1)


def fill_shape(geometry: Geometry) -> Any:
    """The elements in the ring, less its capacity."""
    return signed(_bits(geometry.ring_words) + 1)


def operand_bits(geometry: Geometry) -> int:
    return _bits(max(geometry.ring_words, geometry.work_words))


def slot_bits(geometry: Geometry) -> int:
    """A slot's address counts in groups, so that scores can be read from one group after another."""
    return _bits(geometry.slots) + geometry.group_bits


def _walk(geometry: Geometry, bits: int, spread: bool) -> data.StructLayout:
    """An address, what each level adds to it, and how far each group's lies from the one before."""
    group_bits = bits if spread and geometry.groups > 1 else 0
    return data.StructLayout(
        {"base": bits, "jumps": data.ArrayLayout(bits, geometry.loops), "group": group_bits}
    )


@cache
def finish_layout(geometry: Geometry) -> data.StructLayout:
    """The part of a job that is in use until its last item is done."""
    count = Countdown.shape(MAX_GATE)
    target = data.UnionLayout({
        "walk": _walk(geometry, _bits(geometry.work_words), spread=True),
        "gate": data.StructLayout({"steps": count, "period": count}),
        "verdict": data.StructLayout({"smooth": count, "guarded": 1}),
    })  # fmt: skip
    return data.StructLayout({
        "addend": Addend, "product": Product, "sink": Sink, "narrowing": Narrowing, "doubling": Doubling,
        "flags": 1,  # a narrowed word at a rail marks the result as saturated
        "measures": 1,  # the exponent grows to each total's bit length
        "exponent": range(EXPONENTS), "exponent_weight": 2,
        "offset": signed(8),  # with the weighted exponent: a shift from RAISE, or a logarithm's octaves
        "afresh": range(geometry.loops + 2),  # after this level or a higher one, a row's totals start from 0
        "items": Countdown.shape(geometry.lanes),
        "groups": geometry.groups - 1,  # which, past the first, are in use in the outermost loop's last turn
        "all_turns": int(geometry.groups > 1),  # or in all of its turns
        "slot": _walk(geometry, slot_bits(geometry), spread=False),
        "target": target,
    })  # fmt: skip


@cache
def job_layout(geometry: Geometry) -> data.StructLayout:
    """Counts are `preset`s."""
    level, lane_bits = level_shape(geometry), _bits(geometry.lane_words)
    return data.StructLayout({
        "counts": data.ArrayLayout(Countdown.shape(max_count(geometry)), geometry.loops),
        "body": geometry.loops - 1,  # which loops, past the first, are in the body
        "constants": Countdown.shape(MAX_CONSTANTS),
        "gap": Countdown.shape(MAX_PAUSE),  # idle clocks between two rows
        "rest": Countdown.shape(MAX_PAUSE),  # and before the next job is fetched
        "settle": Countdown.shape(MAX_PAUSE) if geometry.deep else 0,  # and before it starts
        "needs": fill_shape(geometry), "frees": _bits(geometry.ring_words) + 1,
        "paced": 1,  # each turn of the outermost loop needs and frees as much, and not only the whole job
        "ends": 1,
        "source": Source, "checks": 1,  # an operand at a rail marks the result as saturated
        "squares": 1,  # each group's first lane multiplies the operand by itself
        "operand": _walk(geometry, operand_bits(geometry), spread=True),
        "vector": lane_bits, "vector_words": lane_bits,
        "next_vector": level, "first_vector": level,  # the lowest levels after which the lanes go to these
        "cyclic": 1,  # each row starts a word further into its vector, and wraps round
        "finish": finish_layout(geometry),
    })  # fmt: skip


def job_rows(geometry: Geometry) -> int:
    """The lane addresses that a job takes: it lies across the first group's lanes."""
    return ceil_div(job_layout(geometry).size, 16 * geometry.lanes)


@cache
def header_layout(geometry: Geometry) -> data.StructLayout:
    """How input words become elements in the ring."""
    spread = geometry.groups > 1
    return data.StructLayout({
        "wide": 1,  # 16-bit elements
        "signed": 1,
        "run_words": Countdown.shape(geometry.ring_words) if spread else 0,
        "last_advance": range(geometry.groups + 2) if spread else 0,  # past a run's last word and its padding
    })  # fmt: skip


def header_words(geometry: Geometry) -> int:
    return ceil_div(header_layout(geometry).size, 16)
