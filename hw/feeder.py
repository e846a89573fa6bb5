"""Holds the sample and its Gram matrices, and feeds them to the array as tiles and then as passes."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.collector import PLACE
from tensim.hw.gram_store import GramStore
from tensim.hw.latency import TILE_LAG, fetch_latency, operand_latency, store_latency
from tensim.hw.lib.families import Family
from tensim.hw.lib.memories import READ_LATENCY
from tensim.hw.lib.pipeline import Stages, select
from tensim.hw.loader import header_layout
from tensim.hw.logarithm import OCTAVE_BITS
from tensim.hw.normaliser import normalise, window_start
from tensim.hw.passes import PassSequencer
from tensim.hw.plan import Plan
from tensim.hw.sample_store import Intake, SampleStore, element_shape
from tensim.hw.steps import PACE, STEP, Row, later
from tensim.hw.tiles import TileSequencer
from tensim.model.fixed.formats import Form, projection_guard_bits


class Feeder(wiring.Component):
    """Steps are `issued` at once and come out as `step`, with the lanes' `address`, at X - 3.

    `operand` follows at X - 1, and a tile's `rows` and `columns` at X. `blank` and `odd` go with `step`.
    """

    def __init__(self, plan: Plan, family: Family) -> None:
        self._plan, self._family = plan, family
        super().__init__({
            "sample": In(stream.Signature(plan.word_elements * plan.formats.stored.bits)),
            "saturated": Out(1),
            "header": In(header_layout(plan)), "release": In(1), "pace": In(PACE), "issued": Out(STEP),
            "place": In(PLACE), "entry": In(signed(plan.sum_bits)),
            "step": Out(STEP), "address": Out(range(plan.lane_depth)), "blank": Out(1), "odd": Out(1),
            "operand": Out(signed(16)),
            "rows": Out(data.ArrayLayout(element_shape(plan), plan.tile_rows)),
            "columns": Out(data.ArrayLayout(element_shape(plan), plan.tile_columns)),
            "octaves": Out(data.ArrayLayout(OCTAVE_BITS, plan.order)),
            "first_weight": Out(range(plan.lane_depth)),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan, stages = self._plan, Stages(m)
        m.submodules.intake = intake = Intake(plan)
        m.submodules.passes = passes = PassSequencer(plan)
        m.submodules.row_store = store = SampleStore(plan, plan.row_banks, plan.tile_rows, self._family)
        wiring.connect(m, wiring.flipped(self.sample), intake.sample)
        m.d.comb += [
            intake.release.eq(self.release),
            self.saturated.eq(intake.saturated), store.write.eq(intake.write),
            passes.header.eq(self.header), passes.pace.eq(self.pace), self.first_weight.eq(passes.vector),
            self.issued.eq(passes.step), self.rows.eq(store.elements),
        ]  # fmt: skip

        wanted, fetch = Signal.like(store.address), fetch_latency(plan)
        m.d.comb += wanted.eq(passes.element_address)
        m.d.comb += store.address.eq(stages.data(wanted, 1 + fetch - store_latency(plan.row_banks)))
        exponents = [
            stages.data(intake.exponent + projection_guard_bits(size), shape=5) for size in plan.formats.shape
        ]
        value = store.elements[0] if plan.formats.stored.signed else Cat(store.elements[0], 0).as_signed()
        if plan.gram_modes:
            grams = self._gram_path(m, intake, passes, store, wanted)
            m.d.comb += grams.address.eq(stages.data(passes.gram_address, 1 + fetch - READ_LATENCY))
            projects = stages.data(passes.step.row == Row.PROJECT, 1 + fetch)
            value = grams.value if len(plan.gram_modes) == plan.order else Mux(projects, value, grams.value)
            exponents = [
                grams.exponents[mode] if mode in plan.gram_modes else own
                for mode, own in enumerate(exponents)
            ]
        else:
            # The exponent is measured while the first steps are on their way.
            m.d.comb += passes.start.eq(stages.flag(intake.complete))
        m.d.comb += [
            self.octaves[mode].eq(own.shift_left(mode not in plan.gram_modes))
            for mode, own in enumerate(exponents)
        ]
        m.d.comb += self.operand.eq(self._normalised(stages, passes, value, exponents))
        self._delay_steps(m, passes)
        return m

    def _normalised(self, stages: Stages, passes: PassSequencer, value: Any, exponents: list[Any]) -> Any:
        """The 16 bits of `value` that its mode's exponent selects."""
        plan, fetch = self._plan, fetch_latency(self._plan)
        mode = stages.data(passes.mode, fetch - 1)
        low = stages.data(passes.step.row == Row.GRAM_LOW, fetch) if plan.has_wide_gram else Const(0)
        rounds = stages.data(
            select(mode, [int(form is not Form.WIDE_GRAM) for form in plan.formats.forms]), 2
        )
        window = stages.data(window_start(stages.data(select(mode, exponents)), low), shape=OCTAVE_BITS)
        return normalise(stages, value, window, stages.data(low), rounds)

    def _delay_steps(self, m: Module, passes: PassSequencer) -> None:
        """Each step and its lanes' address wait for the operand."""
        plan, stages = self._plan, Stages(m)
        lag, packed = operand_latency(plan) - 3, int(plan.formats.basis_bits == 8)
        level = passes.step.row == Row.LEVEL
        offset = stages.data(Mux(level, 0, passes.index[packed:] + 1))
        m.d.comb += [
            self.step.eq(later(stages, self.issued, lag)),
            self.address.eq(stages.data(stages.data(passes.vector) + offset, lag - 1, self.address.shape())),
            self.blank.eq(stages.data(passes.blank, lag)),
            self.odd.eq(stages.data(passes.index[:1], lag)),
        ]

    def _gram_path(
        self, m: Module, intake: Intake, passes: PassSequencer, row_store: SampleStore, wanted: Signal
    ) -> GramStore:
        plan, stages = self._plan, Stages(m)
        m.submodules.tiles = tiles = TileSequencer(plan)
        m.submodules.grams = grams = GramStore(plan, self._family)
        m.submodules.column_store = column_store = SampleStore(
            plan, plan.column_banks, plan.tile_columns, self._family
        )
        row_lag, column_lag = (
            operand_latency(plan) - store_latency(banks) for banks in (plan.row_banks, plan.column_banks)
        )
        m.d.comb += [
            tiles.arrival.eq(intake.arrival), tiles.release.eq(self.release), tiles.pace.eq(self.pace),
            # Passes wait until the last tile's delayed address has left the row store's port.
            passes.start.eq(stages.flag(tiles.done, TILE_LAG - 1)), passes.built.eq(grams.built),
            grams.place.eq(self.place), grams.entry.eq(self.entry), grams.release.eq(self.release),
            row_store.mode.eq(stages.data(tiles.mode, row_lag)),
            column_store.write.eq(intake.write), column_store.mode.eq(stages.data(tiles.mode, column_lag)),
            column_store.address.eq(stages.data(tiles.column_address, column_lag)),
            self.columns.eq(column_store.elements),
        ]  # fmt: skip
        row_address = stages.data(tiles.row_address, TILE_LAG)
        projecting = len(plan.gram_modes) < plan.order
        with m.If(stages.data(tiles.step.valid, TILE_LAG) if projecting else 1):
            m.d.comb += wanted.eq(row_address)
        m.d.comb += Cat(self.issued.valid, self.issued.last).eq(
            Cat(passes.step.valid | tiles.step.valid, passes.step.last | tiles.step.last)
        )
        with m.If(tiles.step.valid):
            m.d.comb += self.issued.row.eq(Row.TILE)
        return grams
