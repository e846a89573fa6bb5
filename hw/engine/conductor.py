"""Follows each row's items through the finishers, which all work in step, and says where they go."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.engine.finisher import control_layout
from tensim.hw.engine.tokens import Line, groups_in_use, step_layout, step_line, walk
from tensim.hw.lib.counters import Countdown
from tensim.hw.lib.pipeline import Stages, highest, select
from tensim.hw.program.geometry import Geometry
from tensim.hw.program.job import EXPONENT_BITS, EXPONENTS, Addend, Doubling, Sink, finish_layout, level_shape
from tensim.hw.program.timing import WALK_LATENCY, timing_of

_WORD_SINKS = Sink.NARROW, Sink.LEVEL, Sink.SIMILARITY


class Conductor(wiring.Component):
    """Times here count from an item's total. What goes to the groups is the timing's `relay` early.

    Members
    -------
    finish, start : the job, and a pulse in the clock in which it is new
    stale : the job before is done, and `finish` is about to change
    control, doubled : for the finishers
    lengths : from them
    writes, target : the groups whose word is to be stored, and where; `relay` before the words
    item, final, group : at the total; whether it is the job's last, and whose a score is
    """

    def __init__(self, geometry: Geometry) -> None:
        self._geometry, self._timing = geometry, timing_of(geometry)
        super().__init__({
            "finish": In(finish_layout(geometry)), "start": In(1), "stale": In(1),
            "step": In(step_layout(geometry)),
            "control": Out(control_layout(geometry)), "doubled": Out(geometry.groups),
            "lengths": In(data.ArrayLayout(EXPONENT_BITS, geometry.groups)),
            "writes": Out(geometry.groups), "target": Out(range(geometry.work_words)),
            "item": Out(1), "final": Out(1), "group": Out(geometry.group_bits),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        geometry, timing, finish, control = self._geometry, self._timing, self.finish, self.control
        stages, relay = Stages(m), timing.relay
        self._goes_to = {sink: stages.data(finish.sink == sink) for sink in Sink}
        adds = {addend: stages.data(finish.addend == addend) for addend in Addend}
        items = self._items(m, adds[Addend.PRODUCT])
        announced = -1 - timing.item_lead

        slot = walk(
            m, geometry, finish.slot, self.start, finish.slot.base,
            items.at(announced, "valid"), items.at(announced, "level"),
        )  # fmt: skip
        target, has_term = self._target(m, items)
        afresh, is_term = items.at(-2 - relay, "afresh"), self._goes_to[Sink.TERM]
        m.d.comb += [
            control.product.eq(finish.product), control.narrowing.eq(finish.narrowing),
            control.offset.eq(self._offset(m, items)),
            control.takes_sum.eq(adds[Addend.SUM]), control.takes_product.eq(adds[Addend.PRODUCT]),
            control.writes_term.eq(is_term), control.gives_level.eq(self._goes_to[Sink.LEVEL]),
            control.gives_similarity.eq(self._goes_to[Sink.SIMILARITY]),
            control.slot.eq(slot[geometry.group_bits :]),
            control.recalls.eq(~afresh | adds[Addend.RUNNING]),
            control.takes_total.eq(~afresh & adds[Addend.RUNNING]),
            control.write.eq(has_term | items.at(-relay, "valid") & self._goes_to[Sink.KEEP]),
            control.write_slot.eq(Mux(is_term, target, stages.data(control.slot, 3))),
            self.target.eq(target),
            self.doubled.eq(items.at(-1 - relay, "doubled")),
            self.item.eq(items.at(0, "valid")), self.final.eq(items.at(0, "level") == geometry.loops),
            self.group.eq(stages.data(slot[: geometry.group_bits], 3 + relay)),
        ]  # fmt: skip
        return m

    def _items(self, m: Module, multiplies: Any) -> Line:
        """Counts out each row's items, from as long before their totals as their slots' addresses take."""
        geometry, timing, finish = self._geometry, self._timing, self.finish
        steps, lead = step_line(m, self.step), timing.item_lead + 2
        cases = [(Addend.SUM, Sink.KEEP), (Addend.PRODUCT, Sink.KEEP), (Addend.NOTHING, Sink.TERM)]
        compares = self._goes_to[Sink.TERM] | self._goes_to[Sink.LEVEL]

        def of_row(name: str) -> Any:
            plain, *others = (steps.at(timing.total_at(*case) - lead, name) for case in cases)
            return highest([multiplies, compares], others, plain)

        left = Countdown(geometry.lanes, "items")
        valid, afresh, last_turn = Signal(), Signal(reset_less=True), Signal(reset_less=True)
        level = Signal(level_shape(geometry), reset_less=True)
        begins, row_level, row_last_turn = map(of_row, ("ends_row", "level", "last_turn"))
        with m.If(begins):
            m.d.sync += [valid.eq(1), left.load(finish["items"]), last_turn.eq(row_last_turn)]
            m.d.sync += [afresh.eq(level >= finish.afresh), level.eq(row_level)]
        with m.Else():
            m.d.sync += [valid.eq(valid & ~left.last), left.step()]
        with m.If(self.start):
            m.d.sync += level.eq(geometry.loops)
        values = {
            "level": Mux(left.last, level, 0), "afresh": afresh, "last_turn": last_turn,
            "doubled": self._doubled(m, begins),
        }  # fmt: skip
        # The taps move with the job, so one job's items must not reach the next one's later taps.
        return Line(m, 1 - lead, {"valid": valid}, values, clear=self.stale)

    def _doubled(self, m: Module, begins: Any) -> Any:
        """Group `g`'s item is on the diagonal where its lane, less the rows above, is `g`."""
        geometry, kind = self._geometry, self.finish.doubling
        shape = signed((geometry.lanes + geometry.groups).bit_length() + 1)
        first, place = (Signal(shape, name=name, reset_less=True) for name in ("first", "place"))
        m.d.sync += place.eq(Mux(begins, first, place + 1))
        with m.If(self.start):
            m.d.sync += first.eq(0)
        with m.Elif(begins & (first > -geometry.lanes)):
            m.d.sync += first.eq(first - geometry.groups)
        off_diagonal = Cat(place != group for group in range(geometry.groups))
        return Mux(kind == Doubling.ALL, -1, Mux(kind == Doubling.OFF_DIAGONAL, off_diagonal, 0))[
            : geometry.groups
        ]

    def _target(self, m: Module, items: Line) -> tuple[Any, Any]:
        """The address of a word or a term, and whether a term is due. It drives `writes` for the words."""
        timing, stages, fields = self._timing, Stages(m), self.finish.target.walk
        sinks, which = [*_WORD_SINKS, Sink.TERM], stages.data(self.finish.sink[:2])

        def of_item(name: str) -> Any:
            taps = [items.at(timing.sink(sink) - timing.relay - WALK_LATENCY - 1, name) for sink in sinks]
            return select(which, taps)

        has_target = Cat(self._goes_to[sink] for sink in sinks).any()
        valid, level = stages.flag(of_item("valid") & has_target), stages.data(of_item("level"))
        groups = groups_in_use(self.finish, stages.data(of_item("last_turn")))
        is_term = self._goes_to[Sink.TERM]
        m.d.comb += self.writes.eq(stages.flag(Mux(valid & ~is_term, groups, 0), WALK_LATENCY))
        address = walk(m, self._geometry, fields, self.start, fields.base, valid, level)
        return address, stages.flag(valid & is_term, WALK_LATENCY)

    def _offset(self, m: Module, items: Line) -> Any:
        """Keeps each mode's exponent, from its measuring to the sample's result."""
        timing, stages, finish = self._timing, Stages(m), self.finish
        lengths = [stages.data(length, timing.slack) for length in self.lengths]
        while len(lengths) > 1:
            pairs = zip(lengths[::2], lengths[1::2], strict=True)
            lengths = [stages.data(Mux(first > second, first, second)) for first, second in pairs]
        exponents = [Signal(EXPONENT_BITS, name=f"exponent_{index}") for index in range(EXPONENTS)]
        exponent = select(finish.exponent, exponents)
        measured = items.at(timing.measured - 1, "valid") & finish.measures
        answered = stages.flag(self._goes_to[Sink.EMIT] & self.item)
        for index, register in enumerate(exponents):
            mine = stages.flag(measured & (finish.exponent == index))
            with m.If(answered):
                m.d.sync += register.eq(0)
            with m.Elif(mine & (lengths[0] > register)):
                m.d.sync += register.eq(lengths[0])
        once, twice = finish.exponent_weight
        weighted = stages.data(Mux(twice, exponent << 1, Mux(once, exponent, 0)))
        return stages.data(finish.offset + weighted, shape=signed(8))
