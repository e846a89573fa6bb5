"""One array of multiplier lanes, driven by the table of jobs in a model's image.

docs/reference/architecture.md shows how the parts fit together.
"""

from tensim.hw.engine.core import Core

__all__ = ["Core"]
