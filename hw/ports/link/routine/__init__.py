"""The protocol as the sequencer's program. Its parts share their labels, and each runs on into the next.

    request -> "ended": judgement -+-> "refuse" -------+-> "reply" -> idle
                                   +-> "commit" -------+
                                   +-> "start", "push" +

START interrupts the program wherever it is, except while a push goes into the core.
"""

from tensim.hw.ports.link.instructions import Assembler
from tensim.hw.ports.link.routine.answer import reply
from tensim.hw.ports.link.routine.judgement import commit, judge
from tensim.hw.ports.link.routine.memory import variables
from tensim.hw.ports.link.routine.request import take_header, take_payload
from tensim.hw.ports.link.routine.stream import push

__all__ = ["program", "variables"]


def program() -> list[int]:
    code = Assembler()
    for part in (take_header, take_payload, judge, commit, push, reply):
        part(code)
    return code.words()
