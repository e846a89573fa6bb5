"""The constant arrays of an export."""

from dataclasses import dataclass

import numpy as np

from tensim.model.arrays import AnyArray, FloatArray
from tensim.model.c_export.layout import Layout
from tensim.model.fixed import logarithm
from tensim.model.fixed.formats import OPERAND_BITS
from tensim.model.stages import Bands, Compression, FixedModel, LandmarkStage, PrototypeStage, Scale


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    dtype: str
    values: AnyArray

    @property
    def c_type(self) -> str:
        return {"float32": "float", "float64": "double"}.get(self.dtype, f"{self.dtype}_t")

    @property
    def bytes(self) -> int:
        return self.values.size * np.dtype(self.dtype).itemsize


def integer_tables(fixed: FixedModel, layout: Layout) -> list[Table]:
    """The classifier's: only those that its stages read."""
    tables = [
        Table("log_corrections", "uint8", logarithm.LOG_CORRECTION),
        Table("k_starts", "int16", logarithm.K_START),
        Table("k_falls", "int16", logarithm.K_FALL),
    ]
    if any(step.kind in ("gain", "landmarks") for step in layout.steps):
        tables += [Table("rising", "int16", logarithm.RISING), Table("falling", "int32", logarithm.FALLING)]
    if layout.input_scale:
        tables += _scale_tables("input", layout.input_scale)
    for step in layout.steps:
        match step.stage:
            case Scale() as scale:
                tables += _scale_tables(step.name, scale)
            case Bands(basis=basis):
                tables.append(Table(f"{step.name}_basis", "int16", basis))
            case Compression(bases=bases):
                kept = {mode: basis for mode, basis in enumerate(bases) if basis is not None}
                tables += [Table(f"{step.name}_basis_{mode}", "int16", each) for mode, each in kept.items()]
            case LandmarkStage() as landmarks:
                tables += _landmark_tables(landmarks)
            case PrototypeStage() as prototypes:
                tables += _prototype_tables(prototypes)
    weights = fixed.head.weights
    return [*tables, Table("weights", "int16", weights[:-1].T), Table("biases", "int16", weights[-1])]


def real_tables(fixed: FixedModel) -> list[Table]:
    """Those that convert real values to elements, and scores to the user's units."""
    arrays: dict[str, FloatArray] = {}
    if fixed.input.host_scaled:
        arrays |= {"offsets": fixed.input.offset, "divisors": fixed.input.divisor}
    if units := fixed.head.units:
        arrays |= {"value_steps": units.steps, "value_offsets": units.offsets}
    return [_real_table(name, values) for name, values in arrays.items()]


def _scale_tables(prefix: str, scale: Scale) -> list[Table]:
    columns = {"gains": "int16", "shifts": "uint8", "biases": "int32"}
    return [
        Table(f"{prefix}_{name}", dtype, values)
        for (name, dtype), values in zip(columns.items(), scale.table.T, strict=True)
    ]


def _landmark_tables(stage: LandmarkStage) -> list[Table]:
    tables = []
    for mode, (bases, levels) in enumerate(zip(stage.bases, stage.levels, strict=True)):
        if levels.size:
            entries = bases >> OPERAND_BITS - stage.basis_bits
            tables.append(Table(f"bases_{mode}", f"int{stage.basis_bits}", entries))
            tables.append(Table(f"levels_{mode}", "uint16", levels))
    return tables


def _prototype_tables(stage: PrototypeStage) -> list[Table]:
    return [
        Table("whitening", "int16", stage.matrix),
        Table("whitening_biases", "int64", stage.bias),
        Table("points", "int16", stage.prototypes),
        Table("point_norms", "int32", np.square(stage.prototypes, dtype=np.int64).sum(axis=1)),
    ]


def _real_table(name: str, values: FloatArray) -> Table:
    """As small as is exact: entry `i` serves element `i % size`."""
    values = np.atleast_1d(values)
    while values.ndim and (values == values[:1]).all():
        values = np.asarray(values[0])
    with np.errstate(over="ignore"):
        single = (values.astype(np.float32) == values).all()
    return Table(name, "float32" if single else "float64", values)
