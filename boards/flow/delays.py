"""Path delays from the SDF file in which nextpnr describes a routed design."""

import re
from collections import defaultdict
from functools import cache
from math import inf
from pathlib import Path

_LONGEST = r"\(-?[\d.]+:-?[\d.]+:(-?[\d.]+)\)"  # of the least, typical and longest delays, in picoseconds
_ENTRY = re.compile(
    r'\(CELLTYPE "(?P<kind>[^"]*)"\)\s+\(INSTANCE (?P<cell>.*)\)'
    rf"|\((?P<arc>INTERCONNECT|IOPATH) (\S+) (\S+) {_LONGEST}"
    rf"|\(SETUPHOLD \(posedge (\S+)\) \(\w+ (\S+)\) {_LONGEST}"
)


def longest_path_ns(sdf: Path, kind: str) -> float:
    """From the clock of any cell of this `kind` to a register, set-up included; 0 if there is none."""
    onward: dict[str, list[tuple[str, float]]] = defaultdict(list)
    setup: dict[str, float] = {}
    clocks, starts = set(), set()
    cell, wanted = "", False
    for entry in _ENTRY.finditer(sdf.read_text()):
        source, sink, delay, data, clock, needed = entry.groups()[3:]
        if entry["kind"]:
            cell, wanted = entry["cell"], entry["kind"] == kind
        elif entry["arc"] == "INTERCONNECT":
            onward[source].append((sink, float(delay)))
        elif entry["arc"]:
            onward[f"{cell}/{source}"].append((f"{cell}/{sink}", float(delay)))
            if wanted:
                starts.add(f"{cell}/{source}")
        else:
            setup[f"{cell}/{data}"] = float(needed)
            clocks.add(f"{cell}/{clock}")

    @cache
    def remaining(pin: str) -> float:
        paths = (delay + remaining(sink) for sink, delay in onward.get(pin, ()) if sink not in clocks)
        return max([setup.get(pin, -inf), *paths])

    return max([0.0, *map(remaining, starts & clocks)]) / 1000
