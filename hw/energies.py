"""The stage that a group's lanes share: it turns their sums into slice energies, and holds their results."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, signed
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.lanes import sum_layout
from tensim.hw.lib.families import Family
from tensim.hw.lib.families.ecp5 import WORDS_A_TABLE
from tensim.hw.lib.pipeline import Stages, slices
from tensim.hw.plan import Plan, ceil_div
from tensim.hw.steps import Row, is_collected
from tensim.model.fixed.energies import ENERGY_EXTRA_BITS
from tensim.model.fixed.formats import BASIS_FRACTION, ROW_SHIFT


def result_layout(plan: Plan) -> data.StructLayout:
    """An energy with its landmark's level, or a plain sum."""
    return data.StructLayout({"value": signed(max(plan.sum_bits, plan.energy_bits)), "level": 16})


def slot_layout(plan: Plan) -> data.StructLayout:
    """Where a lane's result waits."""
    return data.StructLayout({"lane": range(plan.group_lanes), "buffer": range(plan.buffers)})


class EnergyStage(wiring.Component):
    """Takes a sum a clock. `result` follows `slot` by two clocks of `advance`.

    A compact plan has no buffer: `result` is a plain sum a clock after it, or an energy four clocks after
    its level, and the collector keeps in step.
    """

    def __init__(self, plan: Plan, family: Family) -> None:
        self._plan, self._family = plan, family
        super().__init__({
            "i": In(sum_layout(plan)), "advance": In(1), "slot": In(slot_layout(plan)),
            "result": Out(result_layout(plan)),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        stages = Stages(m)
        (self._ring if self._plan.compact else self._buffered)(m, stages, self._row_product(stages))
        return m

    def _row_product(self, stages: Stages) -> Any:
        """What a row adds to its lane's energy, four clocks after its sum, or three in a compact plan."""
        plan, total, slack = self._plan, self.i.total, int(not self._plan.compact)
        rounded = (total[BASIS_FRACTION:] + total[BASIS_FRACTION - 1])[:16]
        if not plan.gram_modes:
            rounded = stages.data(rounded, slack)
            square = self._family.multiply(stages, "square", rounded, rounded)
            return stages.data(square).shift_left(ENERGY_EXTRA_BITS)
        # A Gram row's sum is too wide for one operand, so two multipliers share it.
        split, kind = ROW_SHIFT + BASIS_FRACTION, self.i.row.as_value()
        gram_low = kind[1] if plan.has_wide_gram else Const(0)
        projected = ~kind[0] & ~gram_low if len(plan.gram_modes) < plan.order else Const(0)
        high = stages.data(Mux(projected, rounded, Mux(gram_low, 0, total[split : split + 16])), slack)
        low = stages.data(Mux(projected, 0, Mux(gram_low, rounded, total[ROW_SHIFT:split])), slack)
        factor = stages.data(Mux(projected, rounded, self.i.last_operand[:16]), slack)
        high = self._family.multiply(stages, "high_product", high, factor).shift_left(ENERGY_EXTRA_BITS)
        low = self._family.multiply(stages, "low_product", low, factor)
        return stages.data(high + low.shift_right(BASIS_FRACTION - ENERGY_EXTRA_BITS))

    def _ring(self, m: Module, stages: Stages, product: Any) -> None:
        """The lanes' energies go round a ring, which needs no multiplexer."""
        i, plan = self.i, self._plan
        ring = [
            Signal(signed(plan.energy_bits), reset_less=True, name="ring") for _ in range(plan.group_lanes)
        ]
        energy = Mux(stages.data(i.first, 3), product, ring[0] + product)
        with m.If(stages.data(i.valid, 3)):
            m.d.sync += [place.eq(behind) for place, behind in zip(ring, [*ring[1:], energy], strict=True)]
        finished = stages.data(i.valid & (i.row == Row.LEVEL), 3)
        m.d.comb += self.result.value.eq(stages.data(Mux(finished, ring[0], i.total)))
        m.d.comb += self.result.level.eq(stages.data(i.total[:16], 4))

    def _buffered(self, m: Module, stages: Stages, product: Any) -> None:
        i, plan = self.i, self._plan
        before = Signal(signed(plan.energy_bits), reset_less=True)
        energy = stages.data(before + product, shape=before.shape())
        lane, summed = stages.data(i.lane, 3), stages.data(i.valid & ~is_collected(i.row), 5)
        stored = self._small_ram(m, "energies", energy, summed, stages.data(lane, 2), lane, plan.group_lanes)
        m.d.sync += before.eq(Mux(stages.data(i.first, 3), 0, stored))

        slot, is_level = Cat(i.lane, i.buffer), i.valid & (i.row == Row.LEVEL)
        finished = stages.data(is_level, 4)
        depth = (plan.buffers - 1 << len(i.lane)) + plan.group_lanes
        reading = Stages(m, self.advance)
        write = finished | (i.valid & is_collected(i.row) & ~is_level)
        value, to = Mux(finished, before, i.total), Mux(finished, stages.data(slot, 4), slot)
        wanted = self.slot.as_value()
        buffers = {"values": (value, write, to), "levels": (i.total[:16], is_level, slot)}
        parts = [
            self._small_ram(
                m, f"{name}_{part.start}", word[part], enable, address, reading.local(wanted), depth
            )
            for name, (word, enable, address) in buffers.items()
            for part in slices(len(word), ceil_div(depth, WORDS_A_TABLE))
        ]
        m.d.comb += self.result.eq(reading.data(Cat(parts)))

    def _small_ram(
        self, m: Module, name: str, value: Any, write: Any, to: Any, wanted: Any, depth: int
    ) -> Any:
        """A memory in logic, read without a clock."""
        ram = memory.Memory(
            shape=value.shape(), depth=max(depth, 2), init=[], attrs=self._family.ram_blocks.logic_attributes
        )
        m.submodules[name] = ram
        writer, reader = ram.write_port(), ram.read_port(domain="comb")
        m.d.comb += [writer.en.eq(write), writer.addr.eq(to), writer.data.eq(value), reader.addr.eq(wanted)]
        return reader.data
