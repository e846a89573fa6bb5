"""The protocol engine: from any line's bytes to the core's streams, and back."""

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from tensim.hw.lib.families import Family
from tensim.hw.lib.pipeline import Stages
from tensim.hw.ports.link import routine
from tensim.hw.ports.link.checker import Checker
from tensim.hw.ports.link.deframer import Deframer
from tensim.hw.ports.link.framer import Framer
from tensim.hw.ports.link.instructions import Condition, Order
from tensim.hw.ports.link.lines import ARRIVALS, BYTES
from tensim.hw.ports.link.packer import Packer
from tensim.hw.ports.link.sequencer import OUTER_CONDITIONS, Sequencer
from tensim.hw.ports.link.unpacker import Unpacker
from tensim.hw.ports.protocol import pack_geometry
from tensim.hw.program.geometry import Geometry
from tensim.hw.program.words import IMAGE_WORD, RESULT_WORD


def core_side(port_bits: int) -> wiring.Signature:
    """The core's ports, as the link sees them."""
    return wiring.Signature({
        "image": Out(stream.Signature(IMAGE_WORD, always_ready=True)),
        "sample": Out(stream.Signature(port_bits)),
        "result": In(stream.Signature(RESULT_WORD)), "abort": Out(1), "loaded": In(1), "busy": In(1),
    })  # fmt: skip


def indicators(label_bits: int) -> dict[str, wiring.Member]:
    return {
        "ready": Out(1),  # a model is loaded
        "busy": Out(1),  # a request is not yet answered
        "error": Out(1),  # the last request was refused
        "label": Out(label_bits),
        "unknown": Out(1, init=1),
    }


class ProtocolEngine(wiring.Component):
    """Serves one request at a time. Every signal to the core leaves a register.

    received -> Deframer -> Sequencer -> Packer   -> image, sample
    sent     <- Framer   <-  + Checker <- Unpacker <- result
    """

    def __init__(self, geometry: Geometry, build_hash: bytes, label_bits: int, family: Family) -> None:
        self._geometry, self._family = geometry, family
        self._variables = routine.variables(build_hash, pack_geometry(geometry))
        line_side = {
            "received": In(ARRIVALS),
            "cut": In(1),  # ends a request as END would
            "sent": Out(BYTES),
            "beat": In(1),
            "listening": Out(1),  # a frame is open
            "working": Out(1),  # a byte has been received, or the request is being answered
            "replying": Out(1),
        }
        super().__init__({"core": Out(core_side(geometry.port_bits))} | line_side | indicators(label_bits))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        core = self.core
        m.submodules.sequencer = sequencer = Sequencer(routine.program(), self._variables, self._family)
        m.submodules.deframer = deframer = Deframer()
        m.submodules.framer = framer = Framer()
        m.submodules.checker = checker = Checker()
        m.submodules.packer = packer = Packer(self._geometry)
        m.submodules.unpacker = unpacker = Unpacker(len(self.label))
        connect(m, flipped(self.received), deframer.wire)
        connect(m, framer.wire, flipped(self.sent))
        connect(m, packer.image, flipped(core.image))
        connect(m, packer.sample, flipped(core.sample))
        connect(m, flipped(core.result), unpacker.result)

        def ordered(orders: Order) -> Value:
            return (sequencer.orders & orders).any()

        def flag(name: str, sets: Value, clears: Value) -> Signal:
            state = Signal(name=name)
            m.d.sync += state.eq(sets | state & ~clears)
            return state

        begins = sequencer.interrupted
        restart_due = flag("restart_due", deframer.restart, begins)
        # No image may hold the link for ever: a second START gives up a push, and with it the stream.
        insists = Stages(m).flag(deframer.restart & restart_due)
        held = flag("held", ordered(Order.HOLD), ordered(Order.RELEASE) | insists)
        routed = flag("routed", ordered(Order.IMAGE | Order.SAMPLE), ordered(Order.RELEASE))
        streaming = flag("streaming", ordered(Order.STREAM), ordered(Order.ABORT) | insists)
        core_loaded, core_busy = Signal(), Signal()
        m.d.sync += [
            core.abort.eq(ordered(Order.ABORT) | ordered(Order.TIDY) & ~streaming),
            core_loaded.eq(core.loaded),
            core_busy.eq(core.busy),
        ]
        conditions = {
            Condition.SHORT: deframer.short,
            Condition.NAMED: self.ready,
            Condition.STREAMING: streaming,
            Condition.WORD_WAITING: packer.whole,
            Condition.OVERRUN: packer.overrun,
            Condition.CORE_LOADED: core_loaded,
            Condition.CORE_BUSY: core_busy,
            Condition.RESULT_WAITING: unpacker.waiting,
            Condition.VERDICT: unpacker.of_verdict,
            Condition.RESULT_BEGUN: unpacker.begun,
        }
        m.d.comb += [
            sequencer.interrupt.eq(restart_due & ~held),
            sequencer.blocked.eq(framer.sending),
            sequencer.starved.eq(~deframer.waiting & ~deframer.ended),
            sequencer.drained.eq(~deframer.waiting),
            sequencer.conditions.eq(Cat(conditions[condition] for condition in OUTER_CONDITIONS)),
            sequencer.request.eq(deframer.byte),
            sequencer.result.eq(unpacker.byte),
            sequencer.check.eq(checker.check),
            *(part.byte.eq(sequencer.accumulator) for part in (framer, checker, packer)),
            deframer.cut.eq(self.cut),
            deframer.take.eq(sequencer.took_request),
            framer.send.eq(sequencer.send),
            framer.mark.eq(sequencer.mark),
            framer.beat.eq(self.beat),
            framer.drop.eq(begins),
            checker.phase.eq(sequencer.phase),
            checker.clear.eq(ordered(Order.CLEAR_CHECK)),
            checker.feed.eq(sequencer.received | sequencer.send),
            checker.drain.eq(sequencer.took_check),
            packer.write.eq(sequencer.pack | sequencer.received & routed),
            packer.commit.eq(ordered(Order.COMMIT)),
            packer.configure.eq(ordered(Order.CONFIGURE)),
            packer.clear.eq(core.abort),
            packer.for_image.eq(flag("loading", ordered(Order.IMAGE), ordered(Order.RELEASE))),
            unpacker.take.eq(sequencer.took_result),
            unpacker.clear.eq(core.abort),
            unpacker.forget.eq(ordered(Order.IMAGE | Order.STREAM)),
            self.label.eq(unpacker.label),
            self.unknown.eq(unpacker.unknown),
            self.ready.eq(flag("named", ordered(Order.NAME), ordered(Order.IMAGE))),
            self.busy.eq(flag("serving", begins, ordered(Order.DONE))),
            self.error.eq(flag("refused", ordered(Order.REFUSED), begins)),
            self.replying.eq(flag("in_reply", sequencer.mark, ordered(Order.DONE) | begins)),
            self.listening.eq(deframer.open),
            self.working.eq(sequencer.received | self.busy & deframer.ended),
        ]
        return m
