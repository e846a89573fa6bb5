"""After a START, whatever came before, the frame receiver behaves for ever like a new one."""

from amaranth import Array, Const, Fragment, Module, Mux, ResetSignal, Signal
from amaranth.hdl import Assert, Assume, Cover
from prover import past, prove, registers

from tensim.hw.ports.link.deframer import Deframer
from tensim.hw.ports.protocol import CHECK, Marker, frame

SPACING = 4  # clocks between bytes: far fewer than any line leaves
ABANDONED = bytes([Marker.START, 1, Marker.ESCAPE])
EXAMPLE = ABANDONED + frame(b"x")


def test_start_erases_any_history(tmp_path):
    m = Module()
    used, fresh = Deframer(), Deframer()
    m.submodules.used, m.submodules.fresh = fragments = [Fragment.get(one, None) for one in (used, fresh)]
    valid, byte, join, take, cut = Signal(), Signal(8), Signal(), Signal(), Signal()

    gap = Signal(range(SPACING))
    m.d.sync += gap.eq(Mux(valid, SPACING - 1, gap - gap.any()))
    m.d.comb += Assume(~ResetSignal() & ~(valid & gap.any()))

    # `fresh` hears nothing until a START of the solver's choosing.
    joined, joining = Signal(), join & valid & (byte == Marker.START)
    m.d.sync += joined.eq(joined | joining)
    m.d.comb += [used.wire.valid.eq(valid), fresh.wire.valid.eq(valid & (joined | joining))]
    for one in (used, fresh):
        m.d.comb += [one.wire.payload.eq(byte), one.take.eq(take), one.cut.eq(cut)]
    recovered = past(m, past(m, joined))

    def inside(name):
        return [next(one for one in registers(fragment) if one.name == name) for fragment in fragments]

    with m.If(recovered):
        m.d.comb += [Assert(~used.waiting | (used.byte == fresh.byte)), Assert(used.short == fresh.short)]
        # The control registers agree, the outputs among them. For the induction, so does the filled window.
        pairs = zip(*map(registers, fragments), strict=True)
        m.d.comb += [Assert(one == other) for one, other in pairs if not one.reset_less]
        (stored, _), (ours, theirs) = inside("stored"), inside("window")
        for age in range(CHECK.size + 1):
            same = (ours ^ theirs).word_select(CHECK.size - age, 8) == 0
            m.d.comb += Assert(used.ended & ~used.waiting | (stored <= age) | same)
        m.d.comb += [Assert(~used.waiting | (stored > CHECK.size)), Assert(~(used.open & used.ended))]
        m.d.comb += [Assert(stored <= 12), Cover(used.waiting), Cover(used.ended)]
    m.d.comb += Cover(joining & used.open)

    count = Signal(range(len(EXAMPLE) + 1))
    m.d.sync += count.eq(count + valid)
    example = Array(Const(value, 8) for value in EXAMPLE + b"\0")[count]
    guide = (valid == (gap == 0)) & (byte == example) & (join == (count == len(ABANDONED))) & ~cut
    prove(m, [valid, byte, join, take, cut], tmp_path, 3 * SPACING, len(EXAMPLE) * SPACING, guide)
