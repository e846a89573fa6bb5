"""Holds each of the job's `octaves` for some `clocks`, and reports the design's `checksums`."""

import cocotb

from tensim.sim.benches.job import read_job, report
from tensim.sim.benches.streams import idle, pulse, start


@cocotb.test()
async def sweep(dut):
    job, checksums = read_job(), []
    await start(dut)
    for octave in job["octaves"]:
        dut.octave.value = octave
        await pulse(dut, dut.rst)
        await idle(dut, job["clocks"])
        checksums.append(int(dut.checksums.value))
    report(checksums)
