"""Every pipeline depth, once. The engine's components are built from these, and the cycles added up.

`*_at` counts clocks from the one in which the sequencer issues a step, and is when that step's value
stands in a register. A row's first item follows its last step; each other item comes a clock later.
"""

from functools import cache

from tensim.hw.lib.families import MULTIPLY_LATENCY
from tensim.hw.lib.memories import ceil_div
from tensim.hw.program.geometry import Geometry
from tensim.hw.program.job import Addend, Sink

WALK_LATENCY = 1  # from a step or an item to its address
BANK_ADDRESS_LATENCY = 4  # from a base and a stride to each bank's row, with a clock to reach the bank
START_CLOCKS = 2  # from a whole job to its first step
FED_CLOCKS = 3  # from taking the last word that a job needs to its first step
FREED_CLOCKS = 4  # from a paced turn's last step to the next turn's first
SLOT_PERIOD = 4  # between two items that add to one slot
RUNNING_PERIOD = 2
VERDICT_CLOCKS = 4  # longer than a score takes
RESULT_QUEUE = 32  # words; only a deep engine has one


class Timing:
    def __init__(self, geometry: Geometry) -> None:
        deep, banked = int(geometry.deep), int(geometry.groups > 1)
        self.slack = deep  # a register that only a fast clock needs
        self.relay = 2 * deep  # between the middle of a large device and its groups
        self.ram = 1 + deep

        self.address_at = 1 + WALK_LATENCY
        self.read_at = self.address_at + BANK_ADDRESS_LATENCY * banked
        self.element_at = self.read_at + self.ram + self.slack + banked
        self.operand_at = self.element_at + 1
        self.multiply_at = self.operand_at + self.relay
        self.pointer_at = self.multiply_at - self.ram - self.relay - 1
        self.column = 3 * deep  # from an operand to the lanes that store it
        self.fetched_at = self.multiply_at + self.relay
        self.sum = MULTIPLY_LATENCY + 2 - deep  # from a row's last operand to its first item
        self.sum_at = self.multiply_at + self.sum

        self.product = self.slack + MULTIPLY_LATENCY + 1
        self.item_lead = WALK_LATENCY + self.relay + 2  # from announcing an item to adding it
        # These count from an item's total.
        self.octave = 3
        self.logarithm = self.octave + self.ram + 1
        self.narrowed = self.octave + 2
        self.term = self.logarithm + self.ram + 3
        self.similarity = self.logarithm + self.ram + MULTIPLY_LATENCY + 1
        self.measured = self.octave + 1 + self.slack + geometry.group_bits
        self.score = self.slack + ceil_div(geometry.group_bits, 2)

        self.queue = 2 * deep
        self._sinks = {
            Sink.NARROW: self.narrowed,
            Sink.LEVEL: self.logarithm + 1,
            Sink.SIMILARITY: self.similarity + 1,
            Sink.TERM: self.term,
            Sink.EMIT: self.score + VERDICT_CLOCKS,
            Sink.GATE: 1,
        }

    def total_at(self, addend: Addend, sink: Sink) -> int:
        if sink in (Sink.LEVEL, Sink.TERM):
            # Early, so that the sum leaves its lane just as the logarithm is ready for it.
            return self.sum_at + 1 - self.octave
        return self.sum_at + 2 + self.product * (addend is Addend.PRODUCT)

    def sink(self, sink: Sink) -> int:
        """From a total to what the sink makes of it."""
        return self._sinks.get(sink, 0)

    def result_at(self) -> int:
        """When a score is on offer."""
        return self.total_at(Addend.NOTHING, Sink.EMIT) + self.score + 1 + self.queue


timing_of = cache(Timing)
