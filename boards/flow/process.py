"""Running a long tool while its user sees how far it is."""

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def running(
    command: Sequence[str], folder: Path | None, environment: Mapping[str, str] | None = None
) -> Iterator["subprocess.Popen[str]"]:
    """A tool whose two streams are joined. An exception ends it, and any program that it started."""
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        process_group=0 if os.name == "posix" else None,
    ) as process:
        try:
            yield process
        except BaseException:
            _end(process)  # leaving the block would wait for it
            raise


def run_watched(
    command: Sequence[str],
    folder: Path | None,
    on_line: Callable[[str], None],
    environment: Mapping[str, str] | None = None,
    seconds: float | None = None,
) -> tuple[int, list[str]]:
    """The exit status and the lines of output. Raises TimeoutError after ending a tool that overruns."""
    lines, late = [], threading.Event()
    with running(command, folder, environment) as process:

        def stop() -> None:
            late.set()
            _end(process)

        timer = threading.Timer(min(seconds or threading.TIMEOUT_MAX, threading.TIMEOUT_MAX), stop)
        timer.start()
        try:
            for line in process.stdout or ():
                on_line(line)
                lines.append(line)
        finally:
            timer.cancel()
    if late.is_set():
        raise TimeoutError
    return process.returncode, lines


def _end(process: "subprocess.Popen[str]") -> None:
    if os.name != "posix":
        return process.kill()
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
