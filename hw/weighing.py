"""The weighted sums' schedule: each lane takes a class, and the similarities are the operands."""

from typing import Any

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.lib.counters import Countdown
from tensim.hw.loader import header_layout
from tensim.hw.logarithm import SIMILARITY
from tensim.hw.plan import Plan
from tensim.hw.steps import PACE, STEP, Row
from tensim.model.fixed.logarithm import K_ONE


class WeightSequencer(wiring.Component):
    """After `start`, makes a row of the similarities for each pass of classes; the bias is its last step."""

    def __init__(self, plan: Plan) -> None:
        self._rows = plan.class_passes(plan.capacity)
        super().__init__({
            "header": In(header_layout(plan)), "start": In(1),
            "first_weight": In(range(plan.lane_depth)), "pace": In(PACE),
            "similarities": In(stream.Signature(SIMILARITY)),
            "step": Out(STEP), "address": Out(range(plan.lane_depth)), "operand": Out(signed(16)),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        source, biasing, rows = self.similarities, Signal(), Countdown(self._rows, "rows")
        taken = source.valid & source.ready
        m.d.comb += [
            self.step.last.eq(biasing & self.pace.may_collect),
            self.step.valid.eq(taken | self.step.last),
            self.step.row.eq(Row.SCORE),
            self.operand.eq(Mux(biasing, K_ONE, source.p.similarity)),
        ]
        with m.If(self.start):
            m.d.sync += self.address.eq(self.first_weight)
        with m.Elif(self.step.valid):
            m.d.sync += self.address.eq(self.address + 1)
        with m.If(self.start):
            m.d.sync += [source.ready.eq(1), rows.load(self.header.class_passes)]
        with m.If(self.step.last):
            m.d.sync += [source.ready.eq(~rows.last), rows.step(), biasing.eq(0)]
        with m.If(taken & source.p.last):
            m.d.sync += [source.ready.eq(0), biasing.eq(1)]
        return m
