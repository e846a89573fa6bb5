"""Checking each of the core's blocks on its own: reference values go in, under stalls on both sides."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.array import MultiplierArray
from tensim.hw.distances import DistanceAccumulator
from tensim.hw.image import SATURATED_BIT, in_slots, model_image, result_words, sample_words
from tensim.hw.loader import Loader
from tensim.hw.logarithm import SimilarityUnit, TermUnit
from tensim.hw.plan import Plan
from tensim.hw.probes import Probe, expected_probes
from tensim.hw.scaler import InputScaler
from tensim.hw.schedule import cycles
from tensim.hw.verdict import Verdict
from tensim.model.arrays import IntArray
from tensim.model.progress import Progress, silent
from tensim.model.stages import FixedModel, Trace
from tensim.sim.runner import run_bench

BENCH = "tensim.sim.benches.blocks"
STALL = 0.3


class Blocks(wiring.Component):
    """The blocks side by side, sharing only the loaded model. Each stream is a port, `BLOCK_STREAM`."""

    def __init__(self, plan: Plan) -> None:
        self._blocks: dict[str, Any] = {
            "loader": Loader(plan),
            "array": MultiplierArray(plan),
            "terms": TermUnit(plan.energy_bits, plan.term_units, plan.compact),
            "distances": DistanceAccumulator(plan),
            "similarity": SimilarityUnit(plan.compact),
            "verdict": Verdict(plan.capacity.classes),
            **({"scaler": InputScaler(plan)} if plan.formats.scaler_entries else {}),
        }
        self._streams = {
            f"{name}_{port}": (getattr(block, port), member.flow)
            for name, block in self._blocks.items()
            for port, member in block.signature.members.items()
            if member.is_signature and "payload" in member.signature.members
        }
        super().__init__({
            name: (In if flow is In else Out)(stream.Signature(inner.payload.shape()))
            for name, (inner, flow) in self._streams.items()
        })  # fmt: skip

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        blocks, loader = self._blocks, self._blocks["loader"]
        for name, block in blocks.items():
            m.submodules[name] = block
        for name, (inner, flow) in self._streams.items():
            source, sink = (getattr(self, name), inner) if flow is In else (inner, getattr(self, name))
            m.d.comb += [
                sink.valid.eq(source.valid),
                sink.payload.eq(source.payload),
                source.ready.eq(sink.ready),
            ]
        m.d.comb += [blocks[name].header.eq(loader.header) for name in ("array", "distances")]
        m.d.comb += blocks["array"].write.eq(loader.lanes)
        if "scaler" in blocks:
            m.d.comb += blocks["scaler"].table.eq(loader.table)
        return m


def _packed(*fields: tuple[IntArray | Sequence[int], int]) -> list[int]:
    """A payload a beat, from fields given as (values, bits); a field may hold several values a beat."""
    beats = len(fields[-1][0])
    payloads, shift = [0] * beats, 0
    for values, bits in fields:
        for column in np.reshape(values, (beats, -1)).T.tolist():
            payloads = [
                payload | (value & (1 << bits) - 1) << shift
                for payload, value in zip(payloads, column, strict=True)
            ]
            shift += bits
    return payloads


def _ends(lengths: Sequence[int]) -> IntArray:
    """1 at the last beat of each run."""
    return np.concatenate([np.arange(length) == length - 1 for length in lengths]).astype(np.int64)


def _inputs(
    plan: Plan, fixed: FixedModel, trace: Trace, sample: int, probes: dict[str, Probe]
) -> dict[str, list[int]]:
    size = fixed.size
    assert trace.landmarks
    beats = [passes * plan.lanes // plan.term_units for passes in plan.passes(size)]
    levels = np.concatenate(
        [in_slots(plan, size, mode, own).ravel() for mode, own in enumerate(fixed.paper.levels)]
    )
    octaves = np.repeat([each[sample] for each in trace.landmarks.octaves], beats)
    mode_ends, row_ends = (
        (_ends(beats), 1),
        (_ends([plan.padded_features(size)] * plan.class_passes(size)), 1),
    )
    energy, term, distance, similarity, stored = (
        (probes[name].values, probes[name].bits)
        for name in ("energy", "term", "distance", "similarity", "input")
    )
    return {
        "array_sample": _packed(stored, (np.zeros(plan.sample_words, np.int64), 0)),
        "array_similarities": _packed(similarity, row_ends),
        "terms_i": _packed(energy, (levels, 16), (octaves, 6), mode_ends),
        "distances_i": _packed(term, mode_ends),
        "similarity_i": _packed(distance, row_ends),
        "verdict_scores": _packed((trace.outcome.scores[sample], 32), (_ends([size.classes]), 1)),
    }


def _outputs(plan: Plan, trace: Trace, sample: int, probes: dict[str, Probe]) -> dict[str, Probe]:
    scores, result = trace.outcome.scores[sample], np.array(result_words(trace.outcome, sample))
    result[-1] &= ~(1 << SATURATED_BIT)  # the flag comes from another block
    return {
        **({"scaler_o": probes["input"]} if plan.formats.scaler_entries else {}),
        "array_energies": probes["energy"],
        "terms_o": probes["term"],
        "distances_o": probes["distance"],
        "similarity_o": probes["similarity"],
        "array_scores": Probe(32, 1, scores, np.arange(len(scores)), "class"),
        "verdict_result": Probe(32, 1, result, np.arange(len(result)), "word"),
    }


def block_mismatches(
    fixed: FixedModel,
    elements: IntArray,
    plan: Plan,
    simulator: str | None = None,
    progress: Progress = silent,
) -> list[str]:
    """One line for each stream and sample in which a block departs from the integer reference."""
    trace = fixed.trace(elements)
    inputs: dict[str, list[int]] = defaultdict(list)
    expected: dict[str, list[Probe]] = defaultdict(list)
    for sample in range(len(elements)):
        probes = expected_probes(plan, fixed, trace, sample)
        for name, payloads in _inputs(plan, fixed, trace, sample, probes).items():
            inputs[name] += payloads
        if plan.formats.scaler_entries:
            inputs["scaler_i"] += sample_words(plan, elements[sample])
        for name, probe in _outputs(plan, trace, sample, probes).items():
            expected[name].append(probe)

    image = model_image(plan, fixed)
    unrefusable = ("array_energies", "array_scores") if plan.compact else ()
    job = {
        "first": {"loader_image": _packed((image, 16), (_ends([len(image)]), 1))},
        "inputs": inputs,
        "outputs": {name: sum(probe.beats for probe in probes) for name, probes in expected.items()},
        "stalls": {name: STALL for name in (*inputs, *expected) if name not in unrefusable},
        "timeout": 4 * cycles(plan, fixed.size).total,
    }
    received = run_bench(Blocks(plan), BENCH, job, simulator=simulator, progress=progress)
    return [line for name, probes in expected.items() for line in _differences(name, probes, received[name])]


def _differences(name: str, probes: list[Probe], payloads: list[int]) -> Iterator[str]:
    for sample, probe in enumerate(probes):
        if difference := probe.first_difference(payloads[sample * probe.beats : (sample + 1) * probe.beats]):
            yield f"stream {name}, sample {sample}, {difference}"
