"""The virtual board, through its pseudo-terminal."""

import os
import select
import time
from dataclasses import astuple, replace

import numpy as np
import pytest
from toy import toy_model

from benchmarks.workloads import WORKLOADS
from tensim import demo
from tensim.boards.driver import Connection
from tensim.boards.fitting import train_for_board
from tensim.boards.planning import estimate
from tensim.boards.table import BOARDS
from tensim.hw.link.protocol import Command, Marker, Reply, Request, frame
from tensim.hw.plan import small_plan
from tensim.hw.plan_record import pack_plan
from tensim.model.errors import CheckFailed, ToolMissing
from tensim.model.fixed.formats import Form
from tensim.model.training import train
from tensim.readers import read_dataset
from tensim.sim.emulator import VirtualBoard

pytestmark = pytest.mark.usefixtures("verilator")

TOY = toy_model(forms=(Form.PROJECTION, Form.GRAM))
PLAN = replace(small_plan(TOY.fixed), word_elements=2)  # the driver's tests compile the same one
PATIENT = (60.0,)  # a busy machine must not look like a lost reply


def assert_equals_the_reference(fixed, plan, elements):
    with VirtualBoard(plan) as board:
        with Connection(board.path, PATIENT) as first:
            with pytest.raises(CheckFailed, match="holds no model"):
                first.classify(fixed, elements)
            first.load(fixed)
        with Connection(board.path, PATIENT) as second:
            np.testing.assert_equal(astuple(second.classify(fixed, elements)), astuple(fixed.run(elements)))


def assert_runs_as_an_icebreaker(model, X):
    fixed = model.fixed
    plan = estimate(fixed.formats, fixed.size, BOARDS["icebreaker"]).require()
    assert_equals_the_reference(fixed, plan, fixed.encode(X[:20])[0])


def test_the_demo_gives_the_references_scores(tmp_path):
    training, test = map(read_dataset, demo.write_data(tmp_path))
    assert_runs_as_an_icebreaker(train_for_board(training.X, training.y, demo.BOARD), test.X)


@pytest.mark.parametrize("workload", WORKLOADS[:2], ids=lambda workload: workload.name)
def test_a_workload_gives_the_references_scores(workload, shared):
    training, test = workload.load(shared / "workloads")
    assert_runs_as_an_icebreaker(train(training.X, training.y, workload.options(len(training.y))), test.X)


def test_a_program_that_never_sets_up_the_terminal_is_answered_and_then_the_board_sleeps():
    with VirtualBoard(PLAN) as board:
        terminal = os.open(board.path, os.O_RDWR | os.O_NOCTTY)
        os.write(terminal, frame(Request(Command.IDENTIFY, ord("\n")).body))
        wire = b""
        while Marker.END not in wire and select.select([terminal], [], [], *PATIENT)[0]:
            wire += os.read(terminal, 1)
        os.close(terminal)
        assert Reply.parse(wire).payload.endswith(pack_plan(PLAN))

        for _ in range(6000):
            if board._line.idle:
                break
            time.sleep(0.01)
        asleep_at = board._line.elapsed_bits
        time.sleep(0.1)
        assert board._line.elapsed_bits == asleep_at


def test_one_host_at_a_time_and_none_once_the_board_is_gone():
    with VirtualBoard(PLAN) as board:
        connection = Connection(board.path, PATIENT)
        connection.load(TOY.fixed)
        with pytest.raises(ToolMissing, match="no other program has the port open"):
            Connection(board.path)
    with connection, pytest.raises(ToolMissing, match="Lost the board"):
        connection.identify()


def test_a_simulation_that_dies_is_reported():
    with VirtualBoard(PLAN) as board, Connection(board.path, timeouts=[0.1]) as connection:
        board._line._process.kill()
        board._line._process.wait()
        with pytest.raises(ToolMissing, match="No answer"):
            connection.identify()
        with pytest.raises(ToolMissing, match="simulation has stopped"):
            board.wait()


@pytest.mark.parametrize("name", ["absent", "a file"])
def test_a_path_that_is_no_serial_port(tmp_path, name):
    (tmp_path / "a file").write_text("kept")
    with pytest.raises(ToolMissing, match="Cannot open the serial port"):
        Connection(str(tmp_path / name))
    assert (tmp_path / "a file").read_text() == "kept"
