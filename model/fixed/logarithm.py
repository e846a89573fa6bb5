"""Square roots and reciprocals in the log domain: the terms and K, from tables, shifts and adds.

With `d = log2(t^2) - log2(s^2)`, a term `(s - t)^2 / (s t)` is `2^(d/2) + 2^(-d/2) - 2`. With
`l = log2(sum of terms)`, K is `2 / (1 + 2^(l/2)) - 1`. The gateware and the C export use these tables.
"""

import numpy as np

from tensim.model.arrays import FloatArray, IntArray
from tensim.model.fixed.formats import K_FRACTION

LOG_FRACTION = 10
LOG_TABLE_BITS = 9

TERM_FRACTION = 18
TERM_TABLE_BITS = 9
RISING_FRACTION = 12
DISTANCE_BITS = 34
DISTANCE_LIMIT = 1 << DISTANCE_BITS  # a term or a sum of terms this large stands for infinity

DISTANCE_DROP = 2  # leaves 32 octaves, eight table entries each
K_TABLE_BITS = 8
K_STEP_BITS = 6  # positions between two entries
K_ONE = 1 << K_FRACTION


def _rounded(values: FloatArray) -> IntArray:
    return np.rint(values).astype(np.int64)


def _log_corrections() -> IntArray:
    """What `log2(1 + f)` has over `f`, at the middle of each entry's span."""
    middle = (np.arange(1 << LOG_TABLE_BITS) + 0.5) / (1 << LOG_TABLE_BITS)
    corrections = _rounded((np.log2(1 + middle) - middle) * (1 << LOG_FRACTION) + 0.5)
    corrections[-1] = 0  # a logarithm stays in its octave, or the largest distances would run off K's table
    return corrections


def _term_tables() -> tuple[IntArray, IntArray]:
    """`2^f` and `2^-f`. The second absorbs the first's rounding, so their sum is precise where it cancels."""
    power = 2.0 ** (np.arange(1 << TERM_TABLE_BITS) / (1 << TERM_TABLE_BITS))
    rising = _rounded(power * (1 << RISING_FRACTION))
    both = _rounded((power + 1 / power) * (1 << TERM_FRACTION))
    return rising, both - (rising << TERM_FRACTION - RISING_FRACTION)


def _k_tables() -> tuple[IntArray, IntArray]:
    """K at the start of each eighth of an octave, and how far it falls to the next."""
    octaves = np.arange((1 << K_TABLE_BITS) + 1) / 8 + DISTANCE_DROP - TERM_FRACTION
    values = _rounded((2 / (1 + 2 ** (octaves / 2)) - 1) * K_ONE)
    return values[:-1], -np.diff(values)


LOG_CORRECTION = _log_corrections()
RISING, FALLING = _term_tables()
K_START, K_FALL = _k_tables()


def bit_length(values: IntArray) -> IntArray:
    """`int.bit_length` for values in [0, 2^53)."""
    return np.frexp(values.astype(np.float64))[1].astype(np.int64)


def log2(values: IntArray) -> IntArray:
    """The logarithm of values in [1, 2^53), with LOG_FRACTION fraction bits."""
    octave = bit_length(values) - 1
    fraction = ((values << LOG_FRACTION) >> octave) - (1 << LOG_FRACTION)
    correction = LOG_CORRECTION[fraction >> LOG_FRACTION - LOG_TABLE_BITS]
    return np.asarray((octave << LOG_FRACTION) + fraction + correction)


def term(log_ratio: IntArray) -> IntArray:
    """The term from `log2(t^2 / s^2)`, with TERM_FRACTION fraction bits, up to DISTANCE_LIMIT."""
    drop = LOG_FRACTION + 1 - TERM_TABLE_BITS
    # Ties go up for a positive ratio and down for a negative one: the magnitude is a one's complement.
    steps = (np.where(log_ratio < 0, ~log_ratio, log_ratio) + (1 << drop - 1)) >> drop
    octave, entry = steps >> TERM_TABLE_BITS, steps & (1 << TERM_TABLE_BITS) - 1
    finite = octave < DISTANCE_BITS - TERM_FRACTION
    octave = np.where(finite, octave, 0)
    rising = RISING[entry] << octave + TERM_FRACTION - RISING_FRACTION
    return np.where(finite, rising + (FALLING[entry] >> octave) - (2 << TERM_FRACTION), DISTANCE_LIMIT)


def similarity(distance: IntArray) -> IntArray:
    """K from a sum of terms, with K_FRACTION fraction bits."""
    kept = distance >> DISTANCE_DROP
    finite = distance < DISTANCE_LIMIT
    position = log2(np.where(finite & (kept > 0), kept, 1)) >> LOG_FRACTION - 3 - K_STEP_BITS
    entry, step = position >> K_STEP_BITS, position & (1 << K_STEP_BITS) - 1
    between = K_START[entry] - (K_FALL[entry] * step >> K_STEP_BITS)
    return np.where(finite, np.where(kept > 0, between, K_ONE), -K_ONE)
