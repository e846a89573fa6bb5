"""The whole boards that tests share, so that each is compiled once, and a small stream for them."""

from dataclasses import replace
from functools import cache

from chains import random_chain
from geometries import SMALL

from benchmarks.device.circuit import Circuit
from benchmarks.device.firmware import Firmware
from tensim.boards.geometries import standard_geometry
from tensim.boards.table import BOARDS

ICEBREAKER = Circuit(BOARDS["icebreaker"], standard_geometry(BOARDS["icebreaker"]), "spi")
# A slow clock makes a bit few clocks long, and the simulation quick.
ECPIX = Circuit(replace(BOARDS["ecpix5-85f"], clock_mhz=36), SMALL, "uart")
CIRCUITS = {"icebreaker-spi": ICEBREAKER, "ecpix-uart": ECPIX}

_SMALL_STREAM = {"features": (), "shape": (6, 2), "stream": True, "hop": 2, "smooth": 2, "landmarks": 0}
STREAM, OTHER_STREAM = (
    random_chain(seed, **_SMALL_STREAM, dtype="int16", head="guarded", outputs=3, prototypes=3)
    for seed in (3, 4)
)


@cache
def firmware(chain, circuit):
    return Firmware(chain.model, circuit.geometry)
