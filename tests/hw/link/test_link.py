# amaranth: UnusedElaboratable=no
"""The link's RTL, from the pins, around a small core whose speed a test can choose."""

import struct
import zlib
from contextlib import closing

import pytest
from amaranth import Module, Signal
from amaranth.lib import wiring
from simulated_port import SimulatedPort

from tensim.boards.host.exchange import END, Exchanger
from tensim.hw.link.link import PINS, Link
from tensim.hw.link.protocol import (
    BAUD,
    MIN_CLOCKS_PER_BIT,
    Command,
    Marker,
    Reply,
    Request,
    Status,
    frame,
)
from tensim.model.errors import InputError, ToolMissing
from tensim.sim.emulator_line import Leds, compile_device

IDENTITY = bytes(range(0x80, 0xC0))  # has every marker in it
SAMPLE = bytes(range(0x98, 0xA2))
MODEL = 0x9C9D9E9F
REFUSED = 0xFFFF


class SummingDevice(wiring.Component):
    """Answers with its sample words, each plus the sum of the image.

    The image's last word, times 256, is how many clocks each answer takes. REFUSED there makes a bad image.
    """

    def __init__(self):
        super().__init__(PINS)

    def elaborate(self, platform):
        m = Module()
        m.submodules.link = link = Link(IDENTITY, len(SAMPLE), 5, 3, MIN_CLOCKS_PER_BIT)
        m.d.comb += link.rx.eq(self.rx)
        m.d.comb += [getattr(self, pin).eq(getattr(link, pin)) for pin in PINS if pin != "rx"]
        total, slowness, wait, word, count = Signal(32), Signal(16), Signal(24), Signal(96), Signal(3)
        inside = Signal()

        m.d.comb += link.image.ready.eq(1)
        with m.If(link.image.valid):
            data, last = link.image.payload.data, link.image.payload.last
            m.d.sync += [total.eq(total * inside + data), inside.eq(~last), slowness.eq(data)]
            m.d.sync += link.loaded.eq(last & (data != REFUSED))

        # An odd slowness also holds up the sample's words.
        m.d.sync += wait.eq(wait - wait.any())
        m.d.comb += link.sample.ready.eq(~count[2] & ~(slowness[0] & wait.any()))
        with m.If(link.sample.valid & link.sample.ready):
            m.d.sync += [word.word_select(count[:2], 24).eq(link.sample.payload), count.eq(count + 1)]
            m.d.sync += wait.eq(slowness << 8)
        m.d.comb += [
            link.result.valid.eq(count[2] & ~wait.any()),
            link.result.payload.data.eq(word.word_select(count[:2], 24) + total),
            link.result.payload.last.eq(count == 7),
        ]
        with m.If(link.result.valid & link.result.ready):
            m.d.sync += count.eq(count + 1)
        with m.If(link.abort):
            m.d.sync += [count.eq(0), inside.eq(0), wait.eq(0)]
        return m


@pytest.fixture(scope="module")
def program(verilator):
    return compile_device(SummingDevice())


@pytest.fixture
def port(program):
    with closing(SimulatedPort(program)) as port:
        yield port


def send(port, wire):
    port.write(wire)
    return Reply.parse(port.read_until(END, 1000))


def ask(port, command, model=0, payload=b""):
    return send(port, frame(Request(command, 7, model, payload).body))


def load(port, *words):
    return ask(port, Command.LOAD, MODEL, struct.pack(f"<{len(words)}H", *words))


def answer(total):
    words = (SAMPLE[0:3], SAMPLE[3:5], SAMPLE[5:8], SAMPLE[8:10])
    return struct.pack("<4I", *(int.from_bytes(word, "little") + total for word in words))


def test_a_new_board_identifies_itself_and_has_no_model(port):
    request = Request(Command.IDENTIFY, 7).body
    assert send(port, frame(request)) == Reply(1, Status.OK, zlib.crc32(request), 0, IDENTITY)
    assert port.line.leds == Leds()
    for model in (0, MODEL):
        reply = ask(port, Command.CLASSIFY, model, SAMPLE)
        assert (reply.status, reply.payload) == (Status.NO_MODEL, b"")
    assert port.line.leds == Leds(error=True)


def test_runs_start_new_words_and_padding_is_zero(port):
    assert load(port, 0x9C9D, 0x9E9F, 0).status == Status.OK
    for _ in range(2):
        reply = ask(port, Command.CLASSIFY, MODEL, SAMPLE)
        assert (reply.status, reply.model, reply.payload) == (Status.OK, MODEL, answer(0x9C9D + 0x9E9F))
    assert port.line.leds == Leds(ready=True)


def header(version=1, first=Command.CLASSIFY, second=Command.CLASSIFY, model=MODEL):
    return struct.pack("<BBBBI", version, first, second, 0, model)


