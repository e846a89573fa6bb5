"""Sets some inputs in each clock, and records the outputs' bits as that clock ends."""

from typing import Any

import cocotb
from cocotb.triggers import RisingEdge

from tensim.sim.benches.job import read_job, report
from tensim.sim.benches.streams import start


@cocotb.test()
async def vectors(dut: Any) -> None:
    """The job has `inputs`, a dictionary a clock, and the names of `outputs`. An input left out is 0."""
    job, seen = read_job(), []
    ports = {name: dut[name] for inputs in job["inputs"] for name in inputs}
    for port in ports.values():
        port.value = 0
    await start(dut)
    for inputs in job["inputs"]:
        for name, port in ports.items():
            port.value = inputs.get(name, 0) % (1 << len(port))
        await RisingEdge(dut.clk)
        seen.append({name: str(dut[name].value) for name in job["outputs"]})
    report(seen)
