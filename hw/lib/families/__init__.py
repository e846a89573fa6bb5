"""Every vendor primitive, behind one object for each FPGA family."""

from tensim.hw.lib.families.ecp5 import Ecp5
from tensim.hw.lib.families.ice40 import SINGLE_PORT_WORDS, Ice40
from tensim.hw.lib.families.inferred import Inferred
from tensim.hw.lib.families.portable import MULTIPLY_LATENCY, Family, Multiplier, SinglePortRam

PORTABLE, ICE40, ECP5 = Family(), Ice40(), Ecp5()
FAMILIES = {family.name: family for family in (PORTABLE, ICE40, ECP5)}

__all__ = [
    "ECP5",
    "FAMILIES",
    "ICE40",
    "MULTIPLY_LATENCY",
    "PORTABLE",
    "SINGLE_PORT_WORDS",
    "Family",
    "Inferred",
    "Multiplier",
    "SinglePortRam",
]
