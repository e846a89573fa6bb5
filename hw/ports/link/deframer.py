"""The frame receiver: markers and escapes."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.ports.link.lines import ARRIVALS, is_marker
from tensim.hw.ports.protocol import CHECK, ESCAPE_FLIP, REQUEST_HEADER, Marker


class Deframer(wiring.Component):
    """Offers a frame's body four bytes late, so that its CRC is never taken for data.

    In any state, START pulses `restart` and begins a new frame. There is no timer: a host may pause anywhere
    for any time. Bytes outside a frame are ignored. A `byte` that is not taken in time is replaced, and the
    reader's CRC then fails. Once the frame has `ended` and nothing is `waiting`, each `take` brings the next
    byte of the frame's CRC.
    """

    wire: In(ARRIVALS)
    cut: In(1)  # ends the frame as END would
    take: In(1)
    byte: Out(8)
    waiting: Out(1)
    restart: Out(1)
    open: Out(1)
    ended: Out(1)
    short: Out(1)  # fewer bytes than a header and a CRC

    def elaborate(self, platform: object) -> Module:
        m = Module()
        wire = self.wire
        newest, marker = Signal(8, reset_less=True), Signal(reset_less=True)
        window = Signal(8 * (CHECK.size + 1), reset_less=True)
        arrived, escaped, store, shift = Signal(), Signal(), Signal(), Signal(reset_less=True)
        stored = Signal(range(REQUEST_HEADER.size + CHECK.size + 1))

        def marks(kind: Marker) -> Value:
            return arrived & marker & (newest[:2] == kind & 3)

        m.d.sync += arrived.eq(wire.valid)
        with m.If(wire.valid):
            m.d.sync += newest.eq(wire.payload ^ Mux(escaped, ESCAPE_FLIP, 0))
            m.d.sync += marker.eq(is_marker(wire.payload))

        is_data = arrived & ~marker & self.open
        m.d.sync += [store.eq(is_data), shift.eq(is_data | self.take & self.ended & ~self.waiting)]
        m.d.comb += self.byte.eq(window)
        with m.If(shift):
            m.d.sync += window.eq(Cat(window[8:], newest))

        m.d.comb += self.short.eq(~stored[2:].all())
        with m.If(self.take):
            m.d.sync += self.waiting.eq(0)
        with m.If(store):
            m.d.sync += [self.waiting.eq(stored[2:].any()), stored.eq(stored + self.short), escaped.eq(0)]

        with m.If(marks(Marker.ESCAPE)):
            m.d.sync += escaped.eq(1)
        with m.If((marks(Marker.END) | self.cut) & self.open):
            m.d.sync += [self.open.eq(0), self.ended.eq(1)]

        m.d.sync += self.restart.eq(marks(Marker.START))
        with m.If(self.restart):
            m.d.sync += self.open.eq(1)
            m.d.sync += [state.eq(0) for state in (self.ended, self.waiting, escaped, stored)]
        return m
