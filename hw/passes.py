"""The mode products' schedule. In a pass every lane takes one basis vector through all of a mode's rows."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.lib.counters import Countdown, Odometer, preset
from tensim.hw.lib.pipeline import named, select
from tensim.hw.loader import header_layout
from tensim.hw.plan import Plan
from tensim.hw.steps import PACE, STEP, Row, column_loops
from tensim.model.fixed.formats import Form, gram_row_length


class PassSequencer(wiring.Component):
    """After `start`, steps through every pass of every mode; a Gram mode waits for its bit of `built`.

    A step's operand is the element at `element_address` or the Gram entry at `gram_address`, or zero
    if `blank`. The lanes' is entry `index` of the vector at `vector`, which ends at the weights.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        super().__init__({
            "header": In(header_layout(plan)), "start": In(1), "built": In(plan.order), "pace": In(PACE),
            "step": Out(STEP), "mode": Out(range(plan.order)), "blank": Out(1),
            "vector": Out(range(plan.lane_depth)), "index": Out(range(max(plan.formats.shape))),
            "element_address": Out(range(plan.stored_elements)),
            "gram_address": Out(range(max(plan.gram_starts[-1], 1))),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan, step, mode = self._plan, self.step, self.mode
        shape, forms = plan.formats.shape, plan.formats.forms
        is_gram = [form is not Form.PROJECTION for form in forms]
        lengths = [gram_row_length(size) if gram else size for size, gram in zip(shape, is_gram, strict=True)]
        counts = [size if is_gram[index] else plan.columns(index) for index, size in enumerate(shape)]
        starts = [-(size // 2) % size if gram else 0 for size, gram in zip(shape, is_gram, strict=True)]
        length_preset, count_preset = (select(mode, [*map(preset, values)]) for values in (lengths, counts))
        gram, wide = (
            select(mode, [*map(int, is_gram)]),
            select(mode, [int(form is Form.WIDE_GRAM) for form in forms]),
        )
        gram_start, last_index = (
            select(mode, plan.gram_starts[:-1]),
            select(mode, [size - 1 for size in shape]),
        )

        steps, rows = Countdown(max(lengths), "steps"), Countdown(max(counts), "rows")
        passes = Countdown(max(plan.passes(plan.capacity)), "passes")
        nests = [[] if gram else column_loops(plan, index) for index, gram in enumerate(is_gram)]
        columns = Odometer(nests, mode, plan.stored_elements)
        along, next_start = Signal.like(self.element_address), Signal.like(self.index)
        preparing, summing, levelling, low, row_starts = (
            Signal(name=name) for name in ("preparing", "summing", "levelling", "low", "row_starts")
        )

        row_ends = named(m, summing & steps.last & self.pace.may_end, "row_ends")
        pass_ends = named(m, levelling & self.pace.may_collect, "pass_ends")
        unheld = select(
            mode,
            [
                size // 2 if gram and size % 2 == 0 else size
                for size, gram in zip(shape, is_gram, strict=True)
            ],
        )
        m.d.comb += [
            step.valid.eq((summing & ~steps.last) | row_ends | pass_ends),
            step.last.eq(row_ends | pass_ends),
            step.row.eq(Mux(levelling, Row.LEVEL, Mux(gram, Mux(low, Row.GRAM_LOW, Row.GRAM), Row.PROJECT))),
            step.closing.eq(passes.last),
            self.blank.eq(row_starts & summing & (self.index >= unheld)),
            self.element_address.eq(columns.address + along),
        ]

        with m.If(self.start):
            m.d.sync += [preparing.eq(1), self.vector.eq(0)]
        with m.If(preparing):
            columns.restart(m)
            following = [
                (start + gram) % size for start, gram, size in zip(starts, is_gram, shape, strict=True)
            ]
            m.d.sync += [
                steps.load(length_preset), rows.load(count_preset),
                passes.load(select(mode, [self.header[f"passes_{index}"] for index in range(plan.order)])),
                self.index.eq(select(mode, starts)), next_start.eq(select(mode, following)),
                self.gram_address.eq(gram_start), step.first.eq(1), row_starts.eq(1),
            ]  # fmt: skip
            with m.If(~gram | select(mode, list(self.built))):
                m.d.sync += [preparing.eq(0), summing.eq(1)]
        with m.If(summing & ~steps.last):
            stride = select(
                mode, [0 if gram else stride for gram, stride in zip(is_gram, plan.strides, strict=True)]
            )
            m.d.sync += [
                steps.step(), self.index.eq(Mux(self.index == last_index, 0, self.index + 1)),
                along.eq(along + stride), self.gram_address.eq(self.gram_address + 1), row_starts.eq(0),
            ]  # fmt: skip
        with m.If(row_ends):
            columns.step(m)
            rows.cycle(m, count_preset)
            m.d.sync += [
                steps.load(length_preset), self.index.eq(next_start),
                along.eq(0), step.first.eq(0), row_starts.eq(1),
                next_start.eq(Mux(~gram | (next_start == last_index), 0, next_start + 1)),
                self.gram_address.eq(Mux(rows.last, gram_start, self.gram_address + 1)),
            ]  # fmt: skip
            with m.If(rows.last):
                low_follows = wide & ~low
                m.d.sync += [low.eq(low_follows), summing.eq(low_follows), levelling.eq(~low_follows)]
        with m.If(pass_ends):
            words = select(mode, [plan.vector_words(index) for index in range(plan.order)])
            m.d.sync += [passes.step(), self.vector.eq(self.vector + words), step.first.eq(1)]
            m.d.sync += [levelling.eq(0), summing.eq(~passes.last)]
            with m.If(passes.last):
                more = mode != plan.order - 1
                m.d.sync += [mode.eq(Mux(more, mode + 1, 0)), preparing.eq(more)]
        return m
