"""MATLAB files: version 5 through SciPy, and 7.3, which is HDF5, through h5py."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tensim.model.arrays import AnyArray
from tensim.model.errors import InputError
from tensim.readers.formats.variables import Variable, samples_of_variables
from tensim.readers.options import ReadOptions
from tensim.readers.samples import Samples

PLAIN_CLASSES = {"double", "single", "logical", "char", "cell"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}


def read_matlab(path: Path, options: ReadOptions) -> Samples:
    import h5py

    if h5py.is_hdf5(path):
        with h5py.File(path, "r") as file:
            variables = {name: _hdf5_variable(name, file[name]) for name in file if not name.startswith("#")}
            return samples_of_variables(variables, options, either_end=True)

    from scipy.io import whosmat

    variables = {
        name: Variable(shape, partial(_read_version_5, path, name, kind))
        for name, shape, kind in whosmat(path)
    }
    return samples_of_variables(variables, options, either_end=True)


def _read_version_5(path: Path, name: str, kind: str) -> AnyArray:
    from scipy.io import loadmat

    if kind != "sparse":
        _check_class(name, kind)
    array = loadmat(path, variable_names=[name])[name]
    if kind == "cell":
        return _cell_texts(name, list(array.ravel()))
    return np.asarray(array.toarray() if hasattr(array, "toarray") else array)


def _hdf5_variable(name: str, item: Any) -> Variable:
    shape = tuple(reversed(getattr(item, "shape", (1,))))  # HDF5 lists MATLAB's axes backwards
    return Variable(shape[:1] if _hdf5_class(item) == "char" else shape, partial(_read_hdf5, name, item))


def _hdf5_class(item: Any) -> str:
    if "MATLAB_sparse" in item.attrs:
        return "sparse"
    return str(np.asarray(item.attrs.get("MATLAB_class", "double"), dtype=np.str_))


def _read_hdf5(name: str, item: Any) -> AnyArray:
    kind = _hdf5_class(item)
    _check_class(name, kind)
    array = np.asarray(item[()]).T
    if kind == "char":
        return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in array])
    if kind == "cell":
        return _cell_texts(name, [_read_hdf5(name, item.file[reference]) for reference in array.ravel()])
    return array


def _check_class(name: str, kind: str) -> None:
    if kind not in PLAIN_CLASSES:
        raise InputError(
            f"{name!r} is a MATLAB {kind} variable, which is not supported. Save samples as a full numeric "
            "array, and labels as numbers or with cellstr."
        )


def _cell_texts(name: str, cells: list[AnyArray]) -> AnyArray:
    if any(cell.size != 1 for cell in cells):
        raise InputError(
            f"{name!r} is a cell array of arrays. Join the samples with cat, along a new last axis."
        )
    return np.array([str(cell.item()) for cell in cells])
