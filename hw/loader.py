"""Takes a model's image apart, a word a clock."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.image import SCALER_WORDS, header
from tensim.hw.lib.counters import Countdown, preset
from tensim.hw.lib.pipeline import Stages
from tensim.hw.plan import Plan
from tensim.hw.plan_record import plan_signature

IMAGE_WORD = data.StructLayout({"data": 16, "last": 1})


def header_layout(plan: Plan) -> data.StructLayout:
    largest = header(plan, plan.capacity)
    return data.StructLayout(
        {name: signed(max(count, 0).bit_length() + 1) for name, count in largest.items()}
    )


def lane_write_layout(plan: Plan) -> data.StructLayout:
    place = {"group": range(plan.groups), "lane": range(plan.group_lanes), "address": range(plan.lane_depth)}
    return data.StructLayout({"valid": 1, **place, "data": 16})


def table_write_layout(plan: Plan) -> data.StructLayout:
    """`index` counts the words of the scaler's table."""
    return data.StructLayout(
        {"valid": 1, "index": range(max(plan.formats.scaler_entries, 1) * SCALER_WORDS), "data": 16}
    )


class Loader(wiring.Component):
    """`loaded` falls after an image's first word. It rises after the last, if the signature is this
    plan's and the length is the header's. `abort` forgets a part-loaded image."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        super().__init__({
            "image": In(stream.Signature(IMAGE_WORD)), "abort": In(1), "loaded": Out(1),
            "header": Out(header_layout(plan)),
            "table": Out(table_write_layout(plan)), "lanes": Out(lane_write_layout(plan)),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan, word, taken = self._plan, self.image.p, self.image.valid
        m.d.comb += self.image.ready.eq(1)
        names = [name for name, _ in self.header.shape()]
        table_words = plan.formats.scaler_entries * SCALER_WORDS
        # A bit each for the signature, the header's words, the table and the lanes; none past the end.
        section = Signal(len(names) + 3, init=1)
        in_table, in_lanes = section[-2], section[-1]
        index = Signal.like(self.table.index)
        group, lane, address = (
            Signal.like(self.lanes[name], name=name) for name in ("group", "lane", "address")
        )
        row, rows = Countdown(plan.lanes, "row", plan.lanes), Countdown(plan.lane_depth, "rows")
        foreign = Signal()

        with m.If(taken):
            m.d.sync += self.loaded.eq(word.last & in_lanes & row.last & rows.last & ~foreign)
            with m.If(section[0]):
                m.d.sync += foreign.eq(word.data != plan_signature(plan))
                m.d.sync += [Cat(index, group, lane, address).eq(0), row.load(preset(plan.lanes))]
            for place, name in enumerate(names, 1):
                with m.If(section[place]):
                    m.d.sync += self.header[name].eq(word.data)
            with m.If(in_lanes):
                row.cycle(m, preset(plan.lanes))
                m.d.sync += lane.eq(lane + 1)
                with m.If(lane == plan.group_lanes - 1):
                    m.d.sync += [lane.eq(0), group.eq(Mux(row.last, 0, group + 1))]
                with m.If(row.last):
                    m.d.sync += [address.eq(address + 1), rows.step()]
                    m.d.sync += in_lanes.eq(~rows.last)
            with m.Elif(in_table):
                m.d.sync += index.eq(index + 1)
                with m.If(index == max(table_words - 1, 0)):
                    m.d.sync += section.eq(section << 1)
            with m.Else():
                m.d.sync += section.eq(
                    Cat(0, section[:-3], *((section[-3], 0) if table_words else (0, section[-3])))
                )
                m.d.sync += rows.load(word.data)  # the header ends with the lanes' depth
        with m.If(self.abort | (taken & word.last)):
            m.d.sync += section.eq(section.init)

        stages = Stages(m)
        held = stages.data(word.data)
        m.d.comb += [
            self.table.eq(Cat(stages.flag(taken & in_table), stages.data(index), held)),
            self.lanes.eq(Cat(stages.flag(taken & in_lanes), stages.data(Cat(group, lane, address)), held)),
        ]
        return m
