from fractions import Fraction
from pathlib import Path

import pytest
from amaranth import Module
from amaranth.lib import wiring

from tensim.hw.ports.uart import Uart, UartReceiver, UartTransmitter
from tensim.sim.runner import run_bench


class Echo(wiring.Component):
    rx: wiring.In(1, init=1)
    tx: wiring.Out(1, init=1)

    def __init__(self, clocks_per_bit):
        self.clocks_per_bit = clocks_per_bit
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        m.submodules.receiver = receiver = UartReceiver(self.clocks_per_bit)
        m.submodules.transmitter = transmitter = UartTransmitter(self.clocks_per_bit)
        m.d.comb += [receiver.line.eq(self.rx), self.tx.eq(transmitter.line)]
        with m.If(transmitter.send.ready):
            m.d.sync += transmitter.send.valid.eq(0)
        with m.If(receiver.received.valid):
            m.d.sync += [transmitter.send.valid.eq(1), transmitter.send.payload.eq(receiver.received.payload)]
        return m


@pytest.mark.parametrize("clocks_per_bit", ["3", "13/2", "36"])
def test_the_uart_agrees_with_an_independent_one(clocks_per_bit, quick_simulator):
    bench = Path(__file__).with_name("uart_bench.py")
    run_bench(
        Echo(Fraction(clocks_per_bit)), bench, float(Fraction(clocks_per_bit)), simulator=quick_simulator
    )


@pytest.mark.parametrize(
    ("mhz", "baud", "clocks"),
    [
        (36, 1e6, "36"),
        (36, 12e6, "3"),
        (39.75, 1e6, "119/3"),
        (125, 12e6, "52/5"),
        (36, 8e6, None),
        (30, 12e6, None),
    ],
)
def test_the_divider_is_the_simplest_that_is_accurate(mhz, baud, clocks):
    assert Uart.nearest(mhz * 1e6, baud) == (clocks and Uart(Fraction(clocks)))
