"""The protocol as the sequencer's program, and the memory that it works in.

While a request arrives the program only routes its bytes: six instructions a byte on average, and ten at
most, keep up with the fastest line. It judges the request after END. START interrupts it wherever it is,
except while a push goes into the core.
"""

from tensim.hw.ports.link.instructions import PAGE_BYTES, Action, Assembler, Order, Source, Variable
from tensim.hw.ports.link.instructions import Condition as If
from tensim.hw.ports.protocol import (
    BUILD_HASH_BYTES,
    CHECK,
    GEOMETRY_BYTES,
    VERSION,
    Command,
    Marker,
    Status,
)
from tensim.hw.program.description import (
    DESCRIPTION_BYTES,
    IDENTITY_FIELD_BYTES,
    PACKER_SETTING_BYTES,
    RESULT_QUEUE_BYTES,
    offset_of,
)

# The first page. A loop over a field ends where a bit of the pointer rises, which fixes these addresses.
ASKED = Variable(0)  # the model that the request names
COMMAND, NUMBER = Variable(4), Variable(5)
REPLY = Variable(6)  # its header: the version, then
STATUS, QUOTE, HELD = REPLY + 1, REPLY + 2, REPLY + 6
MISFIT = Variable(16)  # not zero if the payload cannot have its length
LENGTH = Variable(17)  # of a buffered payload
LAPS, ROUNDS = Variable(18), Variable(19)  # what is left of a sample: laps of the pointer, rounds of laps
FIRST, END = Variable(20), Variable(21)  # of the reply's payload
LAST_PUSH, PUSH_STATUS, QUEUE_END, POSITION = (Variable(address) for address in range(22, 26))
QUEUE = Variable(PAGE_BYTES - RESULT_QUEUE_BYTES)  # the last push's results, kept for a repeat of it
DESCRIBED = QUEUE - DESCRIPTION_BYTES
BUILD_HASH = DESCRIBED - BUILD_HASH_BYTES
GEOMETRY = BUILD_HASH - GEOMETRY_BYTES
assert POSITION.address < GEOMETRY.address


def variables(build_hash: bytes, geometry: bytes) -> bytes:
    """The first page at power-up."""
    page = bytearray(PAGE_BYTES)
    page[REPLY.address] = VERSION
    for place, value in ((GEOMETRY, geometry), (BUILD_HASH, build_hash[:BUILD_HASH_BYTES])):
        page[place.address : place.address + len(value)] = value
    return bytes(page)


def program() -> list[int]:
    code = Assembler()
    for part in (_header, _payload, _judge, _commit, _push, _reply):
        part(code)
    return code.words()


def _described(name: str) -> Variable:
    return DESCRIBED + offset_of(name)


def _receive(code: Assembler, variable: Variable) -> None:
    code.receive("ended")
    code.store(variable)


def _header(code: Assembler) -> None:
    code.order(Order.CLEAR_CHECK | Order.RELEASE | Order.TIDY)
    code.copy(_described("laps"), LAPS)
    code.copy(_described("rounds"), ROUNDS)
    code.copy(Status.BAD_VERSION, STATUS)
    for variable in (MISFIT, FIRST, END):
        code.store(variable)
    code.receive("ended")
    code.compare(VERSION)
    code.jump("ignore", unless=If.ZERO)
    code.copy(Status.BAD_COMMAND, STATUS)
    _receive(code, COMMAND)
    code.receive("ended")
    code.compare(COMMAND)
    code.jump("ignore", unless=If.ZERO)
    code.store(STATUS)
    for variable in (NUMBER, ASKED, ASKED + 1, ASKED + 2):
        _receive(code, variable)
    # The header's last byte is left to each branch, which spreads the work.
    code.switch(COMMAND, {Command.CLASSIFY: "sample", Command.LOAD: "image"})


