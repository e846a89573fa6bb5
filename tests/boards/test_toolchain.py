import json
import re
from random import Random

import pytest
from amaranth import Cat, Module, Signal
from amaranth.back import rtlil
from amaranth.lib import memory, wiring

from tensim.boards.flow.pll import pll_for
from tensim.boards.flow.toolchain import (
    check_multiplier_registers,
    place_and_route,
    synthesis_script,
    tool_inputs,
)
from tensim.boards.flow.yowasp import run_tool
from tensim.boards.table import BOARDS
from tensim.hw.lib.families import ICE40
from tensim.hw.link.link import PINS
from tensim.model.errors import CheckFailed


class Chain(wiring.Component):
    """A device that is only some DSPs in a row, and a counter."""

    def __init__(self, multipliers=0, counter_bits=4):
        self.multipliers, self.counter_bits = multipliers, counter_bits
        super().__init__(PINS)

    def elaborate(self, platform):
        m = Module()
        value = count = Signal(self.counter_bits)
        m.d.sync += count.eq(count + self.rx)
        for index in range(self.multipliers):
            m.submodules[f"dsp_{index}"] = dsp = ICE40.multiplier()
            m.d.comb += [dsp.a.eq(value), dsp.b.eq(count)]
            value = dsp.product
        m.d.comb += Cat(self.tx, self.ready, self.busy, self.error).eq(value[-4:])
        return m


def route(device, folder, mhz=36):
    board = BOARDS["icebreaker"]
    pll = pll_for(board, mhz)
    return place_and_route(board, pll, tool_inputs(board, pll, device), folder)


def test_a_design_too_large_names_what_ran_out(tmp_path):
    with pytest.raises(CheckFailed, match="does not fit icebreaker: it needs 9 of 8 ICESTORM_DSP"):
        route(Chain(multipliers=9), tmp_path)
    assert not (tmp_path / "top.bin").exists()


def test_missed_timing_packs_no_bitstream(tmp_path):
    assert route(Chain(counter_bits=120), tmp_path, 48).fmax_mhz < 48
    assert not (tmp_path / "top.bin").exists()


@pytest.mark.parametrize("family", ["ice40", "ecp5"])
def test_tables_narrower_than_their_block_keep_every_bit(family, tmp_path):
    m, ports, ones, random = Module(), [], 0, Random(0)
    for width, depth in [(7, 512), (5, 512), (3, 1024), (12, 256), (17, 512)]:
        words = [random.getrandbits(width) for _ in range(depth)]
        table = memory.Memory(shape=width, depth=depth, init=words, attrs={"ram_style": "block"})
        m.submodules += table
        port = table.read_port()
        ports += [port.addr, port.data]
        ones += sum(word.bit_count() for word in words)
    (tmp_path / "top.il").write_text(rtlil.convert(m, ports=ports))
    (tmp_path / "top.ys").write_text(synthesis_script(family) + "write_json top.json")
    run_tool(["yosys", "-q", "top.ys"], tmp_path)
    cells = json.loads((tmp_path / "top.json").read_text())["modules"]["top"]["cells"].values()
    contents = [
        bits for cell in cells for name, bits in cell["parameters"].items() if re.match("INIT(VAL)?_", name)
    ]
    assert "".join(contents).count("1") == ones


@pytest.mark.parametrize(
    ("change", "bare"),
    [
        ({"A_REG": "0"}, "input A"),
        ({"C_REG": "0"}, "input C"),
        ({"PIPELINE_16x16_MULT_REG2": "0"}, "output TOP, output BOT"),
        ({"BOTOUTPUT_SELECT": "00"}, "output BOT"),
        ({"TOPOUTPUT_SELECT": "10"}, "output TOP"),
    ],
)
def test_an_unregistered_multiplier_is_refused(change, bare):
    registered = dict.fromkeys(["A_REG", "B_REG", "C_REG", "PIPELINE_16x16_MULT_REG2"], "1")
    registered |= {"TOPOUTPUT_SELECT": "11", "BOTOUTPUT_SELECT": "11"}
    cell = {"type": "SB_MAC16", "connections": {"A": [2, "0"], "B": [3], "C": [4], "D": ["0"]}}
    check_multiplier_registers({"lane": cell | {"parameters": registered}})
    with pytest.raises(CheckFailed, match=f"lane has no register on {bare}\\."):
        check_multiplier_registers({"lane": cell | {"parameters": registered | change}})


@pytest.mark.parametrize(
    ("name", "pins"),
    [
        ("icebreaker", "35 6 9 37 11"),
        ("ulx3s-45f", "G2 M1 L4 B2 C2 C1 L2"),
        ("ulx3s-85f", "G2 M1 L4 B2 C2 C1 L2"),
        ("ecpix5-85f", "K23 R26 R24 T23 R21 T22 U21 W21 T24 K21 K24 M21"),
    ],
)
def test_only_the_clock_uart_and_led_pins_are_used(name, pins):
    board = BOARDS[name]
    inputs = tool_inputs(board, pll_for(board), Chain())
    used = re.findall(r'(?:set_io \S+ |SITE ")(\w+)', inputs.get("top.pcf") or inputs["top.lpf"])
    assert sorted(used) == sorted(pins.split())
    assert not any(".py" in text for text in inputs.values())  # the hash must not depend on a path
