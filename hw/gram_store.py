"""The sample's Gram matrices, folded so that every row has the same length.

Row `i` holds the entries `(i, i - d)`, cyclically, for `d` from `size // 2` down to 0: off the diagonal
they are doubled. In an even size, the farthest entry belongs to the second half of the rows alone.
"""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.collector import PLACE
from tensim.hw.latency import gram_address_latency, gram_write_latency, place_latency, single_latency
from tensim.hw.lib.families import Family
from tensim.hw.lib.pipeline import BIT_LENGTH_LATENCY, Stages, bit_length, magnitude
from tensim.hw.logarithm import OCTAVE_BITS
from tensim.hw.plan import Plan
from tensim.hw.tiles import TileWalk


class GramStore(wiring.Component):
    """Files the tiles' entries. Each `entry` follows its `place` by the collector's latency.

    A mode's bit of `built` rises with its exponent and stays until `release`. Reads take two clocks.
    """

    def __init__(self, plan: Plan, family: Family) -> None:
        self._plan, self._family = plan, family
        super().__init__({
            "place": In(PLACE), "entry": In(signed(plan.gram_bits - 1)), "release": In(1),
            "built": Out(plan.order), "exponents": Out(data.ArrayLayout(OCTAVE_BITS, plan.order)),
            "address": In(range(plan.gram_starts[-1])), "value": Out(signed(plan.gram_bits)),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan, stages = self._plan, Stages(m)
        m.submodules.ram = ram = self._family.ram(plan.gram_bits, plan.gram_starts[-1])
        m.d.comb += [ram.read_address.eq(self.address), self.value.eq(ram.data)]

        halves = [size // 2 for size in plan.formats.shape]
        tiles = TileWalk(m, plan, halves, plan.gram_starts[-1])
        place = PLACE(stages.flag(self.place.as_value(), place_latency(plan)))
        valid, on_diagonal, address = self._locate(m, place, tiles, halves)
        latency = gram_write_latency(plan)
        entry = stages.data(self.entry, latency - 1 - single_latency(plan))
        lag = latency - gram_address_latency(plan)
        value = stages.data(Mux(stages.data(on_diagonal, lag), entry, entry.shift_left(1)))
        m.d.comb += [
            ram.write.eq(stages.flag(valid, lag)),
            ram.write_address.eq(stages.data(address, lag)),
            ram.write_data.eq(value),
        ]

        seen = Signal(plan.gram_bits - 1)
        ended = stages.flag(place.valid & place.job_ends & tiles.mode_ends, latency + 1 - place_latency(plan))
        with m.If(ended):
            m.d.sync += seen.eq(0)
        with m.Elif(ram.write):
            m.d.sync += seen.eq(seen | magnitude(value))
        exponent, measured = bit_length(stages, seen), stages.flag(ended, BIT_LENGTH_LATENCY)
        turn = Signal(len(plan.gram_modes), init=1)
        with m.If(measured):
            m.d.sync += turn.eq(turn.rotate_left(1))
            for its_turn, mode in zip(turn, plan.gram_modes, strict=True):
                with m.If(its_turn):
                    m.d.sync += [self.exponents[mode].eq(exponent), self.built[mode].eq(1)]
        with m.If(self.release):
            m.d.sync += self.built.eq(0)
        return m

    def _locate(self, m: Module, place: Any, tiles: TileWalk, halves: list[int]) -> tuple[Any, Any, Any]:
        """Whether the entry is kept, whether it is diagonal (a clock earlier), and its address."""
        plan, stages, sizes = self._plan, Stages(m), self._plan.formats.shape
        addresses, half = range(plan.gram_starts[-1]), tiles.of_mode(halves)
        down, across = Signal(range(plan.tile_rows)), Signal(range(plan.tile_columns))
        most = max(halves[mode] for mode in plan.gram_modes)
        scaled_down = Signal(range((plan.tile_rows - 1) * most + 1))
        scaled_across = Signal(range((plan.tile_columns - 1) * most + 1))
        with m.If(place.valid):
            m.d.sync += [across.eq(across + 1), scaled_across.eq(scaled_across + half)]
            with m.If(place.group_ends):
                m.d.sync += [
                    Cat(across, scaled_across).eq(0),
                    down.eq(down + 1),
                    scaled_down.eq(scaled_down + half),
                ]
            with m.If(place.job_ends):
                m.d.sync += Cat(down, scaled_down).eq(0)
                tiles.step(m)

        i, j, mode = (
            stages.data(tiles.row + down),
            stages.data(tiles.column + across),
            stages.data(tiles.mode),
        )
        scaled_i = stages.data(tiles.scaled_row + scaled_down, shape=addresses)
        scaled_j = stages.data(tiles.scaled_column + scaled_across, shape=addresses)

        below, inside = stages.data(i - j), stages.data(i < tiles.of_mode(sizes, mode))
        in_row_i, in_row_j = (
            stages.data(scaled_i + j, shape=addresses),
            stages.data(scaled_j + i, shape=addresses),
        )
        mode = stages.data(mode)

        far = below[:-1] > tiles.of_mode(halves, mode)
        diagonals = [start + half for start, half in zip(plan.gram_starts, halves, strict=False)]
        wrapped = [diagonal - size for diagonal, size in zip(diagonals, sizes, strict=True)]
        offset = stages.data(Mux(far, in_row_j, in_row_i))
        start = stages.data(
            Mux(far, tiles.of_mode(wrapped, mode), tiles.of_mode(diagonals, mode)), shape=addresses
        )
        valid = stages.flag(stages.flag(place.valid, 2) & inside & ~below[-1], 2)
        return valid, stages.data(below == 0), stages.data(start + offset, shape=addresses)
