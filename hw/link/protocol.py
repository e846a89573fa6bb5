"""The serial protocol of the gateware and the driver. docs/reference/protocol.md has it."""

import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from tensim.model.arrays import IntArray
from tensim.model.fixed.formats import Formats

VERSION = 1
BAUD = 1_000_000
BITS_PER_BYTE = 10  # 8N1
MIN_CLOCKS_PER_BIT = 4
HEARTBEAT_BITS = 2048  # bit times between the heartbeats of a board at work
ESCAPE_FLIP = 0x20
BUILD_HASH_BYTES = 8
NO_CHECKSUM = 0  # stands for "no model"

CHECK = struct.Struct("<I")
# Version, command, command again, sequence number, model checksum. The command acts before the frame's CRC is
# known, so it is sent twice: one damaged byte cannot turn another request into a load and cost the model.
REQUEST_HEADER = struct.Struct("<BBBBI")
# Version, status, the request's CRC, the checksum of the model held.
REPLY_HEADER = struct.Struct("<BBII")
RESULT_WORD = struct.Struct("<I")


class Marker(IntEnum):
    """Bytes that never stand for data. They share their top six bits, and are rare in sensor counts."""

    START = 0x9C
    END = 0x9D
    ESCAPE = 0x9E
    HEARTBEAT = 0x9F


class Command(IntEnum):
    IDENTIFY = ord("I")
    LOAD = ord("L")
    CLASSIFY = ord("C")


class Status(IntEnum):
    """Where several faults apply, the board reports the lowest."""

    OK = 0
    DAMAGED = 1
    BAD_VERSION = 2
    BAD_COMMAND = 3
    NO_MODEL = 4
    WRONG_MODEL = 5
    OVERRUN = 6
    BAD_LENGTH = 7
    BAD_IMAGE = 8


@dataclass(frozen=True)
class Request:
    command: Command
    sequence: int
    model: int = NO_CHECKSUM
    payload: bytes = b""

    @property
    def body(self) -> bytes:
        header = REQUEST_HEADER.pack(VERSION, self.command, self.command, self.sequence, self.model)
        return header + self.payload


@dataclass(frozen=True)
class Reply:
    version: int
    status: int
    request_check: int
    model: int
    payload: bytes

    @classmethod
    def parse(cls, wire: bytes) -> "Reply | None":
        """The reply that `wire` ends with, if that is whole and undamaged."""
        body = unframe(wire)
        if body is None or len(body) < REPLY_HEADER.size:
            return None
        version, status, request_check, model = REPLY_HEADER.unpack_from(body)
        return cls(version, status, request_check, model, body[REPLY_HEADER.size :])


def frame(body: bytes) -> bytes:
    """The bytes on the wire: START, the escaped body and CRC-32, END."""
    data = body + CHECK.pack(zlib.crc32(body))
    for marker in (Marker.ESCAPE, Marker.START, Marker.END, Marker.HEARTBEAT):
        data = data.replace(bytes([marker]), bytes([Marker.ESCAPE, marker ^ ESCAPE_FLIP]))
    return bytes([Marker.START]) + data + bytes([Marker.END])


def unframe(wire: bytes) -> bytes | None:
    """The body of the frame that `wire` ends with, or None if there is none or its CRC fails."""
    _, start, data = wire.replace(bytes([Marker.HEARTBEAT]), b"").rpartition(bytes([Marker.START]))
    if not start or not data.endswith(bytes([Marker.END])):
        return None
    plain, *escaped = data[:-1].split(bytes([Marker.ESCAPE]))
    data = plain + b"".join(bytes([part[0] ^ ESCAPE_FLIP]) + part[1:] for part in escaped if part)
    body, check = data[: -CHECK.size], data[-CHECK.size :]
    return body if check == CHECK.pack(zlib.crc32(body)) else None


def image_payload(words: Sequence[int]) -> bytes:
    return np.asarray(words, dtype="<u2").tobytes()


def model_checksum(image: bytes) -> int:
    """The name by which host and board know a model."""
    return zlib.crc32(image) or NO_CHECKSUM + 1


def sample_payload(formats: Formats, elements: IntArray) -> bytes:
    """One sample's elements, row-major and little-endian."""
    return elements.astype(np.dtype(formats.port.value).newbyteorder("<")).tobytes()


def sample_bytes(formats: Formats) -> int:
    return formats.elements * formats.port.bits // 8


def result_bytes(classes: int) -> int:
    return (classes + 1) * RESULT_WORD.size


def link_seconds(formats: Formats, classes: int) -> float:
    """Calculated time on the wire for one classification, both ways, without escapes or USB latency."""
    framing = 2 * (len((Marker.START, Marker.END)) + CHECK.size) + REQUEST_HEADER.size + REPLY_HEADER.size
    return (framing + sample_bytes(formats) + result_bytes(classes)) * BITS_PER_BYTE / BAUD
