"""A component as Verilog that other people's tools take without a warning or a surprise.

Amaranth's own output leaves operands to be widened implicitly, which linters flag. It also uses
`always @*`, which under SystemVerilog's rules stays undefined until an input changes.
"""

import re

from amaranth._toolchain.yosys import find_yosys
from amaranth.back import rtlil
from amaranth.lib import wiring

from tensim.hw.verilog import with_clearing_loops

_CELL = re.compile(r"^  cell \$(?P<kind>\w+) (?P<name>\S+)\n(?P<body>(?:    .*\n)+)  end\n", re.MULTILINE)
_COMMENT = re.compile(r"  # .*")
_EMPTY = re.compile(r"(?:^ +attribute .*\n)*^ +(?:wire width 0 .*|connect .* \{ +\})\n", re.MULTILINE)
_MEMORY = re.compile(r"^  memory width ", re.MULTILINE)
# For each kind of cell, the ports that Verilog expects to be equally wide.
_ALIKE = {
    **dict.fromkeys(("add", "sub", "and", "or", "xor"), "ABY"),
    **dict.fromkeys(("eq", "ne", "lt", "le", "gt", "ge"), "AB"),
    **dict.fromkeys(("neg", "not", "shl", "shr", "sshr", "shift"), "AY"),
}


def tidy_verilog(component: wiring.Component, name: str) -> str:
    design = rtlil.convert(component, name=name, emit_src=False)
    # Unless it is folded first, `clean_zerowidth` turns the AND of no bits from 1 into 0.
    design = _yosys(design, "proc -norom -noopt; opt_expr t:$reduce_and; clean_zerowidth; write_rtlil")
    design = _CELL.sub(_widened, _EMPTY.sub("", _COMMENT.sub("", design)))
    # The core uses no word that it read while writing it. Unless told so, Yosys adds logic to each RAM block.
    design = _MEMORY.sub(r"  attribute \\no_rw_check 1\n\g<0>", design)
    return with_clearing_loops(_yosys(design, "memory_collect; write_verilog -noparallelcase"))


def _yosys(design: str, script: str) -> str:
    yosys = find_yosys(lambda version: version >= (0, 40))
    output: str = yosys.run(["-q", "-"], f"read_rtlil <<design\n{design}\ndesign\n{script}")
    return output


def _widened(cell: re.Match[str]) -> str:
    if cell["kind"] not in _ALIKE:
        return cell.group()
    parameters = {key: int(value) for key, value in re.findall(r"parameter \\(\w+) (\d+)", cell["body"])}
    signals = dict(re.findall(r"connect \\(\w+) (.*)", cell["body"]))
    ports, spare_wire = _ALIKE[cell["kind"]], ""
    width = max(parameters[f"{port}_WIDTH"] for port in ports)
    for port in ports:
        own, signal = parameters[f"{port}_WIDTH"], signals[port]
        if own == width:
            continue
        if port == "Y":
            high = f"$spare{cell.start()}"
            spare_wire = f"  wire width {width - own} {high}\n"
        elif own and parameters[f"{port}_SIGNED"]:
            high = " ".join([f"{{ {signal} }} [{own - 1}]"] * (width - own))
        else:
            high = f"{width - own}'{'0' * (width - own)}"
        parameters[f"{port}_WIDTH"], signals[port] = width, f"{{ {high} {signal} }}"
    lines = [f"parameter \\{key} {value}" for key, value in parameters.items()]
    lines += [f"connect \\{port} {signal}" for port, signal in signals.items()]
    return "\n".join([f"{spare_wire}  cell ${cell['kind']} {cell['name']}", *lines, "  end\n"])
