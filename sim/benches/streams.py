"""Clock, reset and stream drivers for benches.

A stream `name` is the ports `name__valid`, `name__ready` and `name__payload`. Payloads are unsigned integers.
Every coroutine here starts and ends just after a rising clock edge. While a stream is idle no Python runs,
so long computations go at the simulator's own speed.
"""

from collections.abc import Iterable
from random import Random
from typing import Any

from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.triggers import First, RisingEdge, Timer

PERIOD_NS = 10
TIMEOUT_CLOCKS = 10_000


def now() -> int:
    """The number of the latest rising clock edge."""
    return int(get_sim_time("ns")) // PERIOD_NS


async def start(dut: Any) -> None:
    """Start the clock and reset the design. Make sources and sinks first, so that their ports are driven."""
    dut.rst.value = 1
    Clock(dut.clk, PERIOD_NS, "ns", impl="gpi").start(start_high=False)
    await RisingEdge(dut.clk)
    await reset(dut)


async def reset(dut: Any) -> None:
    """One clock of reset, which is all that a design may count on."""
    await pulse(dut, dut.rst)


async def pulse(dut: Any, signal: Any) -> None:
    signal.value = 1
    await RisingEdge(dut.clk)
    signal.value = 0


async def idle(dut: Any, clocks: int) -> None:
    if clocks:
        await Timer(clocks * PERIOD_NS - 1, "ns")
        await RisingEdge(dut.clk)


async def edge_with(dut: Any, signal: Any, clocks: int) -> bool:
    """Wait for the next clock edge at which `signal` is high. False if there is none within `clocks`."""
    deadline = now() + clocks
    await RisingEdge(dut.clk)
    while not int(signal.value):
        if now() >= deadline:
            return False
        await First(RisingEdge(signal), Timer((deadline - now()) * PERIOD_NS - 1, "ns"))
        await RisingEdge(dut.clk)
    return True


class _End:
    """One end of a stream. It holds back each clock with probability `stall`; `transfers` lists the edges."""

    def __init__(
        self, dut: Any, name: str, *, stall: float = 0.0, seed: int = 0, timeout: int = TIMEOUT_CLOCKS
    ) -> None:
        self.dut, self.name, self.stall, self.timeout = dut, name, stall, timeout
        self.valid, self.payload = dut[f"{name}__valid"], dut[f"{name}__payload"]
        self.ready = getattr(dut, f"{name}__ready", self.valid)  # one that is always ready has no such port
        self.transfers: list[int] = []
        self._random = Random(f"{name} {seed}")
        self.release()

    def release(self) -> None:
        """Stop taking part in transfers."""
        raise NotImplementedError

    def _stalls(self) -> bool:
        return self._random.random() < self.stall


class Source(_End):
    """Drives an input stream."""

    def release(self) -> None:
        self.valid.value = 0
        # Noise shows up a design that reads the payload without `valid`.
        self.payload.value = self._random.getrandbits(len(self.payload))

    async def send(self, payloads: Iterable[int]) -> None:
        for index, payload in enumerate(payloads):
            while self._stalls():
                self.release()
                await RisingEdge(self.dut.clk)
            self.valid.value = 1
            self.payload.value = payload
            if not await edge_with(self.dut, self.ready, self.timeout):
                raise AssertionError(f"{self.name} did not take word {index} within {self.timeout} clocks")
            self.transfers.append(now())
        self.release()


class Sink(_End):
    """Takes an output stream, and checks that a word on offer stays unchanged until it is taken."""

    def release(self) -> None:
        self._accept(False)

    def _accept(self, accept: bool) -> bool:
        self.ready.value = int(accept)
        return accept

    async def receive(self, count: int) -> list[int]:
        return [await self.receive_one() for _ in range(count)]

    async def receive_one(self) -> int:
        # A stall here lasts until `valid` rises, which catches a design that waits for `ready` first.
        taken = self._accept(not self._stalls())
        if not await edge_with(self.dut, self.valid, self.timeout):
            raise AssertionError(
                f"{self.name} gave no word {len(self.transfers)} within {self.timeout} clocks"
            )
        if not self.payload.value.is_resolvable:
            raise AssertionError(f"{self.name} word {len(self.transfers)} is undefined: {self.payload.value}")
        payload = int(self.payload.value)
        while not taken:
            taken = self._accept(not self._stalls())
            await RisingEdge(self.dut.clk)
            if not int(self.valid.value) or int(self.payload.value) != payload:
                raise AssertionError(f"{self.name} withdrew or changed word {len(self.transfers)} in a stall")
        self.transfers.append(now())
        self.release()
        return payload

    async def expect_nothing(self, clocks: int = 100) -> None:
        """Check that nothing is left over."""
        if await edge_with(self.dut, self.valid, clocks):
            raise AssertionError(f"{self.name} gave an extra word after {len(self.transfers)}")
