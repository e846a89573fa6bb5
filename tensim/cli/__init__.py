"""The command line. This file imports next to nothing, so that Ctrl-C is answered from the start."""

import io
import signal
import sys
from typing import Any

_STOPS = (signal.SIGINT, signal.SIGTERM)


def main() -> None:
    stops: list[int] = []

    def stop(number: int, _: object) -> None:
        stops.append(number)
        raise KeyboardInterrupt  # so that tools and drafts are cleaned up

    for number in _STOPS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        from tensim.cli.commands import app

        app(prog_name="tensim")
    except BaseException as ending:
        # An interrupted import may come out as any error. A command that waits to be stopped ends with 0.
        if not stops or (isinstance(ending, SystemExit) and not ending.code):
            raise
        _ignore_stops()
        print("Error: interrupted. No output was left half written.", file=sys.stderr)
        raise SystemExit(2) from None
    finally:
        _ignore_stops()


def _ignore_stops() -> None:
    """While Python shuts down, an interrupt could only add a traceback."""
    for number in _STOPS:
        signal.signal(number, signal.SIG_IGN)


def __getattr__(name: str) -> Any:
    if name != "app":
        raise AttributeError(f"module 'tensim.cli' has no attribute {name!r}")
    from tensim.cli.commands import app

    return app
