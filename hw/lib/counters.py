"""Loop counters whose end flags come straight from registers."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Signal, signed

from tensim.hw.lib.pipeline import highest, select


def preset(count: int) -> int:
    """What a counter starts from so that its sign bit marks the last of `count` steps."""
    return count - 2


class Countdown:
    """Counts up to `most` steps; `last` is high during the final one."""

    def __init__(self, most: int, name: str, init: int = 1) -> None:
        self.value = Signal(self.shape(most), name=name, init=preset(init))
        self.last = self.value[-1]

    @staticmethod
    def shape(most: int) -> Any:
        return signed(max(preset(most), 0).bit_length() + 1)

    def load(self, start: Any) -> Any:
        """`start` is a `preset`."""
        return self.value.eq(start)

    def step(self) -> Any:
        return self.value.eq(self.value - 1)

    def cycle(self, m: Module, start: Any) -> None:
        """Step, or start again after the last step."""
        with m.If(self.last):
            m.d.sync += self.load(start)
        with m.Else():
            m.d.sync += self.step()


Loop = tuple[int, int]  # a count and a stride


class Odometer:
    """An address that walks nested loops, innermost first. `choice` picks one of several nests."""

    def __init__(self, nests: Sequence[Sequence[Loop]], choice: Any, addresses: int) -> None:
        depth = max(1, *map(len, nests))
        padded = [[*nest, *[(1, 0)] * (depth - len(nest))] for nest in nests]
        levels = [[nest[level] for nest in padded] for level in range(depth)]
        self.counters = [Countdown(max(count for count, _ in loops), "loop", loops[0][0]) for loops in levels]
        self.address = Signal(range(addresses))
        self.last = Cat(counter.last for counter in self.counters).all()
        self._starts = [select(choice, [preset(count) for count, _ in loops]) for loops in levels]
        self._jumps = [
            select(choice, [_jump(nest, level) % (1 << len(self.address)) for nest in padded])
            for level in range(depth)
        ]

    def restart(self, m: Module) -> None:
        m.d.sync += self.address.eq(0)
        m.d.sync += [counter.load(start) for counter, start in zip(self.counters, self._starts, strict=True)]

    def step(self, m: Module) -> None:
        """Move on; after the last address, start again."""
        for level, (counter, start) in enumerate(zip(self.counters, self._starts, strict=True)):
            with m.If(Cat(inner.last for inner in self.counters[:level]).all()):
                counter.cycle(m, start)
        inner_running = [~counter.last for counter in self.counters[-2::-1]]
        with m.If(self.last):
            m.d.sync += self.address.eq(0)
        with m.Else():
            m.d.sync += self.address.eq(
                self.address + highest(inner_running, self._jumps[-2::-1], self._jumps[-1])
            )


def _jump(nest: Sequence[Loop], level: int) -> int:
    return nest[level][1] - sum((count - 1) * stride for count, stride in nest[:level])


def merged(loops: Sequence[Loop]) -> list[Loop]:
    """The same walk in as few loops as it can take."""
    result: list[Loop] = []
    for count, stride in loops:
        if result and result[-1][0] * result[-1][1] == stride:
            result[-1] = (result[-1][0] * count, result[-1][1])
        elif count > 1:
            result.append((count, stride))
    return result
