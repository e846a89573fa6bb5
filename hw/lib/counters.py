"""Loop counters whose end flags come straight from registers."""

from typing import Any

from amaranth import Module, Signal, signed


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
