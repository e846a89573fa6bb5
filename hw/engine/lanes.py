"""The mode-n-product pipeline: a group of lanes, each with a memory, a multiplier and a sum."""

from typing import Any

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.lib.families import MULTIPLY_LATENCY, Family
from tensim.hw.lib.memories import ceil_div
from tensim.hw.lib.pipeline import Stages
from tensim.hw.program.geometry import SUM_BITS, Geometry
from tensim.hw.program.timing import timing_of

# Nets with many loads are slow, and a flag steers every bit of a lane.
LANES_A_FLAG = 2
LANES_A_WORD = 8


class LaneGroup(wiring.Component):
    """Each lane multiplies the group's operand by a word of its own, and sums a row of such products.

    The sums leave through a shift chain, one a clock. With X for the clock in which a step is multiplied,
    the inputs come at these times, less the timing's `slack`:

    Members
    -------
    address : X - `ram`
    operand, valid, ends_row : X
    squares : steady; the first lane multiplies the operand by itself
    writes, columns : with `address`; lane `l` stores column `l % groups`
    words : every lane's word, at X
    sum, last_word : lane `l`'s at X + `sum` + l, after a row's last step
    """

    def __init__(self, geometry: Geometry, family: Family) -> None:
        self._geometry, self._family = geometry, family
        super().__init__({
            "address": In(range(geometry.lane_words)), "operand": In(signed(16)),
            "valid": In(1), "ends_row": In(1), "squares": In(1),
            "writes": In(geometry.lanes), "columns": In(data.ArrayLayout(16, geometry.groups)),
            "words": Out(data.ArrayLayout(16, geometry.lanes)),
            "sum": Out(signed(SUM_BITS)), "last_word": Out(signed(16)),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, timing, stages = self._geometry, timing_of(self._geometry), Stages(m)
        addresses, operands = (
            self._copies(stages, word, LANES_A_WORD) for word in (self.address, self.operand)
        )
        writes, columns, squares = (
            self._copies(stages, value, geometry.lanes)[0]
            for value in (self.writes, self.columns.as_value(), self.squares)
        )
        clears = self._copies(stages, stages.data(self.ends_row | ~self.valid, timing.sum - 1), LANES_A_FLAG)
        loads = self._copies(stages, stages.data(self.ends_row, timing.sum - 1), LANES_A_FLAG)
        sums = []
        for lane in range(geometry.lanes):
            m.submodules[f"memory_{lane}"] = ram = self._family.lane_ram(geometry.lane_words, timing.ram)
            m.d.comb += [
                ram.address.eq(addresses[lane]), ram.write.eq(writes[lane]),
                ram.write_data.eq(columns.word_select(lane % geometry.groups, 16)),
                self.words[lane].eq(ram.data),
            ]  # fmt: skip
            word = Mux(squares, operands[0], ram.data.as_signed()) if lane == 0 else ram.data
            product = self._family.multiply(stages, f"multiplier_{lane}", operands[lane], word)
            sums.append(self._summed(m, product, clears[lane]))
        last_word = _chained(m, list(self.words), self._copies(stages, self.ends_row, 2 * LANES_A_FLAG))
        m.d.comb += [
            self.sum.eq(_chained(m, sums, loads)),
            self.last_word.eq(stages.data(last_word, timing.sum - 1)),
        ]
        return m

    def _copies(self, stages: Stages, value: Any, share: int) -> list[Any]:
        """`value` for each lane after `slack`, from a register that at most `share` lanes load."""
        lanes = self._geometry.lanes
        copies = (
            [stages.local(value) for _ in range(ceil_div(lanes, share))] if self._geometry.deep else [value]
        )
        return [copies[lane * len(copies) // lanes] for lane in range(lanes)]

    def _summed(self, m: Module, product: Any, clear: Any) -> Signal:
        running = Signal(signed(SUM_BITS), reset_less=True)
        if timing_of(self._geometry).sum > MULTIPLY_LATENCY + 1:
            # An iCE40 cell holds the adder, this choice and the register, if nothing else reads the adder.
            m.d.sync += running.eq(Mux(clear, product, running + product))
            return running
        total = Signal(running.shape())
        m.d.comb += total.eq(running + product)
        m.d.sync += running.eq(Mux(clear, 0, total))
        return total


def _chained(m: Module, values: list[Any], loads: list[Any]) -> Any:
    """The head of a chain that takes all `values` on their `loads` and otherwise shifts."""
    behind = None
    for value, load in zip(values[::-1], loads[::-1], strict=True):
        link = Signal(value.shape(), reset_less=True, name="chain")
        m.d.sync += link.eq(value if behind is None else Mux(load, value, behind))
        behind = link
    return behind
