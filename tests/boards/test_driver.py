"""The real driver against the whole device's RTL, in simulated time."""

import random
from collections import Counter
from contextlib import closing
from dataclasses import astuple, replace

import numpy as np
import pytest
from simulated_port import Fault, HostStopped, SimulatedPort
from toy import toy_data, toy_model

from tensim.boards.driver import Connection
from tensim.boards.host.exchange import END, TIMEOUTS, Exchanger
from tensim.hw.image import model_image
from tensim.hw.link import protocol
from tensim.hw.link.device import Device
from tensim.hw.link.protocol import Command, Marker, Status
from tensim.hw.plan import small_plan
from tensim.model.errors import CheckFailed, InputError, ToolMissing
from tensim.model.fixed.formats import Form
from tensim.sim.emulator import BUILD_HASH
from tensim.sim.emulator_line import compile_device

FORMS = (Form.PROJECTION, Form.GRAM)
A = toy_model(forms=FORMS).fixed
B = toy_model(forms=FORMS, landmarks=3, ranks=(1, 2), classes=2).fixed
PLAN = replace(small_plan(A), word_elements=2)
SAMPLES = A.encode(toy_data(seed=1, noise=1.0)[0])[0]
SAMPLES[0] = A.formats.port.high


@pytest.fixture(scope="module")
def program(verilator):
    return compile_device(Device(PLAN, BUILD_HASH, protocol.MIN_CLOCKS_PER_BIT))


@pytest.fixture
def port(program):
    with closing(SimulatedPort(program)) as port:
        yield port


def assert_answers_as(board, fixed, samples=SAMPLES[:4]):
    np.testing.assert_equal(astuple(board.classify(fixed, samples)), astuple(fixed.run(samples)))


def test_a_board_names_its_build_and_its_model(port):
    board = Connection(port)
    new = board.identify()
    assert (new.version, new.build_hash, new.plan, new.model_checksum) == (1, BUILD_HASH.hex(), PLAN, None)
    with pytest.raises(CheckFailed, match="holds no model"):
        board.classify(A, SAMPLES)
    assert board.load(A) == board.identify().model_checksum


def test_a_then_a_smaller_b_then_a_each_answer_as_themselves(port):
    board = Connection(port)
    assert A.size == PLAN.capacity and A.run(SAMPLES).saturated[0]
    for loaded, other in ((A, B), (B, A), (A, B)):
        board.load(loaded)
        assert_answers_as(board, loaded, SAMPLES)
        with pytest.raises(CheckFailed, match="holds another model"):
            board.classify(other, SAMPLES)
    assert board.retries == 0


def test_one_landmark_more_is_refused_and_the_model_stays(port):
    board = Connection(port)
    board.load(A)
    with pytest.raises(CheckFailed, match="it has 7 landmarks, the build holds 6"):
        board.load(toy_model(forms=FORMS, landmarks=7).fixed)
    assert_answers_as(board, A)


def test_the_board_itself_refuses_an_image_for_a_larger_build(port):
    larger = toy_model(forms=FORMS, landmarks=7).fixed
    image = protocol.image_payload(model_image(replace(PLAN, capacity=larger.size), larger))
    reply = Exchanger(port).ask(Command.LOAD, protocol.model_checksum(image), image)
    assert (reply.status, reply.model) == (Status.BAD_IMAGE, protocol.NO_CHECKSUM)


@pytest.mark.parametrize("samples", [SAMPLES[:, :2], SAMPLES + 1, SAMPLES / 2])
def test_samples_that_would_wrap_are_not_sent(port, samples):
    with pytest.raises(InputError):
        Connection(port).classify(A, samples)
    assert port.sent == 0


def test_another_protocol_version_is_named(port, monkeypatch):
    monkeypatch.setattr(protocol, "VERSION", 2)
    with pytest.raises(CheckFailed, match="speaks version 1"):
        Connection(port).identify()


def test_a_line_that_damages_everything_is_told_from_a_dead_one(port):
    write = port.write
    port.write = lambda data: write(data[:5] + b"x" + data[5:])
    with pytest.raises(CheckFailed, match="another cable"):
        Connection(port).identify()
    port.write = lambda data: None
    port.read_until(END, 100)  # the last heartbeat
    started = port.now
    with pytest.raises(ToolMissing, match="No answer"):
        Connection(port).identify()
    assert port.now - started == pytest.approx(sum(TIMEOUTS), abs=0.1)


