"""Input scaling on the chip."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.latency import SCALER_LATENCY
from tensim.hw.lib.families import MULTIPLY_LATENCY, PORTABLE, Family
from tensim.hw.lib.memories import READ_LATENCY
from tensim.hw.lib.pipeline import Stages, magnitude
from tensim.hw.loader import table_write_layout
from tensim.hw.plan import Plan
from tensim.hw.tables import SCALER_FIELDS
from tensim.model.fixed.formats import Port


class InputScaler(wiring.Component):
    """`(count * gain + bias) >> shift`, saturated to 16 bits, one a clock. Latency SCALER_LATENCY."""

    def __init__(self, plan: Plan, family: Family = PORTABLE) -> None:
        self._formats, self._family = plan.formats, family
        super().__init__({
            "table": In(table_write_layout(plan)),
            "i": In(stream.Signature(plan.formats.port.bits)), "o": Out(stream.Signature(16)),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        stages = Stages.elastic(m, self.i, self.o, SCALER_LATENCY)
        port, entries = self._formats.port, self._formats.scaler_entries
        entry = Signal(range(entries))
        with m.If(self.i.valid & self.i.ready):
            m.d.sync += entry.eq(Mux(entry == entries - 1, 0, entry + 1))

        def field(word: int, lag: int) -> Any:
            """One word of the element's entry, READ_LATENCY + `lag` stages after the element."""
            width, written = SCALER_FIELDS[word], self.table.valid & (self.table.index[:2] == word)
            if entries == 1:
                return Stages(m, written).data(self.table.data[:width])
            m.submodules[f"field_{word}"] = ram = self._family.ram(width, entries)
            m.d.comb += [
                ram.write.eq(written), ram.write_address.eq(self.table.index[2:]),
                ram.write_data.eq(self.table.data),
                ram.enable.eq(stages.enable), ram.read_address.eq(stages.data(entry, lag)),
            ]  # fmt: skip
            return ram.data

        count = Cat(self.i.p[:-1], ~self.i.p[-1]) if port is Port.U16 else self.i.p
        count = count if port is Port.U8 else count.as_signed()
        product = self._family.multiply(stages, "multiplier", stages.data(count, READ_LATENCY), field(0, 0))
        bias = Cat(field(2, MULTIPLY_LATENCY), field(3, MULTIPLY_LATENCY)).as_signed()
        shifted = stages.data(stages.data(product + bias) >> field(1, MULTIPLY_LATENCY + 1))
        rail = Mux(shifted[-1], Port.S16.low, Port.S16.high)
        m.d.comb += self.o.p.eq(
            stages.data(Mux(magnitude(shifted)[15:].any(), rail, shifted), shape=signed(16))
        )
        return m
