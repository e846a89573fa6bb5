"""Users' data files as arrays. docs/guides/data.md describes each format."""

from tensim.readers.dataset import Dataset
from tensim.readers.messages import naming
from tensim.readers.reading import read_dataset, read_for_model

__all__ = ["Dataset", "naming", "read_dataset", "read_for_model"]
