"""What an exported core fixes, and the record by which a later model's image is made to suit it."""

import json
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Literal

import cattrs
from amaranth.lib import wiring

from tensim.hw import legacy
from tensim.hw.engine import Core
from tensim.hw.lib.families import Family, Inferred
from tensim.hw.ports.axi import AxiCore
from tensim.hw.ports.packets import PacketCore
from tensim.hw.ports.serialiser import SerialisedCore
from tensim.hw.ports.wishbone import WishboneCore
from tensim.hw.program import Geometry, Packing, Program, compile_model
from tensim.model.errors import CheckFailed, InputError
from tensim.model.exports import DEFAULT_NAME, own_file
from tensim.model.stages import FixedModel

Bus = Literal["axi", "wishbone"]
RECORD = "core.json"
RECORD_VERSION = 1


@dataclass(frozen=True)
class ExportedCore:
    board: str
    geometry: Geometry
    bus: Bus = "axi"
    serialised: Packing | None = None  # the sample port's, where a serialiser stands before the core
    version: int = RECORD_VERSION

    def program(self, fixed: FixedModel) -> Program:
        port = self.serialised
        if port and (port.element_bits != fixed.input.port.bits or _run(fixed) % port.run_elements):
            raise CheckFailed(
                f"The exported core's port takes runs of {port.run_elements} elements of {port.element_bits} "
                "bits, which do not suit this model. Export a new core with --format verilog --board "
                f"{self.board}."
            )
        return compile_model(fixed, self.geometry)

    def packing(self, program: Program) -> Packing:
        """At the exported ports."""
        if not (port := self.serialised):
            return program.packing
        return replace(port, sample_words=program.packing.sample_words // port.run_elements * port.run_words)

    def component(self, family: Family, usual_words: int | None) -> wiring.Component:
        packets = PacketCore(Core(self.geometry, Inferred(family)), usual_words)
        if self.bus == "wishbone":
            return WishboneCore(packets)
        return AxiCore(SerialisedCore(packets, self.serialised) if self.serialised else packets)

    def record(self) -> str:
        return json.dumps(cattrs.unstructure(self), indent=2) + "\n"


def _run(fixed: FixedModel) -> int:
    """The elements that must fill whole runs."""
    return fixed.shape[-1] if fixed.stream else prod(fixed.shape)


def with_version_1_port(core: ExportedCore, fixed: FixedModel, ecp5: legacy.Supply | None) -> ExportedCore:
    """The core with the sample port that version 1 gave this paper model, on that ECP5 or on an iCE40."""
    formats = fixed.formats
    bits, word_elements, run_elements = formats.port.bits, 1, formats.elements
    if ecp5 and not formats.scaler_entries and (plan := legacy.exported_plan(formats, fixed.size, ecp5)):
        word_elements, run_elements = plan.word_elements, plan.run_elements
    port = Packing(bits, word_elements, run_elements, 0)
    direct = replace(core.geometry, port_bits=bits * word_elements)
    own = compile_model(fixed, direct).packing
    unpadded = run_elements % word_elements == own.run_elements % word_elements == 0
    if own.word_elements == word_elements and (unpadded or own.run_elements == run_elements):
        return replace(core, geometry=direct)
    return replace(core, geometry=replace(core.geometry, port_bits=bits), serialised=port)


def read_core(directory: Path, name: str = DEFAULT_NAME) -> ExportedCore | None:
    """The core of this `name` in an export's folder, or its only one. None if it has none."""
    named = directory / own_file(name, RECORD)
    paths = [named] if named.exists() else sorted(directory.glob(f"*{RECORD}"))
    if len(paths) > 1:
        raise InputError(
            f"{directory} holds {len(paths)} cores. Export the one that you mean with its --name."
        )
    if not paths:
        return None
    try:
        core = cattrs.structure(json.loads(paths[0].read_bytes()), ExportedCore)
        if core.version != RECORD_VERSION:
            raise ValueError(f"it has version {core.version}, and this tensim reads {RECORD_VERSION}")
    except (ValueError, cattrs.BaseValidationError) as error:
        raise InputError(f"{paths[0]} is not a usable record: {error}. Export the core again.") from None
    return core
