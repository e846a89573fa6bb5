import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tensim.hw.ports import protocol
from tensim.hw.ports.protocol import Command, Marker, Request, frame, unframe
from tensim.model.fixed.formats import Port

AWKWARD = [*Marker, *(marker ^ protocol.ESCAPE_FLIP for marker in Marker), 0, 0xFF]
bodies = st.lists(st.sampled_from(AWKWARD), max_size=12).map(bytes)


@settings(derandomize=True, deadline=None)
@given(bodies, bodies, st.integers(0, 30))
def test_a_frame_survives_noise_before_it_and_a_heartbeat_anywhere(noise, body, place):
    wire = frame(body)
    assert not set(wire[1:-1]) & {Marker.START, Marker.END, Marker.HEARTBEAT}
    assert unframe(noise + wire[:place] + bytes([Marker.HEARTBEAT]) + wire[place:]) == body


def test_no_changed_or_dropped_byte_gives_another_body():
    body = bytes(AWKWARD)
    wire = frame(body)
    for place in range(len(wire)):
        for put in (b"", *(bytes([value]) for value in range(256) if value != wire[place])):
            assert unframe(wire[:place] + put + wire[place + 1 :]) is None


def test_the_documented_request():
    assert frame(Request(Command.IDENTIFY, 1).body).hex(" ") == "9c 01 49 49 01 00 00 00 00 49 9e bd 2c 6d 9d"


@pytest.mark.parametrize(
    ("port", "elements", "payload"),
    [
        (Port.U8, [1, 255], "01ff"),
        (Port.S8, [-128, -1], "80ff"),
        (Port.U16, [0x1234, 65535], "3412ffff"),
        (Port.S16, [-32768, -2], "0080feff"),
    ],
)
def test_elements_are_little_endian(port, elements, payload):
    assert protocol.sample_payload(port, np.array(elements)).hex() == payload


def test_a_sample_is_row_major_however_it_lies_in_memory():
    sample = np.asfortranarray([[1, 2], [3, 4]])
    assert protocol.sample_payload(Port.U8, sample) == bytes([1, 2, 3, 4])


def test_no_model_has_the_checksum_that_means_none():
    assert zlib.crc32(b"") == protocol.NO_CHECKSUM != protocol.model_checksum(b"")


def test_an_exchange_counts_both_frames():
    request = frame(Request(Command.CLASSIFY, 1, 1, bytes(256)).body)
    reply = frame(bytes(protocol.REPLY_HEADER.size + 7 * 4))
    assert protocol.exchange_bytes(256, 6) == len(request + reply)


def test_a_boot_record_is_a_load_request_without_an_erased_byte():
    image = bytes(AWKWARD)
    record = protocol.boot_record(image)
    assert protocol.ERASED not in record
    assert unframe(record) == Request(Command.LOAD, 0, zlib.crc32(image), image).body
