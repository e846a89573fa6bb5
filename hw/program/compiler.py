"""From an integer model to the jobs that one geometry runs for it."""

from dataclasses import dataclass
from functools import cached_property
from math import prod

from tensim.hw.lib.counters import preset
from tensim.hw.lib.memories import ceil_div
from tensim.hw.program.cycles import Cycles, Timeline
from tensim.hw.program.description import describe
from tensim.hw.program.draft import DoesNotFit, Draft
from tensim.hw.program.geometry import Geometry
from tensim.hw.program.image import image_words, lane_addresses, packed
from tensim.hw.program.job import Source, header_layout
from tensim.hw.program.stages.dense import places
from tensim.hw.program.stages.elementwise import copy
from tensim.hw.program.stages.front import Arrival, Front
from tensim.hw.program.stages.head import answer
from tensim.hw.program.stages.landmarks import LandmarkTasks, gram_modes
from tensim.hw.program.stages.prototypes import compare
from tensim.hw.program.tasks import Task
from tensim.hw.program.words import Packing
from tensim.model.stages import FixedModel

MAX_ORDER = 4  # the link's identity has room for no more
_LEAST_SCRATCH = 16


@dataclass(frozen=True, eq=False)
class Program:
    """`lane_words` and `work_words` are how much of those memories it uses."""

    fixed: FixedModel
    geometry: Geometry
    jobs: tuple[Task, ...]
    arrival: Arrival
    lane_words: int
    work_words: int

    @cached_property
    def packing(self) -> Packing:
        bits, (runs, *run) = self.fixed.input.port.bits, self.arrival.shape
        each = self.geometry.word_elements(bits)
        return Packing(bits, each, prod(run), runs * ceil_div(prod(run), each))

    def _timeline(self) -> Timeline:
        return Timeline(self.jobs, self.geometry, self.packing, self.arrival.stride)

    @cached_property
    def _cycles(self) -> Cycles:
        return self._timeline().first_result()

    @property
    def cycles(self) -> int:
        """From a sample's first word to its verdict, both included, on an idle core with no stalls."""
        return self._cycles.total

    @property
    def cycles_after_input(self) -> int:
        return self._cycles.after_input

    @property
    def stage_cycles(self) -> dict[str, int]:
        """They add up to `cycles`. Waiting for the sample counts as `input`."""
        return self._cycles.by_stage

    @cached_property
    def hop_cycles(self) -> int:
        """The time between two results, of a stream or of samples, while input is always on offer."""
        return self._timeline().between_results()

    def image(self) -> list[int]:
        packing, port = self.packing, self.fixed.input.port
        header = {
            "wide": port.bits == 16, "signed": port.signed, "run_words": preset(packing.run_words),
            "last_advance": self.arrival.stride - (packing.run_words - 1) * packing.word_elements,
        }  # fmt: skip
        bits = packed(header_layout(self.geometry), header)
        return image_words(self.jobs, self.geometry, describe(self.fixed, packing), bits)


def compile_model(fixed: FixedModel, geometry: Geometry) -> Program:
    """The quickest arrangement that fits. Time and memory depend on the model's sizes, not on its numbers."""
    if len(fixed.shape) > MAX_ORDER:
        raise DoesNotFit(
            f"its samples have {len(fixed.shape)} modes, and the gateware takes up to {MAX_ORDER}"
        )
    if not geometry.word_elements(fixed.input.port.bits):
        raise DoesNotFit(
            f"its elements have {fixed.input.port.bits} bits, and the port has {geometry.port_bits}"
        )
    try:
        return _with_scratch(fixed, geometry, frugal=False)
    except DoesNotFit as error:
        if error.memory != "work_words":
            raise
        return _with_scratch(fixed, geometry, frugal=True)


def _with_scratch(fixed: FixedModel, geometry: Geometry, frugal: bool) -> Program:
    """Gram matrices use what the model leaves of the lanes. With less of that they take more jobs."""
    arrival, scratch, least = Arrival.of(fixed, geometry), geometry.lane_words, 0
    while True:
        draft = Draft(geometry, fixed.input.host_scaled, frugal, scratch)
        _write(draft, fixed, arrival)
        _, filled, used = lane_addresses(draft.jobs, geometry)
        if used <= geometry.lane_words:
            return Program(fixed, geometry, tuple(draft.jobs), arrival, used, draft.work_used)
        least = least or max(min(used, filled + _LEAST_SCRATCH), geometry.lane_words + 1)
        scratch = geometry.lane_words - filled
        if scratch < _LEAST_SCRATCH:
            draft.require("lane_words", least)


def _write(draft: Draft, fixed: FixedModel, arrival: Arrival) -> None:
    landmarks, prototypes = fixed.landmarks, fixed.prototypes
    grams = gram_modes(landmarks) if landmarks and draft.geometry.groups > 1 else []
    front = Front(draft, fixed, arrival, grams)
    tensor = front.tensor

    first_prototype = landmarks.feature_count if landmarks else 0
    spill = places(draft, len(prototypes.prototypes)) - len(prototypes.prototypes) if prototypes else 0
    features = draft.tensor((fixed.feature_count,), margin=spill)
    if landmarks:
        bits = 8 if not fixed.features and fixed.input.port.bits == 8 else 15
        LandmarkTasks(draft, landmarks, tensor, bits).add(features.base)
    elif (
        prototypes
        and tensor.source is Source.RING
        and fixed.input.host_scaled
        and prototypes.box != tensor.shape
    ):
        copy(draft, "input", tensor, None)  # an element outside the box can be over-range too
    if prototypes:
        compare(draft, prototypes, tensor, features.base + first_prototype)
    answer(draft, fixed.head, features, fixed.stream.smooth if fixed.stream else 1)
    front.close()
