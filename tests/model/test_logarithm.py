"""The error bounds of the square-root and reciprocal units, over every mantissa and exponent."""

import numpy as np

from tensim.model.fixed import logarithm as unit
from tensim.model.fixed.logarithm import DISTANCE_BITS, DISTANCE_LIMIT, K_ONE, LOG_FRACTION, TERM_FRACTION

ONE = 1 << LOG_FRACTION


def span_ends(octaves):
    """Both ends of every run of integers that share a leading one and the LOG_FRACTION bits below it.

    The units read nothing else of a value and the true functions are monotonic, so no case is worse.
    """
    mantissas = np.arange(ONE, 2 * ONE)
    ends = [
        (mantissas + step << octave >> LOG_FRACTION) - step for octave in range(octaves) for step in (0, 1)
    ]
    return np.unique(np.maximum(ends, 1))


def test_log2_is_within_1_5_units():
    values = span_ends(52)
    assert np.abs(unit.log2(values) - ONE * np.log2(values)).max() < 1.5


def test_a_term_is_within_its_bound_for_every_ratio():
    ratios = np.arange(-64 * ONE, 64 * ONE)
    terms = unit.term(ratios)
    finite = terms < DISTANCE_LIMIT
    true_roots = np.abs(2 * np.sinh(ratios / ONE * np.log(2) / 4))
    error = np.abs(np.sqrt(terms / (1 << TERM_FRACTION)) - true_roots)
    assert (error <= 0.0021 + 0.0005 * true_roots)[finite].all()
    assert true_roots[~finite].min() > 255
    assert terms.min() == 0 == unit.term(np.array([0]))[0]
    assert terms.max() == DISTANCE_LIMIT


def test_k_is_within_its_bound_for_every_distance():
    distances = span_ends(DISTANCE_BITS)
    deltas = np.sqrt(distances / (1 << TERM_FRACTION))
    error = np.abs(unit.similarity(distances) / K_ONE - (2 / (1 + deltas) - 1))
    assert error[deltas > 0.05].max() < 0.0006
    assert error.max() < 0.007


def test_k_reaches_both_limits():
    assert unit.similarity(np.array([0, DISTANCE_LIMIT])).tolist() == [K_ONE, -K_ONE]
