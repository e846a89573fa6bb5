"""What the core's inner streams should carry for a sample, so that a mismatch can be placed."""

from dataclasses import dataclass

import numpy as np

from tensim.hw.image import in_features, in_slots
from tensim.hw.plan import Plan
from tensim.model.arrays import IntArray
from tensim.model.fixed.logarithm import DISTANCE_BITS, DISTANCE_LIMIT
from tensim.model.stages import FixedModel, Trace

NOWHERE = -1


@dataclass(frozen=True)
class Probe:
    """Each beat's payload starts with `count` values of `bits` bits; `values` lists them all in order.

    `places` has each one's landmark (for the input, its element), or NOWHERE where any value will do.
    """

    bits: int
    count: int
    values: IntArray
    places: IntArray
    place_name: str = "landmark"

    @property
    def beats(self) -> int:
        return len(self.values) // self.count

    def first_difference(self, payloads: list[int]) -> str | None:
        """Where the payloads first depart from the reference, if they do."""
        mask = (1 << self.bits) - 1
        seen = [payload >> unit * self.bits & mask for payload in payloads for unit in range(self.count)]
        for got, wanted, place in zip(seen, self.values.tolist(), self.places.tolist(), strict=False):
            if place != NOWHERE and got != wanted & mask:
                return f"{self.place_name} {place}: {got:#x} where the reference has {wanted & mask:#x}"
        return (
            None
            if len(seen) == len(self.values)
            else f"{len(seen)} values where the reference has {len(self.values)}"
        )


def expected_probes(plan: Plan, fixed: FixedModel, trace: Trace, sample: int) -> dict[str, Probe]:
    """The streams of `Core.probes`, in the order in which data flows."""
    size = fixed.size
    assert trace.landmarks

    def by_slot(values: tuple[IntArray, ...], fill: int = 0) -> IntArray:
        return np.concatenate(
            [in_slots(plan, size, mode, each, fill).ravel() for mode, each in enumerate(values)]
        )

    def by_feature(values: IntArray, fill: int = 0) -> IntArray:
        return np.tile(in_features(plan, size, values, fill), plan.class_passes(size))

    def by_word(values: IntArray) -> IntArray:
        spare = ((0, 0), (0, -plan.run_elements % plan.word_elements))
        return np.pad(values.reshape(-1, plan.run_elements), spare, constant_values=NOWHERE).ravel()

    slots = by_slot(tuple(np.indices(levels.shape)[0] for levels in fixed.paper.levels), NOWHERE)
    features = by_feature(np.arange(size.features) % size.landmarks, NOWHERE)
    distances = by_feature(trace.landmarks.distances[sample])
    elements, units = by_word(np.arange(plan.formats.elements)), plan.term_units
    return {
        "input": Probe(
            plan.formats.stored.bits,
            plan.word_elements,
            by_word(trace.tensors[-1][sample]),
            elements,
            "element",
        ),
        "energy": Probe(
            plan.energy_bits, units, by_slot(tuple(each[sample] for each in trace.landmarks.energies)), slots
        ),
        "term": Probe(
            DISTANCE_BITS + 1, units, by_slot(tuple(each[sample] for each in trace.landmarks.terms)), slots
        ),
        "distance": Probe(
            DISTANCE_BITS + 1, 1, distances, np.where(distances < DISTANCE_LIMIT, features, NOWHERE)
        ),
        "similarity": Probe(16, 1, by_feature(trace.similarities[sample]), features),
    }
