"""A recording's rate, and the gaps in its column of times."""

import re
from collections.abc import Sequence

import numpy as np

from tensim.model.arrays import FloatArray, IntArray
from tensim.readers.options import ReadOptions
from tensim.readers.recordings.changes import changes
from tensim.readers.samples import Clock, Samples

UNITS = {
    1e-9: "ns|nsec|nanos|nanoseconds?",
    1e-6: "[u\N{GREEK SMALL LETTER MU}]s|usec|micros|microseconds?",
    1e-3: "ms|msec|millis|milliseconds?",
    1.0: "s|secs?|seconds?",
}
RATE_TOLERANCE = 0.05  # loggers' own clocks differ by a few per cent
CHANGE_TOLERANCE = 0.2  # between the ends of one recording, each of which is measured on fewer frames


def unit_in(words: Sequence[str]) -> float | None:
    """Seconds a tick, if one of a column name's words is a unit of time."""
    return next((unit for unit, name in UNITS.items() for word in words if re.fullmatch(name, word)), None)


def read_clock(samples: Samples, name: str, options: ReadOptions) -> None:
    """Set the rate from the times, and note where they do not run evenly."""
    clock = samples.clock
    if clock is None or len(clock.ticks) < 2:
        return
    steps, jumps = np.diff(clock.ticks), find_jumps(clock.ticks)
    even = np.delete(steps, jumps - 1)
    if not even.size or even.mean() <= 0:
        return
    unit = clock.unit or _likely_unit(clock, even.mean())
    samples.rate = float(f"{1 / (even.mean() * unit):.6g}")

    early, late = (part.mean() for part in np.array_split(even, 3)[::2]) if len(even) >= 24 else (1, 1)
    if min(early, late) > 0 and abs(early / late - 1) > CHANGE_TOLERANCE:
        samples.notes.append(
            f"the rate in {name} changes from {1 / (early * unit):.4g} Hz to {1 / (late * unit):.4g} Hz"
        )
    if (inside := np.setdiff1d(jumps, [*samples.breaks, *changes(samples, options)])).size:
        before, after = clock.ticks[inside[0] - 1 : inside[0] + 1]
        what = "has a gap of" if after > before else "runs backwards by"
        more = f", and jumps {len(inside) - 1:,} more time(s)" if len(inside) > 1 else ""
        samples.notes.append(
            f"the time in {name} {what} {abs(after - before) * unit:.4g} s before frame {inside[0]}{more}"
        )


def find_jumps(ticks: FloatArray, frames: int = 0) -> IntArray:
    """The frames before which time runs backwards, or more than `frames` frames are missing."""
    steps = np.diff(ticks)
    if not steps.size:
        return np.array([], np.int64)
    usual = np.percentile(steps, 90, method="lower")  # not the median: radios deliver frames in bursts
    rounding = 1 if usual < 2 and not (ticks % 1).any() else 0
    longest = (frames + 1.5) * usual + rounding if usual > 0 else np.inf
    return np.flatnonzero((steps < 0) | (steps > longest)) + 1


def common_rate(
    parts: Sequence[Samples], names: Sequence[str], options: ReadOptions
) -> tuple[float | None, list[str]]:
    """The data's rate, and notes on files that differ from it or from the model's."""
    rates = {name: part.rate for name, part in zip(names, parts, strict=True) if part.rate}
    usual = sorted(rates.values())[len(rates) // 2] if rates else None
    notes = []
    if usual and (odd := [name for name, rate in rates.items() if _differs(rate, usual)]):
        more = f", as do {len(odd) - 1:,} more" if len(odd) > 1 else ""
        notes.append(f"{odd[0]} has a rate of {rates[odd[0]]:g} Hz and so differs from {usual:g} Hz{more}")
    rate, trained = options.rate or usual, options.learned.rate
    if rate and trained and _differs(rate, trained):
        notes.append(f"its rate is {rate:g} Hz, but the model was trained at {trained:g} Hz")
    return rate, notes


def _differs(rate: float, other: float) -> bool:
    return abs(rate / other - 1) > RATE_TOLERANCE


def _likely_unit(clock: Clock, step: float) -> float:
    """The unit in which the times are dates since 1970, or else the rate is 1 Hz to about 1 kHz."""
    dated = [unit for unit in UNITS if 1e9 < clock.ticks[0] * unit < 3e9 and step * unit < 3600]
    return (dated or [unit for unit in reversed(UNITS) if step * unit < 1 + (unit < 1) * 0.01] or [1e-9])[0]
