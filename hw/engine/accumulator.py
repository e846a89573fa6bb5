"""The second multiplication of a slice energy, and the slots in which energies and terms are summed."""

from typing import Any

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.lib.families import Family
from tensim.hw.lib.pipeline import Stages
from tensim.hw.program.geometry import SUM_BITS, Geometry
from tensim.hw.program.job import Product
from tensim.hw.program.timing import timing_of
from tensim.model.fixed.energies import ENERGY_EXTRA_BITS
from tensim.model.fixed.formats import BASIS_FRACTION, ROW_SHIFT
from tensim.model.fixed.logarithm import DISTANCE_BITS

PRODUCT = signed(32 + ENERGY_EXTRA_BITS)


class EnergyMultiplier(wiring.Component):
    """What a row adds to its vector's energy, after the timing's `product`."""

    kind: In(Product)
    sum: In(signed(SUM_BITS))
    last_word: In(signed(16))
    product: Out(PRODUCT)

    def __init__(self, geometry: Geometry, family: Family) -> None:
        self._geometry, self._family = geometry, family
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        slack, stages, total = timing_of(self._geometry).slack, Stages(m), self.sum
        rounded = (total[BASIS_FRACTION:] + total[BASIS_FRACTION - 1])[:16]
        # A Gram row's sum is too wide for one operand, so two multipliers share it.
        split = ROW_SHIFT + BASIS_FRACTION
        gram, gram_low = self.kind
        square = ~gram & ~gram_low
        high = stages.data(Mux(square, rounded, Mux(gram, total[split : split + 16], 0)), slack)
        low = stages.data(Mux(gram_low, rounded, Mux(gram, total[ROW_SHIFT:split], 0)), slack)
        factor = stages.data(Mux(square, rounded, self.last_word[:16]), slack)
        high = self._family.multiply(stages, "high_product", high, factor).shift_left(ENERGY_EXTRA_BITS)
        low = self._family.multiply(stages, "low_product", low, factor)
        product = high + low.shift_right(BASIS_FRACTION - ENERGY_EXTRA_BITS)
        m.d.comb += self.product.eq(stages.data(product, shape=PRODUCT))
        return m


class Accumulator(wiring.Component):
    """Adds an item to a slot. It sums slice energies and, as the normalised-difference accumulator, terms.

    Members
    -------
    slot : three clocks before the `total`
    recalls : two clocks before it; otherwise the slot counts as 0
    takes_sum, takes_product, takes_total : likewise, with the addend that they choose
    write, write_slot : store the total or, with `writes_term`, the term
    """

    def __init__(self, geometry: Geometry, family: Family) -> None:
        self._geometry, self._family = geometry, family
        super().__init__({
            "slot": In(range(geometry.slots)), "recalls": In(1),
            "takes_sum": In(1), "sum": In(signed(SUM_BITS)), "takes_product": In(1), "product": In(PRODUCT),
            "takes_total": In(1), "total": Out(signed(geometry.total_bits)),
            "write": In(1), "write_slot": In(range(geometry.slots)),
            "writes_term": In(1), "term": In(DISTANCE_BITS + 1),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        stages, shape = Stages(m), self.total.shape()
        m.submodules.slots = slots = self._family.ram(shape.width, self._geometry.slots)
        total = Signal(shape, reset_less=True)
        choices = (self.takes_sum, self.sum), (self.takes_product, self.product), (self.takes_total, total)
        first, second, third = (Mux(chosen, value, 0) for chosen, value in choices)
        addend = stages.data(first | second | third, shape=shape)
        m.d.sync += total.eq(stages.data(Mux(self.recalls, slots.early, 0)) + addend)
        m.d.comb += [
            self.total.eq(total), slots.read_address.eq(self.slot),
            slots.write.eq(self.write), slots.write_address.eq(self.write_slot),
            slots.write_data.eq(Mux(self.writes_term, self.term, total)),
        ]  # fmt: skip
        return m
