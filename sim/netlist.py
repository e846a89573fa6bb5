"""The core as Yosys maps it for the iCE40, ready to simulate."""

from pathlib import Path

from amaranth.back import rtlil
from amaranth.lib import wiring

from tensim.boards.flow.cache import cached, content_key
from tensim.boards.flow.toolchain import synthesis_script
from tensim.boards.flow.yowasp import ice40_cell_models, run_tool, tool_versions
from tensim.model.progress import Progress, silent
from tensim.sim.runner import TOP


def ice40_netlist(component: wiring.Component, progress: Progress = silent) -> dict[str, str]:
    """Sources for `run_bench`: the netlist, under the options of a real build, and its cells' models."""
    design = rtlil.convert(component, name=TOP, emit_src=False)
    # Simulators take a bus whose bits feed one another for a loop, so buses are split.
    script = f"{synthesis_script('ice40')}splitnets; opt_clean -purge; write_verilog -noattr top.v\n"

    def make(folder: Path) -> None:
        progress("Synthesising the core with Yosys")
        (folder / "top.il").write_text(design)
        (folder / "top.ys").write_text(script)
        run_tool(["yosys", "-q", "top.ys"], folder, progress)
        (folder / "top.il").unlink()

    folder = cached("netlists", content_key(design, script, tool_versions("ice40")), make)
    return {"top.v": (folder / "top.v").read_text(), "cells.v": _with_noise(ice40_cell_models())}


def _with_noise(models: str) -> str:
    """Single-port RAM holds noise on the chip and X in its model, where a product with zero would stay X."""
    declaration = "reg [15:0] mem [0:16383];"
    fill = "integer word; initial for (word = 0; word < 16384; word = word + 1) mem[word] = $random;"
    return models.replace(declaration, f"{declaration} {fill}").replace(
        "DATAOUT <= 16'bx", "DATAOUT <= $random"
    )
