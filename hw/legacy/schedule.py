"""The version 1 core's exact latency, clock by clock, without simulating it."""

from collections.abc import Callable
from functools import cache, partial

from tensim.hw.legacy import latency
from tensim.hw.legacy.plan import Plan
from tensim.hw.lib.memories import ceil_div
from tensim.model.fixed.formats import Form, Size, row_layout

_TO_FIRST_STEP = 5  # from the last input word: the port's register, the write, and starting a sequencer
_WHOLE_TO_STEP = 3  # the part of that after the intake has the word
_PAUSE_TO_STEP = 4  # from a band of tiles that outran the input, if the next one's slices are there
_TILES_TO_PASSES = latency.TILE_LAG + 1
_WRITE_TO_BUILT = 5  # a Gram matrix's exponent is measured, and the passes see it
_ANSWER_TO_FREE = 2  # the pacer hears that a buffer is empty
_WEIGHT_STEP_TO_BUS = 3
_SCORE_TO_VERDICT = 5
_LONG_AGO = -(1 << 20)


class _Array:
    """When rows end, given the pacer's two rules, and when their results have been read."""

    def __init__(self, plan: Plan, first_step: int) -> None:
        self._spacing = plan.row_clocks
        self._to_free = latency.read_latency(plan) + _ANSWER_TO_FREE
        self.next_step = first_step
        self.ended = self.read = _LONG_AGO
        self._free = [_LONG_AGO] * plan.buffers

    def rows(self, count: int, length: int) -> None:
        first = max(self.next_step + length - 1, self.ended + self._spacing)
        self.ended = first + (count - 1) * max(length, self._spacing)
        self.next_step = self.ended + 1

    def collected_row(self, length: int, to_result: int, reads: int) -> None:
        self.next_step = max(self.next_step, self._free.pop(0) - length + 1)
        self.rows(1, length)
        self.read = max(self.ended + to_result, self.read + 2) + reads - 1
        self._free.append(self.read + self._to_free)

    def repeat(self, count: int, action: Callable[[], None]) -> None:
        """`action`, `count` times. Once the timing recurs, whole periods are skipped."""
        seen: dict[tuple[int, ...], tuple[int, int]] = {}
        while count:
            action()
            count -= 1
            state = tuple(time - self.ended for time in (self.read, *self._free))
            if state in seen:
                earlier_count, earlier_end = seen[state]
                periods, count = divmod(count, earlier_count - count)
                skipped = periods * (self.ended - earlier_end)
                self.next_step, self.ended, self.read = (
                    self.next_step + skipped,
                    self.ended + skipped,
                    self.read + skipped,
                )
                self._free = [time + skipped for time in self._free]
                seen.clear()
            seen[state] = count, self.ended


@cache
def _band_tiles(size: int, rows: int, columns: int) -> list[int]:
    """The tiles in each band of `rows` rows that cover a lower triangle."""
    return [ceil_div(min(top + rows, size), columns) for top in range(0, size, rows)]


def _first_step(plan: Plan, slices: int) -> int:
    """The earliest step that reads the first mode's first `slices` slices."""
    scaling = latency.SCALER_LATENCY if plan.formats.scaler_entries else 0
    return plan.slice_words(slices) - 1 + scaling + _TO_FIRST_STEP


def _tiles_during_input(plan: Plan, array: _Array, bands: list[int], tile: Callable[[], None]) -> int:
    """Runs the bands up to the first that ends with the sample whole, and counts their tiles."""
    whole = _first_step(plan, plan.formats.shape[0]) - _WHOLE_TO_STEP
    for done, count in enumerate(bands, 1):
        array.repeat(count, tile)
        if array.ended >= whole:
            break
        array.next_step = max(array.ended + _PAUSE_TO_STEP, _first_step(plan, (done + 1) * plan.tile_rows))
    return sum(bands[:done])


def _build_grams(plan: Plan, array: _Array) -> dict[int, int]:
    """When each Gram mode's passes can begin."""
    built, entries = {}, plan.tile_rows * plan.tile_columns
    to_result = latency.operand_latency(plan) + latency.result_latency(plan, energies=False)
    for mode in plan.gram_modes:
        tile = partial(array.collected_row, plan.columns(mode), to_result, entries)
        bands = _band_tiles(plan.formats.shape[mode], plan.tile_rows, plan.tile_columns)
        early = _tiles_during_input(plan, array, bands, tile) if mode == 0 and plan.overlaps_input else 0
        array.repeat(sum(bands) - early, tile)
        built[mode] = array.read + latency.gram_write_latency(plan) + _WRITE_TO_BUILT
        array.next_step = array.ended + (_TILES_TO_PASSES if mode == plan.gram_modes[-1] else 2)
    return built


def _one_pass(plan: Plan, array: _Array, mode: int, form: Form) -> None:
    array.rows(*row_layout(plan.formats.shape, mode, form))
    to_result = latency.operand_latency(plan) + latency.result_latency(plan, energies=True)
    array.collected_row(1, to_result, plan.lanes // plan.term_units)


def cycles(plan: Plan, size: Size) -> int:
    """For a model of this `size`, with input that never pauses and a result that is never refused."""
    formats = plan.formats
    array = _Array(plan, _first_step(plan, plan.tile_rows if plan.overlaps_input else formats.shape[0]))
    built = _build_grams(plan, array)
    for mode, (form, passes) in enumerate(zip(formats.forms, plan.passes(size), strict=True)):
        array.next_step = max(array.next_step, built.get(mode, 0))
        array.repeat(passes, partial(_one_pass, plan, array, mode, form))
        array.next_step = array.ended + 2

    root = latency.root_latency(plan.compact)
    last_term = array.read + latency.collector_latency(plan) + root
    array.next_step = last_term + 1 + latency.playback_latency(plan.compact) + root
    to_result = _WEIGHT_STEP_TO_BUS + latency.result_latency(plan, energies=False)
    weigh = partial(array.collected_row, plan.padded_features(size) + 1, to_result)
    array.repeat(plan.class_passes(size) - 1, partial(weigh, plan.lanes))
    weigh((size.classes - 1) % plan.lanes + 1)
    return array.read + latency.single_latency(plan) + _SCORE_TO_VERDICT + 1
