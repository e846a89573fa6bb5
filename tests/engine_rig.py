"""The core under a C++ driver: one process for a geometry, which takes model after model."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.engine import Core
from tensim.hw.program import result_words
from tensim.hw.verilog import to_verilog
from tensim.sim.compilation import compile_verilator
from tensim.sim.simulator import find_simulator


class PlainPorts(wiring.Component):
    """Names that C++ can use as they are."""

    def __init__(self, core):
        self.core = core
        super().__init__({
            "image_valid": In(1), "image_data": In(16), "image_last": In(1),
            "sample_valid": In(1), "sample_data": In(64), "sample_ready": Out(1),
            "result_valid": Out(1), "result_data": Out(32), "result_last": Out(1), "result_ready": In(1),
            "abort_now": In(1), "loaded": Out(1), "busy": Out(1),
        })  # fmt: skip

    def elaborate(self, platform):
        m = Module()
        m.submodules.core = core = self.core
        m.d.comb += [
            core.image.valid.eq(self.image_valid), core.image.p.data.eq(self.image_data),
            core.image.p.last.eq(self.image_last), core.abort.eq(self.abort_now),
            core.sample.valid.eq(self.sample_valid), core.sample.payload.eq(self.sample_data),
            self.sample_ready.eq(core.sample.ready), core.result.ready.eq(self.result_ready),
            self.result_valid.eq(core.result.valid), self.result_data.eq(core.result.p.data),
            self.result_last.eq(core.result.p.last), self.loaded.eq(core.loaded), self.busy.eq(core.busy),
        ]  # fmt: skip
        return m


@dataclass
class Run:
    results: list[list[int]]
    clocks: list[int]  # of each verdict, counting the first word's as 1
    busy: bool


class Rig:
    def __init__(self, geometry):
        self.geometry = geometry
        sources = {"rig.v": to_verilog(PlainPorts(Core(geometry)), "rig")}
        driver = Path(__file__).with_suffix(".cpp").read_text()
        program = compile_verilator(find_simulator("verilator"), sources, "rig", driver)
        self._process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.communicate()

    def _ask(self, *words):
        print(*words, file=self._process.stdin, flush=True)
        return [int(word) for word in self._process.stdout.readline().split()]

    def load(self, image):
        return self._ask("load", len(image), *image) == [1]

    def abort(self):
        """Whether the core then fell idle."""
        return self._ask("abort") == [0]

    def run(self, words, results, clocks, stall=0):
        *beats, busy = self._ask("run", len(words), *words, results, stall, clocks)
        run, result = Run([], [], bool(busy)), []
        for clock, word, last in zip(beats[::3], beats[1::3], beats[2::3], strict=True):
            result.append(word)
            if last:
                run.results.append(result)
                run.clocks.append(clock + 1)
                result = []
        return run

    def check(self, program, elements):
        """Samples, or a stream's frames: the reference's results, also under stalls, and the cycles."""
        fixed, stream = program.fixed, program.fixed.stream
        outcome = fixed.run_stream(elements) if stream else fixed.run(elements)
        wanted = [result_words(outcome, index) for index in range(len(outcome.labels))]
        words, clocks = program.packing.words(elements), program.cycles + len(wanted) * program.hop_cycles
        assert self.load(program.image())
        run = self.run(words, len(wanted), 2 * clocks + len(words))
        assert run.results == wanted
        assert run.clocks[0] == program.cycles
        assert not run.busy
        assert len(wanted) < 5 or np.diff(run.clocks[1:]).max() == program.hop_cycles, (
            run.clocks,
            program.hop_cycles,
        )
        assert run.clocks[-1] <= clocks
        assert self.abort()
        self.run(words, 1, program.cycles * 2 // 3)
        assert self.abort()
        assert self.run(words, len(wanted), 50 * (clocks + len(words) + 1000), stall=60).results == wanted
        return run
