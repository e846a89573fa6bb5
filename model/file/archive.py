"""The model file: a ZIP of a JSON header and NumPy arrays. See docs/reference/model-file.md."""

import io
import json
import os
import zipfile
import zlib
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from tensim.model.algebra.landmarks import Landmarks
from tensim.model.arrays import AnyArray
from tensim.model.errors import InputError
from tensim.model.file.consistency import check_consistent, require
from tensim.model.file.header import FORMAT_NAME, VERSION, Header
from tensim.model.files import write_atomically
from tensim.model.stages import FixedModel
from tensim.model.stages.frontend import Frontend
from tensim.model.stages.predictor import Predictor
from tensim.model.stages.scaling import Scaling
from tensim.model.trained import Model, Vectors

MAX_ARRAY_BYTES = 1 << 30  # all arrays together
MAX_HEADER_BYTES = 1 << 26
_HEADER_ENTRY = "model.json"
_NPY_PREAMBLE_LIMIT = 1024
# What the ZIP, JSON and NPY parsers raise on damaged input. RuntimeError is encryption or deep nesting.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, KeyError, TypeError, ValueError)


def save(model: Model, path: str | os.PathLike[str]) -> None:
    """Write atomically. The same model always gives the same bytes."""
    header, arrays = Header.of(model), _arrays_of(model)
    _check_size(header)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        # A bare ZipInfo carries a constant date.
        archive.writestr(zipfile.ZipInfo(_HEADER_ENTRY), json.dumps(header.to_json(), sort_keys=True))
        for name, (dtype, _) in header.layout().items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as entry:
                np.save(entry, np.ascontiguousarray(arrays[name], dtype))
    write_atomically(path, content.getvalue())


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model, refusing any file that is damaged, newer, oversized or inconsistent."""
    try:
        with zipfile.ZipFile(Path(path)) as archive:
            header = Header.from_json(_read_header(archive))
            _check_size(header)
            arrays = {name: _read_array(archive, name, *kind) for name, kind in header.layout().items()}
        model = _model_of(header, arrays)
        check_consistent(model)
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror}. Check the path.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except _DAMAGE as error:
        raise InputError(
            f"{path} is truncated, damaged or not a tensim model ({error}). "
            "Copy it again, or make one with tensim train."
        ) from error
    return model


def _check_size(header: Header) -> None:
    total = sum(np.dtype(dtype).itemsize * prod(shape) for dtype, shape in header.layout().values())
    if total > MAX_ARRAY_BYTES:
        raise InputError(
            f"the model takes {total:,} bytes, and a model file holds at most {MAX_ARRAY_BYTES:,}. "
            "Train with fewer landmarks or lower ranks."
        )


def _read_entry(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    require(name in archive.namelist(), f"it has no {name}")
    entry = archive.getinfo(name)
    require(entry.file_size <= limit, f"{name} is too large")
    require(entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), f"{name} is oddly compressed")
    with archive.open(entry) as file:
        return file.read(limit + 1)


def _read_header(archive: zipfile.ZipFile) -> dict[str, Any]:
    fields = json.loads(_read_entry(archive, _HEADER_ENTRY, MAX_HEADER_BYTES))
    require(
        isinstance(fields, dict) and fields.get("format") == FORMAT_NAME, "its header is another program's"
    )
    if fields["version"] > VERSION:
        raise InputError(
            f"the model file is version {fields['version']}, and this tensim reads up to version {VERSION}. "
            "Upgrade tensim, or train the model again."
        )
    return dict(fields)


def _read_array(archive: zipfile.ZipFile, name: str, dtype: str, shape: tuple[int, ...]) -> AnyArray:
    """The header, not the array's own preamble, says how much is allocated."""
    length = np.dtype(dtype).itemsize * prod(shape)
    content = _read_entry(archive, f"{name}.npy", length + _NPY_PREAMBLE_LIMIT)
    preamble = io.BytesIO()
    np.lib.format.write_array_header_1_0(preamble, {"descr": dtype, "fortran_order": False, "shape": shape})
    start = len(content) - length
    # Padding is NumPy's to choose, so the comparison skips it and the two bytes that count it.
    require(
        start > 0 and content[10:start].rstrip() == preamble.getvalue()[10:].rstrip(),
        f"{name} is not {np.dtype(dtype)} of shape {shape}",
    )
    array = np.frombuffer(content, dtype, offset=start).reshape(shape)
    require(np.isfinite(array).all(), f"{name} is not finite")
    return array.astype(np.float64 if array.dtype.kind == "f" else np.int64)


def _arrays_of(model: Model) -> dict[str, AnyArray]:
    predictor, fixed = model.predictor, model.fixed
    by_mode = {
        "float/bases": predictor.landmarks.bases,
        "float/values": predictor.landmarks.values,
        "fixed/bases": fixed.bases,
        "fixed/levels": fixed.levels,
    }
    return {
        "float/offset": predictor.scaling.offset,
        "float/divisor": predictor.scaling.divisor,
        "float/weights": predictor.weights,
        "float/bias": predictor.bias,
        "fixed/offset": fixed.frontend.offset,
        "fixed/divisor": fixed.frontend.divisor,
        "fixed/table": fixed.frontend.table,
        "fixed/weights": fixed.weights,
        "vectors/elements": model.test_vectors.elements,
        "vectors/scores": model.test_vectors.scores,
        **{f"{name}{mode}": array for name, arrays in by_mode.items() for mode, array in enumerate(arrays)},
    }


def _model_of(header: Header, arrays: dict[str, AnyArray]) -> Model:
    def by_mode(name: str) -> tuple[AnyArray, ...]:
        return tuple(arrays[f"{name}{mode}"] for mode in range(len(header.formats.shape)))

    predictor = Predictor(
        Scaling(header.scaling, arrays["float/offset"], arrays["float/divisor"]),
        Landmarks(by_mode("float/bases"), by_mode("float/values")),
        header.size.per_mode,
        arrays["float/weights"],
        arrays["float/bias"],
    )
    fixed = FixedModel(
        header.formats,
        Frontend(arrays["fixed/offset"], arrays["fixed/divisor"], arrays["fixed/table"]),
        header.size.per_mode,
        by_mode("fixed/bases"),
        by_mode("fixed/levels"),
        arrays["fixed/weights"],
        header.score_step,
    )
    vectors = Vectors(arrays["vectors/elements"], arrays["vectors/scores"])
    return Model(np.array(header.classes), predictor, fixed, vectors, header.metadata)
