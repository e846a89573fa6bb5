"""What a bitstream fixes: the array and its memories. Everything about a model is data."""

import zlib
from dataclasses import astuple, dataclass

SUM_BITS = 40  # a lane's sum of one row
MIN_WORK_WORDS = 256  # a job's small counts lie where its target address would


@dataclass(frozen=True)
class Geometry:
    """A geometry changes speed and what fits, never a bit of the result. A word has 16 bits."""

    groups: int  # each takes an operand of its own, and has a finisher
    lanes: int  # in a group
    lane_words: int  # in each lane's memory, for the jobs and the model's constants
    ring_words: int  # for input that has arrived and is still needed
    work_words: int  # for the tensors between stages
    slots: int  # wide accumulators in each finisher
    port_bits: int = 16
    loops: int = 3  # in one job
    deep: bool = False  # longer pipelines for a fast clock, and jobs that are fetched ahead
    single_port_work: bool = False  # the work memory is one large RAM that cannot read while it writes
    total_bits: int = 48  # in a slot

    def __post_init__(self) -> None:
        rules = {
            "1, 2, 4, 8 or 16 groups": self.groups in (1, 2, 4, 8, 16),
            "2 to 32 lanes a group": 2 <= self.lanes <= 32,
            "256 to 65,536 words a lane": 256 <= self.lane_words <= 1 << 16,
            "a ring of 32 words a group or more, and a power of two": self.ring_words >= 32 * self.groups
            and self.ring_words.bit_count() == 1,
            "a work memory in whole 256s of words a group": self.work_words > 0
            and self.work_words % (MIN_WORK_WORDS * self.groups) == 0,
            "32 slots or more, and no more than work words": 32 <= self.slots <= self.work_words,
            "a port of 8, 16, 32 or 64 bits": self.port_bits in (8, 16, 32, 64),
            "3 or 4 loops": self.loops in (3, 4),
            "one group beside a single-port work memory": self.groups == 1 or not self.single_port_work,
            "totals of 48 to 56 bits": 48 <= self.total_bits <= 56,
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise ValueError(f"a geometry needs {' and '.join(broken)}")

    @property
    def group_bits(self) -> int:
        return (self.groups - 1).bit_length()

    @property
    def ring_capacity(self) -> int:
        """The port takes a word while the ring holds fewer elements than this."""
        return self.ring_words - (self.groups if self.groups > 1 else 0)

    @property
    def signature(self) -> int:
        """An image's first word, which ties it to this geometry."""
        return zlib.crc32(repr(tuple(map(int, astuple(self)))).encode()) & 0xFFFF

    def word_elements(self, element_bits: int) -> int:
        """Elements in one input word."""
        return min(self.groups, self.port_bits // element_bits)
