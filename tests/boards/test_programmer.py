"""With mock programs on PATH: no real programmer is ever run."""

from pathlib import Path

import pytest

from tensim.boards.host.programmer import program
from tensim.boards.table import BOARDS
from tensim.model.errors import InputError, ToolMissing


class Desk:
    def __init__(self, folder):
        self.folder, self.log = folder, folder / "calls"
        self.bitstream = Path("-my $build; x.bit")
        self.bitstream.touch()

    def install(self, name, then="exit 0"):
        script = f'#!/bin/sh\nprintf "%s|" {name} "$@" >> "{self.log}"\necho >> "{self.log}"\n{then}\n'
        (self.folder / name).write_text(script)
        (self.folder / name).chmod(0o755)

    def calls(self):
        ending = f"|{self.bitstream.absolute()}|"
        return [line.removesuffix(ending).replace("|", " ") for line in self.log.read_text().splitlines()]


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return Desk(tmp_path)


@pytest.mark.parametrize(
    ("board", "installed", "flash", "call"),
    [
        ("icebreaker", ["iceprog", "openFPGALoader"], False, "iceprog"),
        ("icebreaker", ["openFPGALoader"], True, "openFPGALoader -b ice40_generic"),
        ("ulx3s-25f", ["iceprog", "openFPGALoader"], False, "openFPGALoader -b ulx3s -m"),
        ("ulx3s-85f", ["openFPGALoader"], True, "openFPGALoader -b ulx3s -f"),
        ("ecpix5-85f", ["openFPGALoader"], False, "openFPGALoader -b ecpix5 -m"),
    ],
)
def test_the_command_for_each_board(desk, board, installed, flash, call):
    for name in installed:
        desk.install(name)
    assert program(desk.bitstream, BOARDS[board], flash) == call.split()[0]
    assert desk.calls() == [call]


def test_the_later_ecpix5_is_tried_second(desk):
    desk.install("openFPGALoader", then='[ "$2" = ecpix5_r03 ]')
    program(desk.bitstream, BOARDS["ecpix5-85f"])
    assert desk.calls() == ["openFPGALoader -b ecpix5 -m", "openFPGALoader -b ecpix5_r03 -m"]


@pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)
def test_a_missing_programmer_comes_with_its_install_command(desk, board):
    with pytest.raises(ToolMissing, match="apt install openfpgaloader") as error:
        program(desk.bitstream, board)
    assert ("fpga-icestorm" in str(error.value)) == (board.family == "ice40")


def test_a_failure_quotes_the_programmer(desk):
    desk.install("iceprog", then="echo no FTDI device >&2; exit 2")
    with pytest.raises(ToolMissing, match=r"(?s)plugged in.*no FTDI device"):
        program(desk.bitstream, BOARDS["icebreaker"])


def test_a_missing_bitstream_runs_nothing(desk):
    desk.install("iceprog")
    with pytest.raises(InputError, match="tensim build"):
        program(Path("absent.bin"), BOARDS["icebreaker"])
    assert not desk.log.exists()
