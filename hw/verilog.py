"""A component as Verilog-2005 text, for simulators and for export."""

import re

from amaranth import Signal, Value
from amaranth.back import verilog
from amaranth.hdl._ir import PortDirection
from amaranth.lib import wiring

_LOOP_LIMIT = 4096  # Quartus refuses longer loops by default
_ZEROED_MEMORY = re.compile(
    r"^  initial begin\n    (?P<memory>\S+ ?)\[0\] = (?P<zero>\d+'h0+);\n"
    r"(?:    (?P=memory)\[\d+\] = (?P=zero);\n)+  end\n",
    re.MULTILINE,
)


def ports_of(component: wiring.Component) -> list[tuple[str, Signal, PortDirection]]:
    """Amaranth's own list, less the constant `ready` of a stream that always is, which it cannot convert."""
    return [
        (
            "__".join(map(str, path)),
            signal,
            PortDirection.Input if member.flow is wiring.In else PortDirection.Output,
        )
        for path, member, value in component.signature.flatten(component)
        if isinstance(signal := Value.cast(value), Signal)
    ]


def to_verilog(component: wiring.Component, name: str) -> str:
    return with_clearing_loops(
        verilog.convert(component, name=name, ports=ports_of(component), emit_src=False)
    )


def with_clearing_loops(text: str) -> str:
    return _ZEROED_MEMORY.sub(_as_loops, text)


def _as_loops(block: re.Match[str]) -> str:
    """Yosys clears a memory with a line a word, which would be most of the file and of its compile time.

    Only simulators need the zeros. They would keep a synthesiser from RAM that cannot be initialised.
    """
    depth = block.group().count(";")
    loops = "".join(
        f"    for (word = {start}; word < {min(start + _LOOP_LIMIT, depth)}; word = word + 1)"
        f" {block['memory']}[word] = {block['zero']};\n"
        for start in range(0, depth, _LOOP_LIMIT)
    )
    clearing = f"  initial begin : clear_{block.start()}\n    integer word;\n{loops}  end\n"
    return f"`ifndef SYNTHESIS\n{clearing}`endif\n"
