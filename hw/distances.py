"""The normalised-difference accumulator: sums each landmark's terms, then plays the sums back."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.latency import playback_latency, table_latency
from tensim.hw.lib.counters import Countdown, preset
from tensim.hw.lib.families import PORTABLE, Family
from tensim.hw.lib.pipeline import Stages, select
from tensim.hw.loader import header_layout
from tensim.hw.logarithm import DISTANCE, term_layout
from tensim.hw.plan import Plan
from tensim.model.fixed.logarithm import DISTANCE_BITS


class DistanceAccumulator(wiring.Component):
    """Terms sweep over the landmarks again and again, `plan.term_units` a clock, until a mode's last.

    After the last mode the sums go out one a clock, once for each pass of classes. A set top bit means
    infinity, whatever the other bits are.
    """

    def __init__(self, plan: Plan, family: Family = PORTABLE) -> None:
        self._plan, self._family = plan, family
        super().__init__({
            "header": In(header_layout(plan)),
            "i": In(stream.Signature(term_layout(plan.term_units))), "o": Out(stream.Signature(DISTANCE)),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan, header, stages = self._plan, self.header, Stages(m)
        units, capacity = plan.term_units, plan.capacity
        depth = plan.padded_features(capacity) // units
        sweep = Countdown(plan.padded_landmarks(capacity) // units, "sweep")
        modes = Countdown(plan.order, "modes", plan.order)
        base, place, swept, midway, occupied = (
            Signal(range(depth)),
            Signal(range(depth)),
            Signal(),
            Signal(),
            Signal(),
        )
        taken = self.i.valid & ~occupied
        summed = taken & self.i.p.last & modes.last
        m.d.comb += self.i.ready.eq(~occupied)
        with m.If(taken):
            sweep.cycle(m, header.sweep)
            m.d.sync += [place.eq(place + 1), midway.eq(1)]
            with m.If(sweep.last):
                m.d.sync += [place.eq(base), swept.eq(1)]
            with m.If(self.i.p.last):
                modes.cycle(m, preset(plan.order))
                following = Mux(modes.last, 0, base + header.mode_stride)
                m.d.sync += [base.eq(following), place.eq(following), sweep.load(header.sweep)]
                m.d.sync += [
                    swept.eq(~modes.last & (header.mode_stride == 0)),
                    occupied.eq(modes.last),
                    midway.eq(0),
                ]
        with m.Elif(~midway):
            m.d.sync += sweep.load(header.sweep)

        out = Stages(m, self.o.ready | ~self.o.valid)
        playing, feature = self._play_back(m, out, summed, occupied)
        read = table_latency(plan.compact)
        write, address = stages.flag(taken, read + 1), stages.data(place, read + 1)
        afresh = stages.flag(taken & ~swept)
        stored = []
        for unit in range(units):
            m.submodules[f"sums_{unit}"] = ram = self._family.ram(DISTANCE_BITS + 1, depth)
            term = stages.data(self.i.p.terms[unit], read)
            if plan.compact:
                before = ram.early
                total = Mux(afresh, term, _added(before, term))
            else:
                before = out.data(Mux(afresh, 0, ram.early))
                total = _added(before, term)
            m.d.comb += [
                ram.enable.eq(out.enable), ram.read_address.eq(Mux(playing, feature[units - 1 :], place)),
                ram.write.eq(write), ram.write_address.eq(address), ram.write_data.eq(stages.data(total)),
            ]  # fmt: skip
            stored.append(before)
        chosen = select(out.data(feature[: units - 1], read), stored)
        m.d.comb += self.o.p.distance.eq(out.data(chosen, playback_latency(plan.compact) - read))
        return m

    def _play_back(self, m: Module, out: Stages, start: Any, occupied: Signal) -> tuple[Signal, Signal]:
        plan, header = self._plan, self.header
        most = plan.padded_features(plan.capacity)
        features, rounds = Countdown(most, "features"), Countdown(plan.class_passes(plan.capacity), "rounds")
        playing, feature = Signal(), Signal(range(most))
        with m.If(~playing):
            m.d.sync += [playing.eq(start), features.load(header.features), rounds.load(header.class_passes)]
        with m.Elif(out.enable):
            features.cycle(m, header.features)
            m.d.sync += feature.eq(Mux(features.last, 0, feature + 1))
            with m.If(features.last):
                m.d.sync += [rounds.step(), playing.eq(~rounds.last)]
        latency = playback_latency(plan.compact)
        m.d.comb += [
            self.o.valid.eq(out.flag(playing, latency)),
            self.o.p.last.eq(out.data(features.last, latency)),
        ]
        with m.If(self.o.ready & out.flag(playing & features.last & rounds.last, latency)):
            m.d.sync += occupied.eq(0)
        return playing, feature


def _added(first: Any, second: Any) -> Any:
    total = first[:-1] + second[:-1]
    return Cat(total[:-1], total[-1] | first[-1] | second[-1])
