"""Simulation models of the cells in a netlist."""

from tensim.sim.cells.ecp5 import check_modelled, ecp5_models
from tensim.sim.cells.ice40 import ice40_models

__all__ = ["check_modelled", "ecp5_models", "ice40_models"]
