"""Turns an element or a Gram entry into a 16-bit operand, by an exponent that the sample sets."""

from typing import Any

from amaranth import Cat, Const, Mux

from tensim.hw.lib.pipeline import Stages, extended
from tensim.model.fixed.energies import NORMAL_BITS
from tensim.model.fixed.formats import GRAM_LOW_BITS, OPERAND_BITS

_WINDOW = OPERAND_BITS + 1  # an operand and the bit that rounds it


def window_start(exponent: Any, low: Any) -> Any:
    """The `start` that gives a normalised value's high bits, or its low bits."""
    return exponent + Mux(low, 0, GRAM_LOW_BITS)


def normalise(stages: Stages, value: Any, start: Any, low: Any, rounds: Any) -> Any:
    """The operand, NORMALISER_LATENCY stages later. All arguments arrive together."""
    raised = Cat(Const(0, NORMAL_BITS + 1), value).as_signed()
    coarse = stages.data(extended(raised >> Cat(Const(0, 3), start[3:]), _WINDOW + 7))
    window = stages.data((coarse >> stages.data(start[:3]))[:_WINDOW])
    low, rounds = stages.data(low, 2), stages.data(rounds, 2)
    operand = window[1:]
    up = rounds & window[0] & (operand != (1 << OPERAND_BITS - 1) - 1)
    total = operand + up
    return stages.data(Cat(total[:GRAM_LOW_BITS], Mux(low, 0, total[GRAM_LOW_BITS:OPERAND_BITS])))