def _payload(code: Assembler) -> None:
    """An image or a sample goes to the core at once, before its CRC is known. Any other payload waits."""
    _receive(code, ASKED + 3)
    code.point(0)
    buffer = code.label()
    code.receive("fits")
    code.store(Source.NEXT_BUFFERED)
    code.jump(buffer, unless=If.POINTER_ZERO)
    code.jump("ignore")

    code.label("sample")
    _receive(code, ASKED + 3)
    code.order(Order.ABORT | Order.SAMPLE)
    code.point(_described("first_place"))
    count = code.label()
    code.receive("ended")
    code.load(Source.NEXT_BUFFERED)  # only to advance the pointer
    code.jump(count, unless=If.POINTER_ZERO)
    for left in (LAPS, ROUNDS):
        code.do(Action.DECREMENT, left)
        code.store(left)
        code.jump(count, unless=If.ZERO)
    code.order(Order.RELEASE)
    code.receive("fits")
    code.label("ignore")
    code.receive("ended")
    code.jump("ignore")

    code.label("image")
    _receive(code, ASKED + 3)
    code.order(Order.ABORT | Order.IMAGE)
    code.point(DESCRIBED.address)
    for _ in range(2):  # the signature
        code.receive("ended")
    describe = code.label()
    code.receive("image ended")
    code.store(Source.NEXT_VARIABLE)
    code.jump(describe, unless=If.POINTER_128)
    rest = code.label()
    code.receive("image ended")
    code.jump(rest)
    code.label("image ended")
    code.jump("ended", unless=If.WORD_WAITING)

    code.label("fits")
    code.copy(0, MISFIT)


def _judge(code: Assembler) -> None:
    """Looks for each fault in the order of its status, which reaches "refuse" in the accumulator."""
    code.label("ended")
    code.copy(Source.POINTER, LENGTH)
    code.point(QUOTE.address)
    check = code.label()
    code.receive("check byte")
    code.label("check byte")
    code.store(Source.NEXT_VARIABLE)
    code.compare(Source.CHECK)
    code.jump("checked byte", If.ZERO)
    code.copy(Status.DAMAGED, STATUS)
    code.label("checked byte")
    code.jump(check, unless=If.POINTER_4)
    code.load(Status.DAMAGED)
    code.jump("refuse", If.SHORT)
    code.load(STATUS)
    code.jump("refuse", unless=If.ZERO)
    code.switch(
        COMMAND,
        {
            **dict.fromkeys((Command.PUSH, Command.START, Command.CLASSIFY), "for a model"),
            Command.LOAD: "measure",
            Command.IDENTIFY: "identify",
            Command.DETAIL: "detail",
        },
    )
    code.load(Status.BAD_COMMAND)
    code.jump("refuse")

    for name, first, end in (
        ("identify", BUILD_HASH, DESCRIBED + IDENTITY_FIELD_BYTES),
        ("detail", GEOMETRY, QUEUE),
    ):
        code.label(name)
        code.copy(first.address, FIRST)
        code.copy(end.address, END)
        code.jump("no payload")
    code.label("no payload")
    code.load(LENGTH)
    code.jump("measure", If.ZERO)
    code.label("bad length")
    code.load(Status.BAD_LENGTH)
    code.jump("refuse")

    code.label("wrong model")
    code.load(Status.WRONG_MODEL)
    code.jump("refuse")
    code.label("for a model")
    code.load(Status.NO_MODEL)
    code.jump("refuse", unless=If.NAMED)
    for index in range(CHECK.size):
        code.load(ASKED + index)
        code.compare(HELD + index)
        code.jump("wrong model", unless=If.ZERO)
    code.load(Status.OVERRUN)
    code.jump("refuse", If.OVERRUN)

    code.label("measure")
    code.load(MISFIT)
    code.jump("bad length", unless=If.ZERO)
    code.switch(COMMAND, {Command.PUSH: "push", Command.START: "start", Command.LOAD: "commit"})
    # A classification's reply waits for its result, so that the reply pin means that a result is ready.
    code.load(FIRST)
    code.compare(END)
    code.jump("reply", unless=If.ZERO)
    wait = code.label()
    code.jump(wait, unless=If.RESULT_WAITING)
    code.jump("reply")


def _commit(code: Assembler) -> None:
    code.label("commit")
    code.order(Order.COMMIT)
    for index in range(CHECK.size):  # ample time for the core to judge the image
        code.copy(ASKED + index, HELD + index)
    code.point(QUEUE.address - PACKER_SETTING_BYTES)
    setting = code.label()
    code.load(Source.NEXT_VARIABLE)
    code.order(Order.CONFIGURE)
    code.jump(setting, unless=If.POINTER_128)
    code.load(Status.BAD_IMAGE)
    code.jump("refuse", unless=If.CORE_LOADED)
    code.order(Order.NAME)
    code.jump("reply")


