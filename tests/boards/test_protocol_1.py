"""Both directions of compatibility, on the bytes of a session between version 0.1's driver and its RTL.

The session is a request that version 0.1 does not know, an identify, a load and two classifications.
"""

import json
import zlib
from contextlib import closing
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest
from simulated_port import SMALL, SimulatedPort, board_program

import tensim
from tensim.boards.driver import Connection
from tensim.boards.host.exchange import END
from tensim.hw import legacy
from tensim.hw.ports.protocol import REPLY_HEADER, Reply, Status, frame, unframe
from tensim.model.errors import CheckFailed

HERE = Path(__file__).parent
MODEL = tensim.load(HERE.parent / "hw/data/legacy/counts.tsim")
SAMPLES = MODEL.test_vectors.elements[:2]
SESSION = [
    (unframe(bytes.fromhex(step["request"])), Reply.parse(bytes.fromhex(step["reply"])))
    for step in json.loads((HERE / "data/session-1.json").read_text())
]


class RecordedBoard:
    """Answers only what it was once asked, but for the sequence number."""

    name, timeout, in_waiting, heard = "the recording", 1.0, 0, b""

    def write(self, wire):
        self.heard += wire

    def read(self, size):
        return b""

    def read_until(self, expected, size):
        body = unframe(self.heard)
        (reply,) = (reply for asked, reply in SESSION if asked[:3] + asked[4:] == body[:3] + body[4:])
        return frame(
            REPLY_HEADER.pack(reply.version, reply.status, zlib.crc32(body), reply.model) + reply.payload
        )


def test_the_driver_serves_a_version_1_bitstream():
    board = Connection(RecordedBoard())
    identity = board.identify()
    assert (identity.build_hash, identity.geometry) == (b"released".hex(), None)
    assert identity.plan.formats == MODEL.fixed.formats
    assert board.load(MODEL.fixed) == SESSION[-1][1].model
    np.testing.assert_equal(astuple(board.classify(MODEL.fixed, SAMPLES)), astuple(MODEL.fixed.run(SAMPLES)))
    with pytest.raises(CheckFailed, match="does not suit"):
        board.load(tensim.load(HERE.parent / "hw/data/legacy/float.tsim").fixed)


def test_new_gateware_serves_a_version_1_client(verilator):
    _, (identify, _), (load, _), *classifications = SESSION
    with closing(SimulatedPort(board_program(SMALL))) as port:

        def ask(body):
            port.write(frame(body))
            return Reply.parse(port.read_until(END, 4096))

        assert ask(load).status == Status.BAD_IMAGE
        Connection(port).load(MODEL.fixed)
        identity = ask(identify)
        plan = legacy.unpack_plan(identity.payload[8:])
        assert (plan.formats, plan.capacity) == (MODEL.fixed.formats, MODEL.fixed.size)
        for body, recorded in classifications:
            assert ask(body[:4] + identity.model.to_bytes(4, "little") + body[8:]).payload == recorded.payload
