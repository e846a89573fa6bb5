"""The reply's way out: escapes and heartbeats."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.ports.link.lines import BYTES, is_marker
from tensim.hw.ports.protocol import ESCAPE_FLIP, Marker


class Framer(wiring.Component):
    """After a pulse on `send` (data) or `mark` (a marker), `byte` must hold until `sending` falls.

    `sending` rises two clocks after the pulse. `drop` forgets a byte that is not yet on offer to the line.
    """

    byte: In(8)
    send: In(1)
    mark: In(1)
    beat: In(1)  # asks for a HEARTBEAT
    drop: In(1)
    sending: Out(1)
    wire: Out(BYTES)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        wire = self.wire
        is_data, given, beat_due = Signal(), Signal(), Signal()
        escape_due, flipped = Signal(reset_less=True), Signal(reset_less=True)

        with m.If(wire.valid):
            m.d.sync += wire.valid.eq(~wire.ready)
        with m.Else():
            plain = self.byte ^ Mux(flipped, ESCAPE_FLIP, 0)
            m.d.sync += wire.payload.eq(Mux(beat_due | escape_due, Marker.ESCAPE | beat_due, plain))
            m.d.sync += [wire.valid.eq(beat_due | self.sending), beat_due.eq(0)]
            with m.If(~beat_due):
                m.d.sync += [escape_due.eq(0), self.sending.eq(self.sending & escape_due)]

        m.d.sync += [is_data.eq(self.send), given.eq(self.send | self.mark)]
        with m.If(given):
            m.d.sync += self.sending.eq(1)
            m.d.sync += [flag.eq(is_data & is_marker(self.byte)) for flag in (escape_due, flipped)]
        with m.If(self.beat):
            m.d.sync += beat_due.eq(1)
        with m.If(self.drop):
            m.d.sync += self.sending.eq(0)
        return m