@pytest.mark.parametrize("noise", [b"$GPGGA,,,\r\n", END, bytes([Marker.HEARTBEAT])])
def test_a_device_that_never_stops_talking_does_not_hang_the_driver(port, noise):
    port.read_until = lambda expected, size: noise
    with pytest.raises(ToolMissing, match="No answer"):
        Connection(port).identify()


@pytest.mark.parametrize("delay", [0.016, 1.2])
def test_late_replies_are_waited_for_and_stale_ones_ignored(port, delay):
    port.delay = delay
    board = Connection(port)
    board.load(A)
    assert_answers_as(board, A)
    assert port.now > 6 * delay
    assert (board.retries > 0) == (delay > TIMEOUTS[0])


def test_a_baud_error_of_two_percent_either_way(verilator):
    clocks_per_bit = 36  # an iCEBreaker's
    program = compile_device(Device(PLAN, BUILD_HASH, clocks_per_bit))
    for error in (-0.02, 0.02):
        with Connection(SimulatedPort(program, clocks_per_bit / (1 + error), delay=0.016)) as board:
            board.load(A)
            assert_answers_as(board, A)
            assert board.retries == 0
    with Connection(SimulatedPort(program, clocks_per_bit / 1.1)) as board, pytest.raises(ToolMissing):
        board.identify()


def campaign(port, faults):
    """Strike `faults` requests, one fault each, with no reset between them. Returns how many of each kind."""
    draw, struck = random.Random(0), Counter()
    board, held = Connection(port), A
    board.load(held)

    def request(command, fixed):
        if command is Command.LOAD:
            board.load(fixed)
        elif command is Command.IDENTIFY:
            assert board.identify().plan == PLAN
        else:
            assert_answers_as(board, fixed, SAMPLES[draw.randrange(len(SAMPLES))][None])

    lengths = {}
    for command in Command:
        port.sent = port.received = 0
        request(command, held)
        lengths[command] = {"send": port.sent, "receive": port.received}

    while struck.total() < faults:
        (command,) = draw.choices(list(Command), weights=[1, 3, 6])
        wanted = draw.choice([A, B]) if command is Command.LOAD else held
        direction, kind = draw.choice(["send", "receive"]), draw.choice(["drop", "add", "flip", "stop"])
        value = draw.choice([draw.randrange(1, 256), 1 << draw.randrange(8), draw.choice(list(Marker))])
        fault = Fault(kind, draw.randrange(lengths[command][direction]), value)
        setattr(port, f"{direction}_fault", fault)
        started = port.now
        try:
            request(command, wanted)
            held = wanted
        except HostStopped:
            board = Connection(port)
            if command is Command.LOAD:
                held = whatever_is_left(board, {id(held): held, id(wanted): wanted}.values())
        assert port.now - started < 2 * TIMEOUTS[0] + 0.1, "a fault may cost one attempt"
        port.send_fault = port.receive_fault = None
        struck[command.name, direction, kind] += fault.struck

        retries = board.retries
        request(Command.CLASSIFY, held)
        assert board.retries == retries, "the next request must work at once"
    return struck


def whatever_is_left(board, candidates):
    """A broken-off load leaves the old model, the new one or none, and never a mixture."""
    for fixed in candidates:
        try:
            assert_answers_as(board, fixed)
            return fixed
        except CheckFailed as error:
            assert "holds" in str(error)
    assert board.identify().model_checksum is None
    board.load(A)
    return A


def test_a_thousand_faults_give_no_wrong_answer_and_no_hang(port):
    struck = campaign(port, 1000)
    assert len(+struck) == len(Command) * 2 * 4


def test_the_campaign_catches_a_driver_that_ignores_the_crc(port, monkeypatch):
    def unframe_blindly(wire):
        data = wire.replace(bytes([Marker.HEARTBEAT]), b"").rpartition(bytes([Marker.START]))[2]
        whole = len(data) == protocol.REPLY_HEADER.size + protocol.result_bytes(3) + protocol.CHECK.size + 1
        return unframe(wire) or (data[: -protocol.CHECK.size - 1] if whole else None)

    unframe = protocol.unframe
    monkeypatch.setattr(protocol, "unframe", unframe_blindly)
    with pytest.raises(AssertionError, match="Arrays are not equal"):
        campaign(port, 1000)
