"""Everything that a version 1 build fixed, and how a model lies in its lanes."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

from tensim.hw.lib.memories import ceil_div
from tensim.model.errors import CheckFailed
from tensim.model.fixed.formats import OPERAND_BITS, Form, Formats, Size
from tensim.model.stages import FixedModel

MAX_ORDER = 4
MIN_ROW_CLOCKS = 3  # an energy is read, added to and written back before its next row
MIN_SWEEP = 4  # likewise a landmark's distance, between two of its terms


def bank_count(elements_a_clock: int) -> int:
    return 1 << (elements_a_clock - 1).bit_length()


@dataclass(frozen=True)
class Plan:
    """`groups` x `group_lanes` lanes, of which `tile_rows` x `tile_columns` also build Gram matrices."""

    formats: Formats
    capacity: Size
    groups: int
    group_lanes: int
    term_units: int = 1
    tile_rows: int = 1
    tile_columns: int = 1
    word_elements: int = 1
    buffers: int = 1  # sets of results that can wait to be collected
    compact: bool = False  # for the iCE40: shallower pipelines, and results that cannot wait
    single_port_sample: bool = False  # for an iCE40 whose block RAM is too small; projection only

    @property
    def order(self) -> int:
        return len(self.formats.shape)

    @property
    def lanes(self) -> int:
        return self.groups * self.group_lanes

    @property
    def row_clocks(self) -> int:
        """The least time between the ends of two rows: a group takes one lane's sum a clock."""
        return max(self.group_lanes, MIN_ROW_CLOCKS)

    @cached_property
    def gram_modes(self) -> tuple[int, ...]:
        return tuple(mode for mode, form in enumerate(self.formats.forms) if form is not Form.PROJECTION)

    @property
    def overlaps_input(self) -> bool:
        """Whether the first mode's tiles start on the slices that have arrived, ahead of the rest."""
        return not self.compact and 0 in self.gram_modes and self.formats.shape[0] > self.tile_rows

    # The stored sample

    @property
    def row_banks(self) -> int:
        return bank_count(max(self.tile_rows, self.word_elements))

    @property
    def column_banks(self) -> int:
        return bank_count(max(self.tile_columns, self.word_elements))

    @cached_property
    def strides(self) -> tuple[int, ...]:
        """Odd where a tile is read, so that neighbours along any mode lie in different banks."""
        odd = int(max(self.tile_rows, self.tile_columns) > 1)
        strides = [1]
        for size in reversed(self.formats.shape[1:]):
            strides.insert(0, strides[0] * size | odd)
        return tuple(strides)

    @cached_property
    def run_modes(self) -> int:
        """How many of the last modes are stored without a gap."""
        shape = self.formats.shape
        return sum(stride == prod(shape[mode + 1 :]) for mode, stride in enumerate(self.strides))

    @property
    def run_elements(self) -> int:
        return prod(self.formats.shape[-self.run_modes :])

    @property
    def sample_words(self) -> int:
        return self.formats.elements // self.run_elements * ceil_div(self.run_elements, self.word_elements)

    def slice_words(self, slices: int) -> int:
        """The input words that bring the first mode's first `slices` slices."""
        if self.run_modes == self.order:
            return min(ceil_div(slices * self.strides[0], self.word_elements), self.sample_words)
        return min(slices, self.formats.shape[0]) * self.sample_words // self.formats.shape[0]

    def columns(self, mode: int) -> int:
        return self.formats.elements // self.formats.shape[mode]

    # How a model of some size lies in the lanes

    def padded_landmarks(self, size: Size) -> int:
        return max(ceil_div(size.landmarks, self.term_units), MIN_SWEEP) * self.term_units

    def padded_features(self, size: Size) -> int:
        return replace(size, landmarks=self.padded_landmarks(size)).features

    def passes(self, size: Size) -> tuple[int, ...]:
        """For each mode, how many basis vectors each lane takes."""
        return tuple(ceil_div(self.padded_landmarks(size) * rank, self.lanes) for rank in size.ranks)

    def class_passes(self, size: Size) -> int:
        return ceil_div(size.classes, self.lanes)

    def vector_words(self, mode: int) -> int:
        """A level, then a basis vector."""
        return 1 + ceil_div(self.formats.shape[mode] * self.formats.basis_bits, OPERAND_BITS)

    def lane_words(self, size: Size) -> int:
        bases = sum(passes * self.vector_words(mode) for mode, passes in enumerate(self.passes(size)))
        return bases + self.class_passes(size) * (self.padded_features(size) + 1)

    def check(self, fixed: FixedModel) -> None:
        """Refuse a model that this build cannot run, naming every mismatch."""
        wanted, built = _described(fixed.formats), _described(self.formats)
        faults = [
            f"its {name} is {wanted[name]}, the build's {built[name]}"
            for name in built
            if wanted[name] != built[name]
        ]
        size, room = fixed.size, self.capacity
        for name, count, most in (
            ("landmarks", size.landmarks, room.landmarks),
            ("classes", size.classes, room.classes),
        ):
            if count > most:
                faults.append(f"it has {count} {name}, the build holds {most}")
        if any(rank > most for rank, most in zip(size.ranks, room.ranks, strict=False)):
            faults.append(f"its ranks are {_listed(size.ranks)}, the build's at most {_listed(room.ranks)}")
        if size.per_mode and not room.per_mode:
            faults.append("it has a similarity for each mode, the build one for each landmark")
        if faults:
            raise CheckFailed(
                f"the model does not suit this build: {'; '.join(faults)}. "
                "Train it with --like and the build's folder, or build again."
            )


def _listed(values: tuple[int, ...], separator: str = ",") -> str:
    return separator.join(map(str, values))


def _described(formats: Formats) -> dict[str, str]:
    return {
        "shape": _listed(formats.shape, "x"),
        "input type": formats.port.value,
        "scaler": formats.scaler.value,
        "list of forms": ",".join(form.value for form in formats.forms),
        "basis width": f"{formats.basis_bits} bits",
    }
