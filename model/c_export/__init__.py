"""The integer model as C99 for a microcontroller. docs/guides/c-export.md describes the files."""

from tensim.model.c_export.export import EXPORTED, export_c
from tensim.model.c_export.memory import Footprint, footprint
from tensim.model.c_export.running import push_c, run_c

__all__ = ["EXPORTED", "Footprint", "export_c", "footprint", "push_c", "run_c"]
