import os
import select

import pytest

from tensim.boards.flow.process import run_watched


def test_an_interruption_ends_what_the_tool_started(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    pipe = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)

    def interrupt(line):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_watched(["sh", "-c", "(exec 3>pipe; echo started; sleep 60) & wait"], tmp_path, interrupt)
    assert select.select([pipe], [], [], 20)[0]  # the pipe ends when its last writer has gone
    os.close(pipe)
