"""The instructions of the link's sequencer, and an assembler for them.

The sequencer has an accumulator, a pointer and two pages of memory, all of bytes.
"""

from dataclasses import dataclass, field
from enum import Enum, Flag

from amaranth.lib import data

PROGRAM_WORDS = 256
PAGE_BYTES = 256


class Source(Enum):
    """Where a value comes from, or where a store puts it."""

    CONSTANT = 0
    POINTER = 1
    RESULT = 2  # takes the next byte of the core's result
    CHECK = 3  # takes the next byte of the CRC, which is not ready for the instruction after it
    REQUEST = 4  # waits for the request's next byte. If the body has ended, jumps to the operand
    VARIABLE = 5  # the first page, at the operand
    NEXT_VARIABLE = 6  # the first page, at the pointer, which then advances
    NEXT_BUFFERED = 7  # the second page, likewise


class Action(Enum):
    """All but the last two leave their value in the accumulator."""

    LOAD = 0
    SEND = 1  # as data of the reply
    MARK = 2  # sends it neither escaped nor counted in the CRC
    PACK = 3  # towards the core
    COMPARE = 4  # the value less the accumulator
    DECREMENT = 5
    POINT = 6
    STORE = 7


class Condition(Enum):
    ALWAYS = 0
    ZERO = 1  # the accumulator
    POINTER_ZERO = 2
    POINTER_4 = 3  # this bit of the pointer is set
    POINTER_16 = 4
    POINTER_128 = 5
    SHORT = 6  # the frame has no room for a header and a CRC
    NAMED = 7  # the core holds a whole model, and the link its name
    STREAMING = 8
    WORD_WAITING = 9  # the packer holds a whole word
    OVERRUN = 10
    CORE_LOADED = 11
    CORE_BUSY = 12
    RESULT_WAITING = 13
    VERDICT = 14  # the waiting byte is of a result's last word
    RESULT_BEGUN = 15


class Order(Flag):
    """Pulses to the rest of the link. One instruction may give several."""

    CLEAR_CHECK = 1
    RELEASE = 2  # received bytes go to the core no more, and a new request may interrupt again
    ABORT = 4  # empties the core and the packer, and ends a stream
    TIDY = 8  # ABORT, unless there is a stream to keep
    IMAGE = 16  # the model is gone, and received bytes are an image
    SAMPLE = 32  # received bytes are a sample
    COMMIT = 64  # the waiting word is the image's last
    CONFIGURE = 128  # the accumulator is the packer's next setting
    NAME = 256
    STREAM = 512
    HOLD = 1024  # a new request must wait
    REFUSED = 2048
    DONE = 4096


class Transfer(data.Struct):
    operand: 8
    source: Source
    action: Action


class Jump(data.Struct):
    target: 8
    condition: Condition
    inverted: 1


class Body(data.Union):
    transfer: Transfer
    jump: Jump
    orders: Order


class Instruction(data.Struct):
    """A transfer, unless one of the two flags is set."""

    body: Body
    is_jump: 1
    is_order: 1


@dataclass(frozen=True)
class Variable:
    address: int

    def __add__(self, offset: int) -> "Variable":
        return Variable(self.address + offset)

    def __sub__(self, offset: int) -> "Variable":
        return Variable(self.address - offset)


Operand = int | Variable | Source


@dataclass
class Assembler:
    """Collects instructions. A label may be used before it is placed."""

    _lines: list[tuple[int, str | None]] = field(default_factory=list)
    _labels: dict[str, int] = field(default_factory=dict)

    def label(self, name: str | None = None) -> str:
        """Name the next instruction."""
        name = name or f"line {len(self._lines)}"
        assert name not in self._labels, name
        self._labels[name] = len(self._lines)
        return name

    def do(self, action: Action, operand: Operand, target: str | None = None) -> None:
        if isinstance(operand, Source):
            source, number = operand, 0
        elif isinstance(operand, Variable):
            source, number = Source.VARIABLE, operand.address
        else:
            source, number = Source.CONSTANT, operand % PAGE_BYTES
        self._add({"body": {"transfer": {"operand": number, "source": source, "action": action}}}, target)

    def load(self, operand: Operand) -> None:
        self.do(Action.LOAD, operand)

    def compare(self, operand: Operand) -> None:
        self.do(Action.COMPARE, operand)

    def point(self, operand: Operand) -> None:
        self.do(Action.POINT, operand)

    def store(self, place: Variable | Source) -> None:
        self.do(Action.STORE, place)

    def copy(self, operand: Operand, place: Variable | Source) -> None:
        self.load(operand)
        self.store(place)

    def receive(self, at_end: str) -> None:
        self.do(Action.LOAD, Source.REQUEST, at_end)

    def order(self, orders: Order) -> None:
        self._add({"is_order": 1, "body": {"orders": orders}})

    def jump(self, target: str, when: Condition = Condition.ALWAYS, unless: Condition | None = None) -> None:
        jump = {"condition": when if unless is None else unless, "inverted": unless is not None}
        self._add({"is_jump": 1, "body": {"jump": jump}}, target)

    def switch(self, variable: Variable, cases: dict[int, str]) -> None:
        """Jump to the label of the variable's value, or go on."""
        self.load(variable)
        # Each comparison negates the accumulator, which so holds sign * (variable - the last case).
        sign, last = 1, 0
        for value, target in cases.items():
            self.compare(sign * (value - last))
            self.jump(target, Condition.ZERO)
            sign, last = -sign, value

    def words(self) -> list[int]:
        assert len(self._lines) <= PROGRAM_WORDS, f"{len(self._lines)} instructions do not fit"
        return [word | (self._labels[target] if target else 0) for word, target in self._lines]

    def _add(self, fields: dict[str, object], target: str | None = None) -> None:
        self._lines.append((Instruction.const(fields).as_bits(), target))
