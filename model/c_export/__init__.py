"""The integer classifier as C99 for a microcontroller. docs/guides/c-export.md describes the files."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tensim.model.arrays import IntArray
from tensim.model.c_export.sources import render
from tensim.model.compiler import compile_program, run_program
from tensim.model.files import write_atomically
from tensim.model.stages import Outcome
from tensim.model.trained import Model

EXPORTED = ("tensim.h", "tensim.c", "tensim_model.h", "tensim_encode.c", "example.c")


def export_c(model: Model, directory: str | os.PathLike[str]) -> list[Path]:
    """Write the classifier, its input helper and an example, and return their paths."""
    sources = render(model, EXPORTED)
    for name, text in sources.items():
        write_atomically(Path(directory, name), text)
    return [Path(directory, name) for name in sources]


def run_c(model: Model, elements: IntArray) -> Outcome:
    """Compile the exported classifier and run it on encoded samples."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, text in render(model, ("tensim.h", "tensim.c", "tensim_model.h", "pipe.c")).items():
            (folder / name).write_text(text)
        program = compile_program([folder / "pipe.c", folder / "tensim.c"], ["-std=c99", "-O3"])
        reply = run_program(program, elements.astype(model.fixed.formats.port.value).tobytes())
    words = np.frombuffer(reply, np.int32).reshape(-1, model.fixed.size.classes + 2).astype(np.int64)
    return Outcome(words[:, :-2], words[:, -2], words[:, -1] != 0)
