"""What a line (UART, SPI or the flash) and the link exchange."""

from amaranth import Value
from amaranth.lib import stream
from amaranth.lib.wiring import In, Out

from tensim.hw.ports.protocol import Marker

BYTES = stream.Signature(8)
# Bytes as a line delivers them: they cannot be held back, and come MIN_CLOCKS_PER_BYTE or more apart.
ARRIVALS = stream.Signature(8, always_ready=True)
LINE = {
    "received": Out(ARRIVALS),
    "send": In(BYTES),
    "working": In(1),  # a byte has been received, or the request is being answered
    "replying": In(1),
    "beat": Out(1),  # asks for a HEARTBEAT
}


def is_marker(byte: Value) -> Value:
    return byte[2:] == Marker.START >> 2
