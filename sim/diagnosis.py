"""Finding the first stage at which the core departs from the integer reference."""

from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from tensim.hw.core import Core
from tensim.hw.image import result_words
from tensim.hw.plan import Plan
from tensim.hw.probes import expected_probes
from tensim.model.arrays import IntArray
from tensim.model.stages import FixedModel
from tensim.sim.playback import PROBE, Playback


class ProbedCore(wiring.Component):
    """A core with an extra output for each inner stream, valid where that stream transfers."""

    def __init__(self, core: Core) -> None:
        self.core = core
        probes = {
            PROBE + name: Out(wiring.Signature({"valid": Out(1), "payload": Out(inner.payload.shape())}))
            for name, inner in core.probes.items()
        }
        super().__init__({**core.signature.members, **probes})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = self.core
        ports = {path: port for path, _, port in self.signature.flatten(self)}
        for path, member, inner in core.signature.flatten(core):
            m.d.comb += ports[path].eq(inner) if member.flow is Out else inner.eq(ports[path])
        for name, inner in core.probes.items():
            probe = getattr(self, PROBE + name)
            m.d.comb += [probe.valid.eq(inner.valid & inner.ready), probe.payload.eq(inner.payload)]
        return m


def first_difference(plan: Plan, fixed: FixedModel, sample: IntArray, played: Playback) -> str:
    """In words, for a ProbedCore's playback whose last sample was `sample`, watched."""
    trace = fixed.trace(sample[None])
    for stage, probe in expected_probes(plan, fixed, trace, 0).items():
        if difference := probe.first_difference(played.beats[PROBE + stage]):
            return f"stage {stage}, {difference}"
    result, expected = played.results[-1], result_words(trace.outcome, 0)
    if len(result) != len(expected):
        return f"stage verdict, {len(result)} words where the reference has {len(expected)}"
    stages = [*(f"score, class {index}" for index in range(fixed.size.classes)), "verdict"]
    for stage, word, wanted in zip(stages, result, expected, strict=True):
        if word != wanted:
            return f"stage {stage}: {word:#x} where the reference has {wanted:#x}"
    return "it did not differ again with the inner streams watched"
