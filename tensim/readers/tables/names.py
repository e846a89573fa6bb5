"""What a column's name says about it."""

import re

from tensim.readers.recordings.clock import unit_in

CLOCK_WORDS = {"time", "timestamp", "timestamps", "datetime", "date", "clock", "uptime", "elapsed", "utc"}
CLOCK_NAMES = {"t", "ts", "tick", "ticks", "epoch", "zeit", "temps", "tiempo"}
ROW_NUMBER_NAMES = {"", "#", "id", "index", "unnamed: 0"}
IDENTIFIER_WORDS = {
    *("id", "idx", "index", "seq", "sequence", "serial", "counter", "packet", "row", "frame", "sample"),
    *("user", "subject", "participant", "person", "patient", "session", "trial", "run", "take", "recording"),
}
NUMBER_WORDS = {"no", "nr", "num", "number", "count"}
NARROW, EDGE = 64, 4


def words_of(name: str) -> list[str]:
    """`elapsedTime_ms` and `Elapsed time (ms)` have the same words."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID)", " ", name).casefold())


def names_a_clock(name: str) -> bool:
    """`time_3` is the third value of a series, and no clock."""
    words = words_of(name)
    if not words or any(map(str.isdecimal, words)):
        return False
    rest = [word for word in words if not unit_in([word])]
    return bool(CLOCK_WORDS & set(words)) or (set(rest) <= CLOCK_NAMES and words != ["s"])


def names_an_identifier(name: str) -> bool:
    words = [word for word in words_of(name) if word not in NUMBER_WORDS]
    if not words:
        return name == "#"
    return words[-1] == "id" or set(words) <= IDENTIFIER_WORDS


def names_bookkeeping(name: str) -> bool:
    return name.casefold() in ROW_NUMBER_NAMES or names_a_clock(name) or names_an_identifier(name)


def edges(width: int) -> list[int]:
    """The columns in which clocks and counters are looked for: in a wide table, those at either side."""
    return [*range(width)] if width <= NARROW else [*range(EDGE), *range(width - EDGE, width)]
