"""The whole classifier behind three streams."""

from typing import Any

from amaranth import Cat, ClockDomain, ClockSignal, DomainRenamer, Module, ResetInserter, ResetSignal, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.array import MultiplierArray
from tensim.hw.distances import DistanceAccumulator
from tensim.hw.lib.counters import Countdown, preset
from tensim.hw.lib.families import FAMILIES
from tensim.hw.lib.pipeline import Stages
from tensim.hw.loader import IMAGE_WORD, Loader
from tensim.hw.logarithm import SimilarityUnit, TermUnit
from tensim.hw.plan import Plan
from tensim.hw.scaler import InputScaler
from tensim.hw.verdict import RESULT_WORD, Verdict


class Core(wiring.Component):
    """Loads a model's `image`, and answers each `sample` with a `result`; `tensim.hw.image` has the words.

    It works on one sample at a time and is `busy` from its first word until its result has gone. Without
    a whole model, the result is one word that says so. A clock of `abort` drops a sample, its result or a
    part-loaded image; a reset drops the model too. `tensim.hw.schedule` gives the exact latency.

    `probes` are the inner streams whose beats `tensim.hw.probes` predicts.
    """

    def __init__(self, plan: Plan, family_name: str | None = None) -> None:
        family = FAMILIES[family_name or "portable"]
        self._plan, self._family = plan, family
        self._array = MultiplierArray(plan, family)
        self._terms = TermUnit(plan.energy_bits, plan.term_units, plan.compact, family)
        self._distances = DistanceAccumulator(plan, family)
        self._similarities = SimilarityUnit(plan.compact, family)
        self.probes = {
            "input": self._array.sample,
            "energy": self._array.energies,
            "term": self._terms.o,
            "distance": self._distances.o,
            "similarity": self._similarities.o,
        }
        super().__init__({
            "image": In(stream.Signature(IMAGE_WORD)), "sample": In(stream.Signature(plan.port_bits)),
            "result": Out(stream.Signature(RESULT_WORD)), "abort": In(1), "loaded": Out(1), "busy": Out(1),
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plan, array, terms, distances = self._plan, self._array, self._terms, self._distances
        m.submodules.loader = loader = Loader(plan)
        m.d.comb += [
            self.image.ready.eq(~self.busy), loader.image.valid.eq(self.image.valid & ~self.busy),
            loader.image.p.eq(self.image.p), loader.abort.eq(self.abort), self.loaded.eq(loader.loaded),
            array.header.eq(loader.header), array.write.eq(loader.lanes), distances.header.eq(loader.header),
        ]  # fmt: skip

        words, unloaded, refuse = self._admit(m)
        dropped = self.abort | ResetSignal()
        blocks = {"array": array, "terms": terms, "distances": distances, "similarities": self._similarities}
        if plan.formats.scaler_entries:
            blocks["scaler"] = scaler = InputScaler(plan, self._family)
            m.d.comb += scaler.table.eq(loader.table)
            _connect_unrefused(m, words, scaler.i)
            words = scaler.o
        for name, block in blocks.items():
            _add_with_own_reset(m, name, block, dropped | unloaded | ~self.loaded)

        verdict = Verdict(plan.capacity.classes, self._family)
        m.submodules.verdict = ResetInserter(self.abort | Stages(m).data(dropped))(verdict)
        m.d.comb += [verdict.saturated.eq(array.saturated), verdict.refuse.eq(refuse)]
        _connect_unrefused(m, words, array.sample)
        _connect_unrefused(m, array.energies, terms.i)
        _connect_unrefused(m, terms.o, distances.i)
        wiring.connect(m, distances.o, self._similarities.i)
        one_row = plan.class_passes(plan.capacity) == 1
        (_connect_unrefused if one_row else wiring.connect)(m, self._similarities.o, array.similarities)
        _connect_unrefused(m, array.scores, verdict.scores)
        wiring.connect(m, verdict.result, wiring.flipped(self.result))
        return m

    def _admit(self, m: Module) -> tuple[stream.Interface, Signal, Any]:
        """Lets one sample in: its words, whether it met no model, and the pulse that then answers it."""
        count = self._plan.sample_words
        left = Countdown(count, "words", count)
        waiting, unloaded, refused = Signal(), Signal(), Signal()
        words = self.sample.signature.flip().create(path=("words",))
        taken = self.sample.valid & ~waiting
        m.d.comb += [self.sample.ready.eq(~waiting), words.p.eq(Stages(m).data(self.sample.p))]
        m.d.sync += [words.valid.eq(taken), refused.eq(waiting & unloaded)]
        with m.If(taken):
            left.cycle(m, preset(count))
            m.d.sync += [self.busy.eq(1), waiting.eq(left.last)]
        with m.If((taken | self.busy) & ~self.loaded):
            m.d.sync += unloaded.eq(1)
        with m.If(self.abort | (self.result.valid & self.result.ready & self.result.p.last)):
            m.d.sync += Cat(self.busy, waiting, unloaded, refused).eq(0)
        with m.If(self.abort):
            m.d.sync += [left.load(preset(count)), words.valid.eq(0)]
        return words, unloaded, Stages(m).flag(waiting & unloaded & ~refused & ~self.abort)


def _connect_unrefused(m: Module, source: Any, sink: Any) -> None:
    """With one sample in flight this sink is always ready. Saying so removes the stall logic upstream."""
    m.d.comb += [sink.valid.eq(source.valid), sink.payload.eq(source.payload), source.ready.eq(1)]


def _add_with_own_reset(m: Module, name: str, block: wiring.Component, reset: Any) -> None:
    """The block is reset a clock late, from a register of its own: one net for all would limit the clock."""
    domain = ClockDomain(f"{name}_sync", local=True)
    m.domains += domain
    m.d.comb += [domain.clk.eq(ClockSignal()), domain.rst.eq(Stages(m).local(reset))]
    m.submodules[name] = DomainRenamer(domain.name)(block)
