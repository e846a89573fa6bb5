"""An echo of the UART pair, between the two halves of an independent UART model."""

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import Timer, with_timeout
from cocotbext.uart import UartSink, UartSource

from tensim.hw.ports.protocol import BAUD
from tensim.sim.benches.job import read_job

MESSAGE = bytes([0x00, 0xFF, 0x55, 0xAA, 0x01, 0x80, 0x9C])


@cocotb.test()
async def echoes_at_two_percent_either_way(dut):
    dut.rx.value, dut.rst.value = 1, 0
    Clock(dut.clk, 2 * round(5e11 / BAUD / read_job()), "ps").start()
    await Timer(2, "us")
    for baud in (0.98 * BAUD, 1.02 * BAUD):
        source, sink = UartSource(dut.rx, baud), UartSink(dut.tx, baud)
        dut.rx.value = 0  # too short for a start bit
        await Timer(200, "ns")
        dut.rx.value = 1
        await Timer(2, "us")
        await source.write(MESSAGE)
        await with_timeout(source.wait(), 100, "us")
        await Timer(25, "us")
        assert sink.read_nowait() == MESSAGE
