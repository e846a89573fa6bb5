"""The sample on the chip, in banks from which neighbours along any mode can be read in one clock."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Shape, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.latency import is_wide
from tensim.hw.lib.counters import Odometer
from tensim.hw.lib.families import Family
from tensim.hw.lib.memories import READ_LATENCY, Ram
from tensim.hw.lib.pipeline import Stages, bit_length, magnitude, select
from tensim.hw.plan import Plan, ceil_div
from tensim.model.fixed.arithmetic import RAIL
from tensim.model.fixed.formats import Scaler


def element_shape(plan: Plan) -> Shape:
    return Shape(plan.formats.stored.bits, plan.formats.stored.signed)


def write_layout(plan: Plan) -> data.StructLayout:
    elements = data.ArrayLayout(element_shape(plan), plan.word_elements)
    return data.StructLayout({"valid": 1, "address": range(plan.stored_elements), "elements": elements})


def arrival_layout(plan: Plan) -> data.StructLayout:
    """The sample is `whole`, or else has every element whose address is below `filled`."""
    return data.StructLayout({"whole": 1, "filled": range(plan.stored_elements)})


class Intake(wiring.Component):
    """Gives each word of a sample its address, and watches the elements' range.

    `complete` pulses with the last write. `saturated` and `exponent` hold from a few clocks later
    until `release`, which also lets the next sample in. `arrival` tells how much has been taken.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        super().__init__({
            "sample": In(stream.Signature(plan.word_elements * plan.formats.stored.bits)), "release": In(1),
            "write": Out(write_layout(plan)), "complete": Out(1), "saturated": Out(1), "exponent": Out(5),
            "arrival": Out(arrival_layout(plan)),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan, stages, each = self._plan, Stages(m), self._plan.word_elements
        outer = list(zip(plan.formats.shape, plan.strides, strict=True))[: -plan.run_modes]
        walk = Odometer(
            [[(ceil_div(plan.run_elements, each), each), *reversed(outer)]], 0, plan.stored_elements
        )
        full = Signal()
        taken = self.sample.valid & ~full
        m.d.comb += [self.sample.ready.eq(~full), self.arrival.eq(Cat(full, walk.address))]
        with m.If(taken):
            walk.step(m)
            m.d.sync += full.eq(walk.last)

        word = data.View(self.write.elements.shape(), self.sample.p)
        in_last_word = (plan.run_elements - 1) % each + 1
        # Whatever fills a run's last word must not count towards the range.
        elements = [
            stages.data(
                word[place] if place < in_last_word else Mux(walk.counters[0].last, 0, word[place]),
                shape=element_shape(plan),
            )
            for place in range(each)
        ]
        m.d.comb += self.write.eq(Cat(stages.flag(taken), stages.data(walk.address), *elements))
        m.d.comb += self.complete.eq(stages.flag(taken & walk.last))

        seen = Signal(len(magnitude(elements[0])))
        with m.If(self.write.valid):
            m.d.sync += seen.eq(
                seen | Cat(Cat(bits).any() for bits in zip(*map(magnitude, elements), strict=True))
            )
        if plan.formats.scaler is not Scaler.NONE:
            at_rail = Cat((element == RAIL) | (element[1:] == 1 << 14) for element in elements).any()
            with m.If(stages.flag(self.write.valid & at_rail)):
                m.d.sync += self.saturated.eq(1)
        m.d.comb += self.exponent.eq(bit_length(stages, seen))
        with m.If(self.release):
            m.d.sync += Cat(full, seen, self.saturated).eq(0)
        return m


def _rotated(values: Sequence[Any], amount: Any, sign: int) -> list[Any]:
    """`values[(place + sign * amount) % len(values)]` for each place."""
    result = list(values)
    for weight, bit in enumerate(amount):
        result = [
            Mux(bit, result[(place + sign * (1 << weight)) % len(result)], own)
            for place, own in enumerate(result)
        ]
    return result


class SampleStore(wiring.Component):
    """`elements[k]` is the element at `address + k * strides[mode]`, `store_latency(banks)` clocks later.

    An element lies in bank `address % banks`. Strides are odd, so those of one read never share a bank.
    """

    def __init__(self, plan: Plan, banks: int, count: int, family: Family) -> None:
        self._plan, self._banks, self._count, self._family = plan, banks, count, family
        super().__init__({
            "write": In(write_layout(plan)), "address": In(range(plan.stored_elements)),
            "mode": In(range(plan.order)),
            "elements": Out(data.ArrayLayout(element_shape(plan), count)),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan, write = self._plan, self.write
        if plan.single_port_sample:
            m.submodules.ram = ram = self._family.lane_ram(plan.stored_elements, READ_LATENCY)
            m.d.comb += [
                ram.address.eq(Mux(write.valid, write.address, self.address)), ram.write.eq(write.valid),
                ram.write_data.eq(write.elements[0]), self.elements.eq(ram.data),
            ]  # fmt: skip
            return m
        depth = ceil_div(plan.stored_elements, self._banks)
        rams = [self._family.ram(plan.formats.stored.bits, depth) for _ in range(self._banks)]
        for bank, ram in enumerate(rams):
            m.submodules[f"bank_{bank}"] = ram
        self._write(m, rams)
        self._read(m, rams)
        return m

    def _write(self, m: Module, rams: list[Ram]) -> None:
        stages, write, each = Stages(m), self.write, self._plan.word_elements
        bits = self._banks.bit_length() - 1
        first, row = write.address[:bits], write.address[bits:]
        enables = _rotated(
            [write.valid if place < each else Const(0) for place in range(self._banks)], first, -1
        )
        if each == 1:
            rows, elements, clocks = [row] * self._banks, list(write.elements) * self._banks, 0
        else:
            rows = [Mux(first > bank, row + 1, row) for bank in range(self._banks)]
            # The word repeats across the banks; only the enabled ones matter.
            period = 1 << (each - 1).bit_length()
            word = [write.elements[min(place, each - 1)] for place in range(period)]
            elements = [
                stages.data(element) for element in _rotated(word, first[: period.bit_length() - 1], -1)
            ]
            elements, clocks = elements * (self._banks // period), 1
        for ram, enable, address, element in zip(rams, enables, rows, elements, strict=True):
            m.d.comb += [
                ram.write.eq(stages.data(enable, clocks)),
                ram.write_address.eq(stages.data(address, clocks)),
                ram.write_data.eq(element),
            ]

    def _read(self, m: Module, rams: list[Ram]) -> None:
        if self._banks == 1:
            m.d.comb += [rams[0].read_address.eq(self.address), self.elements.eq(rams[0].data)]
            return
        stages, banks, extra = Stages(m), self._banks, int(is_wide(self._banks))
        bits = banks.bit_length() - 1
        first, row = self.address[:bits], stages.data(self.address[bits:], extra)
        # Only Gram modes are read in parallel; the first element of a read needs no stride.
        modes = self._plan.gram_modes if self._count > 1 else ()
        strides = [
            self._plan.strides[mode if mode in modes else modes[0]] if modes else 1
            for mode in range(self._plan.order)
        ]
        for bank, ram in enumerate(rams):
            ahead = [
                (start + (bank - start) * pow(stride, -1, banks) % banks * stride) // banks if modes else 0
                for stride in strides
                for start in range(banks)
            ]
            m.d.comb += ram.read_address.eq(
                stages.data(row + stages.data(select(Cat(first, self.mode), ahead), extra))
            )

        lag = 1 + extra + READ_LATENCY
        rotated = [
            stages.data(value, extra)
            for value in _rotated([ram.data for ram in rams], stages.data(first, lag), 1)
        ]
        mode = stages.data(self.mode, lag + extra)
        for place in range(self._count):
            m.d.comb += self.elements[place].eq(
                stages.data(select(mode, [rotated[place * stride % banks] for stride in strides]))
            )