@pytest.mark.parametrize(
    ("wire", "status"),
    [
        (frame(header() + SAMPLE).replace(b"\x99", b"\x98"), Status.DAMAGED),
        (frame(header()[:7]), Status.DAMAGED),
        (frame(b""), Status.DAMAGED),
        (bytes([Marker.START, Marker.END]), Status.DAMAGED),
        (frame(header(version=2) + SAMPLE), Status.BAD_VERSION),
        (frame(header(2, Command.LOAD, Command.LOAD) + bytes(2)), Status.BAD_VERSION),
        (frame(header(first=Command.LOAD) + SAMPLE), Status.BAD_COMMAND),
        (frame(header(second=Command.LOAD) + SAMPLE), Status.BAD_COMMAND),
        (frame(header(first=0, second=0)), Status.BAD_COMMAND),
        *((frame(header(model=MODEL ^ 1 << bit) + SAMPLE), Status.WRONG_MODEL) for bit in (0, 9, 18, 31)),
        (frame(header()), Status.BAD_LENGTH),
        (frame(header() + SAMPLE[:-1]), Status.BAD_LENGTH),
        (frame(header() + SAMPLE + b"\0"), Status.BAD_LENGTH),
        (frame(header() + SAMPLE * 2), Status.BAD_LENGTH),
        (frame(header(1, Command.IDENTIFY, Command.IDENTIFY) + b"\0"), Status.BAD_LENGTH),
    ],
)
def test_a_refused_request_has_no_result_and_keeps_the_model(port, wire, status):
    load(port, 5, 0)
    reply = send(port, wire)
    assert (reply.status, reply.model, reply.payload) == (status, MODEL, b"")
    assert port.line.leds == Leds(ready=True, error=True)
    assert ask(port, Command.CLASSIFY, MODEL, SAMPLE).payload == answer(5)


LOAD = header(1, Command.LOAD, Command.LOAD)


@pytest.mark.parametrize(
    ("wire", "status"),
    [
        (frame(LOAD + b"\x06\x07\0\0").replace(b"\x06\x07", b"\x06\x06"), Status.DAMAGED),
        (frame(LOAD), Status.BAD_LENGTH),
        (frame(LOAD + bytes(3)), Status.BAD_LENGTH),
        (frame(LOAD + struct.pack("<HH", 1, REFUSED)), Status.BAD_IMAGE),
        (frame(LOAD + bytes(8))[:-1], None),
    ],
)
def test_a_failed_load_leaves_no_model(port, wire, status):
    load(port, 5, 0)
    reply = send(port, wire)
    assert (reply and reply.status) == status
    assert port.line.leds == Leds(busy=reply is None, error=reply is not None)
    reply = ask(port, Command.CLASSIFY, MODEL, SAMPLE)
    assert (reply.status, reply.model) == (Status.NO_MODEL, 0)
    assert load(port, 6, 0).model == MODEL
    assert ask(port, Command.CLASSIFY, MODEL, SAMPLE).payload == answer(6)


def test_a_core_that_falls_behind_is_reported(port):
    load(port, 3)
    reply = ask(port, Command.CLASSIFY, MODEL, SAMPLE)
    assert (reply.status, reply.payload) == (Status.OVERRUN, b"")


def test_a_pause_anywhere_in_a_frame_is_harmless(port):
    load(port, 0)
    *start, end = frame(header() + SAMPLE)
    for byte in start:
        port.write(bytes([byte]))
        assert set(port.read_until(END, 100)) <= {Marker.HEARTBEAT}
        assert port.line.idle
    assert send(port, bytes([end])).payload == answer(0)


def test_heartbeats_carry_the_host_through_work_far_longer_than_its_timeout(port):
    load(port, 2000)
    exchanger = Exchanger(port, timeouts=[0.01])
    assert exchanger.ask(Command.CLASSIFY, MODEL, SAMPLE).payload == answer(2000)
    assert port.now > 2000 * 256 / MIN_CLOCKS_PER_BIT / BAUD > 10 * 0.01
    assert exchanger.ask(Command.LOAD, MODEL, bytes(10_000)).status == Status.OK


def test_a_board_that_works_for_ever_does_not_hang_the_host(port):
    load(port, 0xFFFE)
    with pytest.raises(ToolMissing, match="No answer"):
        Exchanger(port, timeouts=[0.01]).ask(Command.CLASSIFY, MODEL, SAMPLE)
    assert port.line.leds.busy
    assert ask(port, Command.IDENTIFY).payload == IDENTITY


def test_too_slow_a_clock_is_refused():
    with pytest.raises(InputError, match="4 clocks a bit"):
        Link(IDENTITY, 4, 4, 4, 3)
