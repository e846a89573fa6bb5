"""Plays a driver's part on the bus of `litex_soc.py`, from the register table in an export's README."""

import cocotb
from cocotb.triggers import RisingEdge

from tensim.sim.benches.job import read_job, report
from tensim.sim.benches.streams import edge_with, idle, start

STATUS, CONTROL, MODEL, MODEL_LAST, SAMPLE, SAMPLE_LAST, SAMPLE_HIGH, RESULT = range(8)
LOADED, BUSY, ROOM, WAITING, VERDICT, DROPPED = (1 << bit for bit in range(6))


@cocotb.test()
async def driver(dut):
    job = read_job()
    dut.cyc.value = dut.stb.value = dut.we.value = dut.adr.value = dut.dat_w.value = 0
    await start(dut)

    async def access(register, value=None, base=job["registers"]):
        dut.adr.value, dut.we.value, dut.dat_w.value = base // 4 + register, value is not None, value or 0
        dut.cyc.value = dut.stb.value = 1
        assert await edge_with(dut, dut.ack, 200)
        read = int(dut.dat_r.value)
        dut.cyc.value = dut.stb.value = 0
        await RisingEdge(dut.clk)
        return read

    async def send(register, words):
        for index, word in enumerate(words):
            await access(register + (index == len(words) - 1), word)

    async def answer(words):
        assert not dut.irq.value
        await send(SAMPLE, words)
        result, status = [], 0
        while not status & VERDICT:
            assert await edge_with(dut, dut.irq, 10_000)
            if (status := await access(STATUS)) & WAITING:
                result.append(await access(RESULT))
        await idle(dut, 20)
        return result

    await access(0, 1, job["event_enable"])
    await access(CONTROL, 1)
    answers = [await answer(job["sample"])]
    await send(MODEL, job["image"])
    await idle(dut, 50)
    assert await access(STATUS) == LOADED | ROOM
    answers += [await answer(job["sample"]), await answer(job["sample"][1:])]

    # With results left unread, writes are lost and flagged, and the bus never hangs.
    while not await access(STATUS) & DROPPED:
        await send(SAMPLE, job["sample"])
    await access(CONTROL, 0b11)
    await access(STATUS, DROPPED)
    await idle(dut, 50)
    assert await access(STATUS) == LOADED | ROOM
    report([*answers, await answer(job["sample"])])
