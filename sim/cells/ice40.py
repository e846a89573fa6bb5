"""Yosys's models of the iCE40's cells."""

from tensim.boards.flow.yowasp import yosys_file


def ice40_models() -> str:
    """Single-port RAM holds noise on the chip and X in its model, where a product with zero would stay X."""
    declaration = "reg [15:0] mem [0:16383];"
    fill = "integer word; initial for (word = 0; word < 16384; word = word + 1) mem[word] = $random;"
    models = yosys_file("ice40/cells_sim.v").replace(declaration, f"{declaration} {fill}")
    return "`define NO_ICE40_DEFAULT_ASSIGNMENTS\n" + models.replace("DATAOUT <= 16'bx", "DATAOUT <= $random")
