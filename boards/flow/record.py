"""A finished build, and the `build.json` that describes it."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path

import cattrs

from tensim.boards.pins import Wiring
from tensim.boards.table import BOARDS, Board
from tensim.hw import legacy
from tensim.hw.program import Geometry
from tensim.model.errors import InputError
from tensim.model.files import write_atomically

RECORD = "build.json"
RECORD_VERSION = 2
BITSTREAM = {"ice40": "top.bin", "ecp5": "top.bit"}


@dataclass(frozen=True)
class Build:
    board: Board
    design: Geometry | legacy.Plan  # a plan in a version 1 folder, whose bitstream takes one shape
    build_hash: bytes  # what the board reports when it is identified
    clock_mhz: float  # what the PLL really makes
    fmax_mhz: float  # after routing, with the board's margin
    resources: dict[str, int]  # multipliers, block_rams, single_port_rams and logic, as placed
    directory: Path
    wiring: Wiring = field(default_factory=Wiring)
    seed: int | None = None
    link_fmax_mhz: float | None = None  # of an SPI link's own clock

    @property
    def bitstream(self) -> Path:
        return self.directory / BITSTREAM[self.board.family]

    @property
    def geometry(self) -> Geometry | None:
        return self.design if isinstance(self.design, Geometry) else None

    @property
    def meets_timing(self) -> bool:
        return self.fmax_mhz >= self.clock_mhz

    def require_timing(self) -> None:
        if not self.meets_timing:
            raise InputError(
                f"the build in {self.directory} missed its clock. Build again at a lower --clock."
            )


def write_record(build: Build) -> None:
    record = {
        "version": RECORD_VERSION,
        "board": build.board.name,
        "build_hash": build.build_hash.hex(),
        "bitstream_sha256": _digest(build.bitstream) if build.meets_timing else None,
        "clock_mhz": build.clock_mhz,
        "fmax_mhz": build.fmax_mhz,
        "link_fmax_mhz": build.link_fmax_mhz,
        "seed": build.seed,
        "resources": build.resources,
        "geometry": cattrs.unstructure(build.design),
        "wiring": cattrs.unstructure(build.wiring),
    }
    write_atomically(build.directory / RECORD, json.dumps(record, indent=2) + "\n")


def read_build(directory: Path) -> Build:
    """The build in a folder, of any version. Its bitstream must be the one that the record describes."""
    path = directory / RECORD
    remedy = "Make one with `tensim build --board BOARD -o DIR`."
    try:
        record = json.loads(path.read_bytes())
        if record["version"] not in range(1, RECORD_VERSION + 1):
            raise ValueError(
                f"it has version {record['version']}, and this tensim reads up to {RECORD_VERSION}"
            )
        old = record["version"] == 1
        build = Build(
            BOARDS[record["board"]],
            legacy.plan_from_json(record["plan"]) if old else cattrs.structure(record["geometry"], Geometry),
            bytes.fromhex(record["build_hash"]),
            float(record["clock_mhz"]),
            float(record["fmax_mhz"]),
            dict(record["resources"]),
            directory,
            Wiring() if old else cattrs.structure(record["wiring"], Wiring),
            record.get("seed"),
            record.get("link_fmax_mhz"),
        )
        if build.meets_timing and _digest(build.bitstream) != record["bitstream_sha256"]:
            raise ValueError(f"{build.bitstream.name} has changed since it was built")
    except OSError as error:
        raise InputError(
            f"{directory} holds no build: {error.filename}: {error.strerror}. {remedy}"
        ) from None
    except cattrs.BaseValidationError as error:
        faults = "; ".join(cattrs.transform_error(error))
        raise InputError(f"{path} is not a usable build: {faults}. {remedy}") from None
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a usable build: {error}. {remedy}") from None
    return build


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
