"""The core and its model as files for someone else's design."""

from tensim.hw.export.design import Bus, ExportedCore, read_core, with_version_1_port
from tensim.hw.export.files import export_image, export_verilog

__all__ = ["Bus", "ExportedCore", "export_image", "export_verilog", "read_core", "with_version_1_port"]