def _push(code: Assembler) -> None:
    """Feeds the buffer to the core, and queues the results until the core has nothing more to do."""
    code.label("start")
    code.order(Order.ABORT | Order.STREAM | Order.HOLD)
    code.label("accept")
    code.order(Order.HOLD)
    code.copy(NUMBER, LAST_PUSH)
    code.copy(QUEUE.address, QUEUE_END)
    code.copy(Status.OK, PUSH_STATUS)
    code.store(POSITION)

    code.label("resume")
    code.point(POSITION)
    code.label("feed")
    code.jump("collect", If.RESULT_WAITING)
    code.jump("feed", If.WORD_WAITING)
    code.load(Source.POINTER)
    code.compare(LENGTH)
    code.jump("fed", If.ZERO)
    code.do(Action.PACK, Source.NEXT_BUFFERED)
    code.jump("feed")

    code.label("collect")
    code.copy(Source.POINTER, POSITION)
    code.point(QUEUE_END)
    code.label("result byte")
    code.load(_described("scores_queued"))
    code.jump("queue", If.VERDICT)
    code.jump("queue", unless=If.ZERO)
    code.label("discard")
    code.load(Source.RESULT)
    code.jump("collected")
    code.label("queue full")
    code.copy(Status.RESULTS_LOST, PUSH_STATUS)
    code.jump("discard")
    code.label("queue")
    code.jump("queue full", unless=If.POINTER_128)
    code.copy(Source.RESULT, Source.NEXT_VARIABLE)
    code.label("collected")
    code.jump("result byte", If.RESULT_WAITING)
    code.copy(Source.POINTER, QUEUE_END)
    code.jump("resume")

    code.label("fed")
    code.jump("feed", If.CORE_BUSY)
    code.label("repeat")
    code.copy(QUEUE.address, FIRST)
    code.copy(QUEUE_END, END)
    code.load(PUSH_STATUS)
    code.jump("reply", If.ZERO)
    code.jump("refuse")

    code.label("push")
    code.jump("out of order", unless=If.STREAMING)
    code.load(LAST_PUSH)
    code.compare(NUMBER)
    code.jump("repeat", If.ZERO)
    code.compare(1)
    code.jump("accept", If.ZERO)
    code.label("out of order")
    code.load(Status.OUT_OF_ORDER)


def _reply(code: Assembler) -> None:
    code.label("refuse")
    code.store(STATUS)
    code.order(Order.REFUSED | Order.TIDY)
    code.copy(FIRST, END)

    code.label("reply")
    code.order(Order.CLEAR_CHECK | Order.RELEASE)
    code.jump("header", If.NAMED)
    # No model has the name 0, the shape 1 and no capacity, which a client of protocol 1 can still parse.
    code.load(0)
    code.point(HELD.address)
    _fill(code, unless=If.POINTER_16)
    code.point(DESCRIBED.address)
    _fill(code, unless=If.POINTER_16)
    _fill(code, when=If.POINTER_16)
    code.copy(1, DESCRIBED)
    _fill(code, unless=If.POINTER_128)

    code.label("header")
    code.do(Action.MARK, Marker.START)
    code.point(REPLY.address)
    header = code.label()
    code.do(Action.SEND, Source.NEXT_VARIABLE)
    code.jump(header, unless=If.POINTER_16)

    code.point(FIRST)
    stored = code.label()
    code.load(Source.POINTER)
    code.compare(END)
    code.jump("result", If.ZERO)
    code.do(Action.SEND, Source.NEXT_VARIABLE)
    code.jump(stored)

    code.label("result")
    code.jump("sent result byte", unless=If.RESULT_WAITING)
    code.do(Action.SEND, Source.RESULT)
    code.label("sent result byte")
    code.jump("result", If.RESULT_BEGUN)

    for _ in range(CHECK.size):  # a send blocks the next instruction once, in which time the CRC moves on
        code.do(Action.SEND, Source.CHECK)
    code.do(Action.MARK, Marker.END)
    code.order(Order.DONE)
    idle = code.label()
    code.jump(idle)


def _fill(code: Assembler, **goes_on: If) -> None:
    again = code.label()
    code.store(Source.NEXT_VARIABLE)
    code.jump(again, **goes_on)
