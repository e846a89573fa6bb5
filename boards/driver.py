"""The driver's public name."""

from tensim.boards.host.driver import Connection

__all__ = ["Connection"]
