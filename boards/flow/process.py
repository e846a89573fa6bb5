"""Running a long tool while its user sees how far it is."""

import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path


def run_with_progress(
    command: Sequence[str],
    folder: Path,
    mark: str,
    on_mark: Callable[[str], None],
    environment: Mapping[str, str] | None = None,
) -> tuple[int, list[str]]:
    """The exit status and the lines of both streams. What follows `mark` on a line goes to `on_mark`."""
    lines = []
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        try:
            for line in process.stdout or ():
                if line.startswith(mark):
                    on_mark(line.removeprefix(mark).strip())
                else:
                    lines.append(line)
        except BaseException:
            process.kill()  # leaving the block would wait for it
            raise
    return process.returncode, lines
