"""A group of multiplier lanes. Times count from X, the clock in which a step's operand is on the bus."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.lib.families import Family
from tensim.hw.lib.pipeline import Stages, named
from tensim.hw.plan import Plan, ceil_div
from tensim.hw.sample_store import element_shape
from tensim.hw.steps import Row

# Nets with many loads are slow, and a flag steers every bit of a lane.
LANES_A_FLAG = 2
LANES_A_WORD = 8


def bus_layout(plan: Plan) -> data.StructLayout:
    """What every group hears. The fields run on different clocks, so that no group has to delay them."""
    return data.StructLayout({
        "address": range(plan.lane_depth),  # X - 2, or X for a write
        "tile": 1, "packed": 1, "odd": 1,  # X - 1: the lanes take tile columns, or one byte of a word
        "operand": signed(16), "row_operand": 1, "ending": 1,  # X
        "write": 1, "write_group": range(plan.groups), "write_lane": range(plan.group_lanes),  # X - 1
        "columns": data.ArrayLayout(element_shape(plan), plan.tile_columns),  # X
        "clear": 1, "last": 1, "row": Row, "first": 1, "buffer": range(plan.buffers),  # X + 2
    })  # fmt: skip


def sum_layout(plan: Plan) -> data.StructLayout:
    """One lane's sum of a row, with its last operand and what the row is."""
    return data.StructLayout({
        "valid": 1, "total": signed(plan.sum_bits), "last_operand": signed(16),
        "lane": range(plan.group_lanes), "row": Row, "first": 1, "buffer": range(plan.buffers),
    })  # fmt: skip


class LaneGroup(wiring.Component):
    """Each lane multiplies the bus's operand by a word of its own memory, and sums a row.

    The sums leave through a shift chain, one a clock from X + 4, or from X + 5 in a compact plan.
    """

    def __init__(self, plan: Plan, index: int, family: Family) -> None:
        self._plan, self._index, self._family = plan, index, family
        super().__init__(
            {"bus": In(bus_layout(plan)), "tile_row": In(element_shape(plan)), "o": Out(sum_layout(plan))}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan, bus, stages, o = self._plan, self.bus, Stages(m), self.o
        late = int(plan.compact)
        row, first, buffer = (
            stages.data(stages.local(field), late) for field in (bus.row, bus.first, bus.buffer)
        )
        lasts, clears = (
            self._for_lanes(stages, bus.last, lag=late),
            self._for_lanes(stages, bus.clear, lag=late),
        )
        last = stages.data(stages.local(bus.last), late)
        operands, products = self._products(m, stages)
        sums = [self._summed(m, product, clear) for product, clear in zip(products, clears, strict=True)]
        valid, lane = Signal(reset_less=True), Signal(range(plan.group_lanes), reset_less=True)
        m.d.sync += [
            valid.eq(last | (valid & (lane != plan.group_lanes - 1))),
            lane.eq(Mux(last, 0, lane + 1)),
        ]
        last_operand = _drained(m, operands, self._for_lanes(stages, bus.ending))
        m.d.comb += [
            o.valid.eq(valid), o.lane.eq(lane), o.total.eq(_drained(m, sums, lasts)),
            o.last_operand.eq(stages.data(last_operand, 2 + late)),
            Cat(o.row, o.first, o.buffer).eq(Stages(m, last).data(Cat(row, first, buffer))),
        ]  # fmt: skip
        return m

    def _for_lanes(self, stages: Stages, value: Any, share: int = LANES_A_FLAG, lag: int = 0) -> list[Any]:
        """`value` for each lane, a clock later, from a register that at most `share` lanes load."""
        count = self._plan.group_lanes
        copies = [
            stages.data(stages.local(value), lag)
            for _ in range(1 if self._plan.compact else ceil_div(count, share))
        ]
        return [copies[lane * len(copies) // count] for lane in range(count)]

    def _products(self, m: Module, stages: Stages) -> tuple[list[Any], list[Any]]:
        """Each lane's own operand at X + 1 and its product at X + 3."""
        plan, bus = self._plan, self.bus
        tiling = bool(plan.gram_modes) and self._index < plan.tile_rows
        operand = Mux(bus.row_operand, self.tile_row, bus.operand) if tiling else bus.operand
        shared, addresses = (self._for_lanes(stages, word, LANES_A_WORD) for word in (operand, bus.address))
        # The lanes' operand register is the memory's own, unless the plan is compact.
        lag = int(not plan.compact)
        tiled = self._tile_choices(stages, lag) if tiling else []
        narrow = plan.formats.basis_bits == 8
        byte_choices = self._for_lanes(stages, Cat(bus.packed, bus.odd), lag=lag) if narrow else []
        written = stages.data(bus.write & (bus.write_group == self._index))
        written_lane = stages.local(bus.write_lane)
        operands, products = [], []
        for lane in range(plan.group_lanes):
            m.submodules[f"memory_{lane}"] = ram = self._family.lane_ram(plan.lane_depth, 1 + lag)
            write = stages.data(written & (written_lane == lane))
            m.d.comb += [
                ram.address.eq(addresses[lane]),
                ram.write.eq(write),
                ram.write_data.eq(shared[lane]),
            ]
            own = ram.data.as_signed()
            if narrow:
                packed, odd = byte_choices[lane]
                own = Mux(packed, Cat(Const(0, 8), Mux(odd, own[8:], own[:8])).as_signed(), own)
            if lane < len(tiled):
                takes_column, column = tiled[lane]
                own = Mux(takes_column, column, own)
            operands.append(stages.data(named(m, own, "own"), 1 - lag))
            products.append(self._family.multiply(stages, f"multiplier_{lane}", shared[lane], operands[-1]))
        return operands, products

    def _tile_choices(self, stages: Stages, lag: int) -> list[tuple[Any, Any]]:
        """For each lane of the tile: whether it takes its column of the sample, and that column."""
        flags = self._for_lanes(stages, self.bus.tile, lag=lag)
        columns = stages.local(self.bus.columns) if lag else self.bus.columns
        return [(flags[lane], columns[lane]) for lane in range(self._plan.tile_columns)]

    def _summed(self, m: Module, product: Any, clear: Any) -> Signal:
        running = Signal(signed(self._plan.sum_bits), reset_less=True)
        if self._plan.compact:
            # An iCE40 cell holds the adder, this choice and the register, if nothing else reads the adder.
            m.d.sync += running.eq(Mux(clear, product, running + product))
            return running
        total = Signal(running.shape())
        m.d.comb += total.eq(running + product)
        m.d.sync += running.eq(Mux(clear, 0, total))
        return total


def _drained(m: Module, values: list[Any], loads: list[Any]) -> Any:
    """The head of a chain that takes all `values` on their `loads` and otherwise shifts."""
    behind = None
    for value, load in zip(values[::-1], loads[::-1], strict=True):
        link = Signal(value.shape(), reset_less=True, name="chain")
        m.d.sync += link.eq(value if behind is None else Mux(load, value, behind))
        behind = link
    return behind
