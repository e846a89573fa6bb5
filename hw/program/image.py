"""A program as the words that the core loads.

    signature, description, header, the lanes' memories a row at a time, check

A row is one address of every lane, group after group. The jobs come first, and the vectors follow them.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tensim.hw.lib.counters import preset
from tensim.hw.program.cycles import pauses_of
from tensim.hw.program.description import DESCRIPTION_WORDS
from tensim.hw.program.geometry import Geometry
from tensim.hw.program.job import Sink, header_words, job_layout, job_rows
from tensim.hw.program.tasks import Loop, Task, Vectors

CHECK_POLYNOMIAL = 0x1021


def preamble_words(geometry: Geometry) -> int:
    return 1 + DESCRIPTION_WORDS + header_words(geometry)


def lane_addresses(jobs: Sequence[Task], geometry: Geometry) -> tuple[dict[Vectors, int], int, int]:
    """Where each stretch starts, the rows that an image fills, and the rows in use with the scratch."""
    starts, end = {}, len(jobs) * job_rows(geometry)
    for vectors in dict.fromkeys(job.vectors for job in jobs if job.vectors.contents):
        starts[vectors], end = end, end + vectors.words
    scratch = {job.vectors: end for job in jobs if not job.vectors.contents}
    return starts | scratch, end, end + max((vectors.words for vectors in scratch), default=0)


def image_words(
    jobs: Sequence[Task], geometry: Geometry, description: Sequence[int], header: int
) -> list[int]:
    starts, rows, _ = lane_addresses(jobs, geometry)
    lanes, each = np.zeros((rows, geometry.groups, geometry.lanes), np.int64), job_rows(geometry)
    for index, job in enumerate(jobs):
        bits = job_bits(job, geometry, starts[job.vectors], ends=index == len(jobs) - 1)
        words = np.frombuffer(bits.to_bytes(2 * each * geometry.lanes, "little"), "<u2")
        lanes[index * each : (index + 1) * each, 0] = words.reshape(each, -1)[::-1]
    for vectors, start in starts.items():
        if vectors.contents:
            lanes[start : start + vectors.words] = vectors.contents()
    preamble = [header >> 16 * index & 0xFFFF for index in reversed(range(header_words(geometry)))]
    return sealed([geometry.signature, *description, *preamble, *(lanes.ravel() & 0xFFFF).tolist()])


def sealed(words: Sequence[int]) -> list[int]:
    """With the word that brings the loader's check to zero."""
    check = 0
    for word in (*words, 0):
        check = (check << 1 & 0xFFFF) ^ CHECK_POLYNOMIAL * (check >> 15) ^ word
    return [*words, check]


def job_bits(job: Task, geometry: Geometry, vectors_start: int, ends: bool) -> int:
    spare = geometry.loops - len(job.body) - len(job.rows)
    loops, first_row = [*job.body, *[Loop(1)] * spare, *job.rows], len(job.body) + spare
    moving = [level for level, loop in enumerate(loops) if loop.vectors] or [geometry.loops]
    adding = sum(loop.adds for loop in job.rows)
    pauses, groups = pauses_of(job, geometry), geometry.groups

    def walk(name: str, base: int, item: int | None, unit: int = 1) -> dict[str, Any]:
        """An item's walk has no use for the body's loops, and takes the innermost for a row's items."""
        nest = [(loop.turns, getattr(loop, name)) for loop in loops]
        if item is not None:
            nest[:first_row] = [(job.items, item), *[(1, 0)] * (first_row - 1)]
        jumps = [
            (stride - sum((turns - 1) * inner for turns, inner in nest[:level])) * unit
            for level, (_, stride) in enumerate(nest)
        ]
        return {"base": base * unit, "jumps": jumps, "group": getattr(job.group, name)}

    first, second = job.settings
    target = {
        Sink.GATE: {"gate": {"steps": preset(first), "period": preset(second)}},
        Sink.EMIT: {"verdict": {"smooth": preset(first), "guarded": second}},
    }.get(job.sink, {"walk": walk("target", job.target, job.item.target)})
    plain = (
        "addend",
        "product",
        "sink",
        "narrowing",
        "doubling",
        "flags",
        "measures",
        "exponent",
        "exponent_weight",
    )
    finish = {name: getattr(job, name) for name in (*plain, "offset")} | {
        "afresh": geometry.loops + 1 if job.recalls else first_row + adding,
        "items": preset(job.items), "groups": (1 << job.group.turns - 1) - 1, "all_turns": not job.partial,
        "slot": walk("slot", job.slot, job.item.slot, 1 if job.sink is Sink.EMIT else groups),
        "target": target,
    }  # fmt: skip
    copied = "frees", "paced", "source", "checks", "squares", "vector_words", "cyclic"
    fields = {name: getattr(job, name) for name in copied} | {
        "counts": [preset(loop.turns) for loop in loops], "body": (1 << first_row - 1) - 1,
        "constants": preset(job.constants),
        "gap": preset(pauses.gap), "rest": preset(pauses.rest), "settle": preset(pauses.settle),
        "needs": job.needs - geometry.ring_capacity, "ends": ends,
        "operand": walk("operand", job.operand, None),
        "vector": vectors_start + job.first_vector * job.vector_words,
        "next_vector": moving[0], "first_vector": min(moving[-1] + 1, geometry.loops), "finish": finish,
    }  # fmt: skip
    return packed(job_layout(geometry), fields)


def packed(layout: Any, value: Any) -> int:
    """As `layout.const`, but numbers wrap, as addresses do, and it is many times quicker."""
    if not isinstance(value, dict | list):
        return int(getattr(value, "value", value))
    fields = value.items() if isinstance(value, dict) else enumerate(value)
    places = ((layout[name], inner) for name, inner in fields)
    return sum(
        (packed(field.shape, inner) & (1 << field.width) - 1) << field.offset for field, inner in places
    )
