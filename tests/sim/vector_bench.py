"""Applies one value a clock to each input, and records each output before the clock's edge."""

import cocotb
from cocotb.triggers import RisingEdge

from tensim.sim.benches.job import read_job, report
from tensim.sim.benches.streams import start


@cocotb.test()
async def vectors(dut):
    job, seen = read_job(), []
    for name in job["inputs"][0]:
        dut[name].value = 0
    await start(dut)
    for inputs in job["inputs"]:
        for name, value in inputs.items():
            dut[name].value = value
        await RisingEdge(dut.clk)
        seen.append({name: str(dut[name].value) for name in job["outputs"]})
    report(seen)
