"""A very small processor. It keeps the protocol's steps and its wide values in block RAM, out of logic."""

from collections.abc import Sequence

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from tensim.hw.lib.families import Family
from tensim.hw.lib.pipeline import Stages, select
from tensim.hw.ports.link.instructions import (
    PAGE_BYTES,
    PROGRAM_WORDS,
    Action,
    Condition,
    Instruction,
    Order,
    Source,
)

PHASES = 4
OWN_CONDITIONS = Condition.SHORT.value
OUTER_CONDITIONS = list(Condition)[OWN_CONDITIONS:]


class Sequencer(wiring.Component):
    """Runs an instruction in four clocks, and tries a blocked one again four clocks later.

        phase 0   decide whether it runs, and whether it jumps; address the memory
        phase 1   move the program counter; choose the value
        phase 2   act. Every output but `accumulator` and `interrupted` pulses now
        phase 3   the next instruction arrives

    `interrupt` sends it to the first instruction. `blocked` holds any instruction, and `starved` one that
    reads the request, which finds its end if `drained` is high.
    """

    interrupt: In(1)
    blocked: In(1)
    starved: In(1)
    drained: In(1)
    conditions: In(len(OUTER_CONDITIONS))
    request: In(8)
    result: In(8)
    check: In(8)

    phase: Out(PHASES, init=1)
    accumulator: Out(8)
    interrupted: Out(1)
    orders: Out(Order)
    took_request: Out(1)
    received: Out(1)  # the accumulator is about to hold a byte of the request's body
    took_result: Out(1)
    took_check: Out(1)
    send: Out(1)
    mark: Out(1)
    pack: Out(1)

    def __init__(self, program: Sequence[int], variables: bytes, family: Family) -> None:
        self._program, self._variables, self._family = program, variables, family
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        stages, slow = Stages(m), self._family.ram_blocks.slow
        counter, pointer = Signal(8), Signal(8, reset_less=True)
        accumulator = Signal(8, reset_less=True)
        m.d.comb += self.accumulator.eq(accumulator)
        m.d.sync += self.phase.eq(self.phase.rotate_left(1))

        m.submodules.program = program = self._family.ram(16, PROGRAM_WORDS, self._words())
        # A slow block is asked a clock sooner, to afford a register that can sit right beside it.
        upcoming = Signal.like(counter)
        m.d.comb += program.read_address.eq(upcoming if slow else counter)
        instruction = Instruction(stages.data(program.data) if slow else program.early)
        transfer, jump = instruction.body.transfer, instruction.body.jump
        source, action = transfer.source, transfer.action
        is_transfer = ~instruction.is_jump & ~instruction.is_order
        receives = is_transfer & (source == Source.REQUEST)
        advances = (source == Source.NEXT_VARIABLE) | (source == Source.NEXT_BUFFERED)

        own = [
            1,
            stages.data(accumulator == 0),
            stages.data(pointer == 0),
            pointer[2],
            pointer[4],
            pointer[7],
        ]
        # One choice among all sixteen would limit the clock, so each half has a register.
        conditions, condition = [*own, *self.conditions], Value.cast(jump.condition)
        low, high = (select(condition, conditions[at : at + 8]) ^ jump.inverted for at in (0, 8))
        tests = Cat(instruction.is_jump & ~condition[3] & low, instruction.is_jump & condition[3] & high)
        jumps = stages.data(Cat(tests, receives & self.drained)).any()
        runs = stages.flag(self.phase[0] & ~self.interrupt & ~self.blocked & ~(receives & self.starved))
        m.d.sync += self.interrupted.eq(self.phase[0] & self.interrupt)
        following = Mux(jumps, jump.target, stages.data(counter + 1, clocks=slow))
        m.d.comb += upcoming.eq(Mux(self.interrupted, 0, Mux(runs, following, counter)))
        m.d.sync += counter.eq(upcoming)

        m.submodules.variables = variables = memory.Memory(
            shape=8, depth=2 * PAGE_BYTES, init=self._variables
        )
        read, write = variables.read_port(), variables.write_port()
        address = Cat(Mux(advances, pointer, transfer.operand), source == Source.NEXT_BUFFERED)
        m.d.comb += [read.addr.eq(address), write.addr.eq(address), write.data.eq(accumulator)]
        source_bits = Value.cast(source)
        near = select(source_bits[:2], [transfer.operand, pointer, self.result, self.check])
        far = Mux(source == Source.REQUEST, self.request, stages.data(read.data, clocks=slow))
        value = Mux(source_bits[2], far, stages.data(near))

        acts, ordering = stages.flag(runs & is_transfer), stages.flag(runs & instruction.is_order)
        with m.If(acts & (action != Action.POINT) & (action != Action.STORE)):
            less = Mux(action == Action.COMPARE, ~accumulator, PAGE_BYTES - 1)
            # The carry enters through a bit below the sum.
            m.d.sync += accumulator.eq((Cat(1, value) + Cat(action != Action.DECREMENT, less))[1:])
        with m.If(acts & ((action == Action.POINT) | advances)):
            m.d.sync += pointer.eq(Mux(advances, pointer + 1, value))

        m.d.sync += self.received.eq(runs & receives & ~jumps)
        m.d.comb += [
            write.en.eq(acts & (action == Action.STORE)),
            self.orders.eq(Mux(ordering, instruction.body.orders, 0)),
            self.took_request.eq(acts & (source == Source.REQUEST)),
            self.took_result.eq(acts & (source == Source.RESULT)),
            self.took_check.eq(acts & (source == Source.CHECK)),
            self.send.eq(acts & (action == Action.SEND)),
            self.mark.eq(acts & (action == Action.MARK)),
            self.pack.eq(acts & (action == Action.PACK)),
        ]
        return m

    def _words(self) -> list[int]:
        return [*self._program, *[0] * (PROGRAM_WORDS - len(self._program))]
