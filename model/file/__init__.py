"""The model file: a ZIP of a JSON header and NumPy arrays. See docs/reference/model-file.md."""

from tensim.model.file.archive import load, save

__all__ = ["load", "save"]
