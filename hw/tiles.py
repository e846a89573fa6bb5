"""Building Gram matrices on the array: each tile of the lower triangle is one row of dot products."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.lib.counters import Odometer
from tensim.hw.lib.pipeline import Stages, select
from tensim.hw.plan import Plan
from tensim.hw.sample_store import arrival_layout
from tensim.hw.steps import PACE, STEP, Row, column_loops


class TileWalk:
    """The corner of the current tile, mode by mode, also multiplied by each mode's `scale`.

    The end flags are registers: they hold from the second clock after a step.
    """

    def __init__(self, m: Module, plan: Plan, scales: Sequence[int], scaled_range: int) -> None:
        self._plan, self._scales = plan, scales
        self.mode = Signal(range(plan.order), init=plan.gram_modes[0])
        largest = max(plan.formats.shape[mode] for mode in plan.gram_modes)
        self.row, self.column = Signal(range(largest)), Signal(range(largest))
        self.scaled_row, self.scaled_column = Signal(range(scaled_range)), Signal(range(scaled_range))
        stages, sizes = Stages(m), plan.formats.shape
        at_edge = self.column >= self.of_mode([max(size - plan.tile_columns, 0) for size in sizes])
        self.band_ends = stages.data(at_edge | (self.column + plan.tile_columns >= self.row + plan.tile_rows))
        self._last_row = stages.data(
            self.row >= self.of_mode([max(size - plan.tile_rows, 0) for size in sizes])
        )
        self.mode_ends = self.band_ends & self._last_row
        self.last_mode = self.mode == plan.gram_modes[-1]

    def of_mode(self, values: Sequence[int], mode: Any = None) -> Any:
        """The value for the current mode, or for `mode`. Projected modes never come up."""
        modes = self._plan.gram_modes
        usable = [value if index in modes else values[modes[0]] for index, value in enumerate(values)]
        return select(self.mode if mode is None else mode, usable)

    def step(self, m: Module) -> None:
        plan, modes = self._plan, self._plan.gram_modes
        with m.If(~self.band_ends):
            across = self.of_mode([plan.tile_columns * scale for scale in self._scales])
            m.d.sync += [
                self.column.eq(self.column + plan.tile_columns),
                self.scaled_column.eq(self.scaled_column + across),
            ]
        with m.Else():
            down = self.of_mode([plan.tile_rows * scale for scale in self._scales])
            m.d.sync += [self.row.eq(self.row + plan.tile_rows), self.scaled_row.eq(self.scaled_row + down)]
            m.d.sync += Cat(self.column, self.scaled_column).eq(0)
            with m.If(self._last_row):
                following = [
                    next((later for later in modes if later > mode), modes[0]) for mode in range(plan.order)
                ]
                m.d.sync += [Cat(self.row, self.scaled_row).eq(0), self.mode.eq(self.of_mode(following))]


class TileSequencer(wiring.Component):
    """Steps through every tile's columns. `done` pulses with the last step, and `release` rearms it.

    A band of the first mode's tiles reads no slice below its own, so it need not wait for the rest.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        address = range(plan.stored_elements)
        super().__init__({
            "arrival": In(arrival_layout(plan)), "release": In(1),
            "pace": In(PACE), "step": Out(STEP), "done": Out(1),
            "mode": Out(range(plan.order)), "row_address": Out(address), "column_address": Out(address),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan = self._plan
        tiles = TileWalk(m, plan, plan.strides, plan.stored_elements)
        nests = [column_loops(plan, mode) if mode in plan.gram_modes else [] for mode in range(plan.order)]
        columns = Odometer(nests, tiles.mode, plan.stored_elements)
        preparing, running = Signal(), Signal()
        m.d.comb += [
            self.step.valid.eq(running & (~columns.last | self.pace.may_collect)),
            self.step.last.eq(running & columns.last & self.pace.may_collect),
            self.step.row.eq(Row.TILE),
            self.done.eq(self.step.last & tiles.mode_ends & tiles.last_mode),
            self.mode.eq(tiles.mode),
            self.row_address.eq(columns.address + tiles.scaled_row),
            self.column_address.eq(columns.address + tiles.scaled_column),
        ]
        mode_ended = self.step.last & tiles.mode_ends
        paused, resumes = self._await_input(m, tiles)
        m.d.sync += preparing.eq(resumes | (mode_ended & ~tiles.last_mode))
        m.d.sync += running.eq(Mux(mode_ended | paused, 0, running | preparing))
        with m.If(preparing):
            columns.restart(m)
        with m.Elif(self.step.valid):
            columns.step(m)
        with m.If(self.step.last):
            tiles.step(m)
        return m

    def _await_input(self, m: Module, tiles: TileWalk) -> tuple[Any, Any]:
        """Pulses: a band has ended before the input, and the next band's slices are there."""
        plan, stages, whole = self._plan, Stages(m), self.arrival.whole
        paused, arrived = Const(0), whole
        if plan.overlaps_input:
            paused = self.step.last & tiles.band_ends & ~whole
            arrived |= self.arrival.filled >= tiles.scaled_row + plan.tile_rows * plan.strides[0]
        waiting, arrived = Signal(init=1), stages.flag(arrived)
        m.d.sync += waiting.eq(stages.flag(paused | self.release) | (waiting & ~arrived))
        return paused, waiting & arrived
