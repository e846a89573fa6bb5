"""The model file's JSON header, and the arrays that it promises."""

from dataclasses import dataclass
from math import inf
from typing import Any

from tensim.model.checks import MAX_CLASSES, check_shape
from tensim.model.file.consistency import require
from tensim.model.fixed.formats import Form, Formats, Port, Scaler, Size
from tensim.model.stages.scaling import SCALINGS
from tensim.model.trained import Model

FORMAT_NAME = "tensim-model"
VERSION = 1
MAX_TEST_VECTORS = 64


@dataclass(frozen=True)
class Header:
    classes: list[Any]
    scaling: str
    formats: Formats
    size: Size
    score_step: float
    test_vectors: int
    metadata: dict[str, Any]

    @classmethod
    def of(cls, model: Model) -> "Header":
        fixed = model.fixed
        return cls(
            model.classes.tolist(),
            model.predictor.scaling.kind,
            fixed.formats,
            fixed.size,
            fixed.score_step,
            len(model.test_vectors.elements),
            model.metadata,
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT_NAME,
            "version": VERSION,
            "shape": self.formats.shape,
            "classes": self.classes,
            "scaling": self.scaling,
            "landmarks": self.size.landmarks,
            "ranks": self.size.ranks,
            "per_mode": self.size.per_mode,
            "port": self.formats.port.value,
            "scaler": self.formats.scaler.value,
            "forms": [form.value for form in self.formats.forms],
            "basis_bits": self.formats.basis_bits,
            "score_step": self.score_step,
            "test_vectors": self.test_vectors,
            "metadata": self.metadata,
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Header":
        """Raises ValueError, KeyError or TypeError for a field that is wrong or missing."""
        shape, ranks, classes = tuple(fields["shape"]), tuple(fields["ranks"]), fields["classes"]
        forms = tuple(map(Form, fields["forms"]))
        counts = [*shape, *ranks, *(fields[key] for key in ("landmarks", "test_vectors", "basis_bits"))]
        require(fields["version"] == VERSION, "its version is unknown")
        require(
            all(type(count) is int and count > 0 for count in counts), "a count is not positive and whole"
        )
        check_shape(shape)
        require(len(shape) == len(ranks) == len(forms), "its shape, ranks and forms differ in order")
        require(all(rank <= size for rank, size in zip(ranks, shape, strict=True)), "a rank exceeds its mode")
        require(
            isinstance(classes, list)
            and {type(label) for label in classes} in ({int}, {float}, {str}, {bool})
            and 2 <= len(set(classes)) == len(classes) <= MAX_CLASSES,
            "its classes are not distinct labels of one kind",
        )
        for key, valid in {
            "scaling": fields["scaling"] in SCALINGS,
            "per_mode": isinstance(fields["per_mode"], bool),
            "basis_bits": fields["basis_bits"] in (8, 16),
            "score_step": isinstance(fields["score_step"], float) and 0 < fields["score_step"] < inf,
            "test_vectors": fields["test_vectors"] <= MAX_TEST_VECTORS,
            "metadata": isinstance(fields["metadata"], dict),
        }.items():
            require(valid, f"its {key} is not valid")
        return cls(
            classes,
            fields["scaling"],
            Formats(shape, Port(fields["port"]), Scaler(fields["scaler"]), forms, fields["basis_bits"]),
            Size(fields["landmarks"], ranks, len(classes), fields["per_mode"]),
            fields["score_step"],
            fields["test_vectors"],
            fields["metadata"],
        )

    def layout(self) -> dict[str, tuple[str, tuple[int, ...]]]:
        """Each array's type and shape. The integer types are as narrow as the hardware's fields."""
        shape, size = self.formats.shape, self.size
        on_host = shape if self.formats.scaler is Scaler.HOST else (0,)
        arrays: dict[str, tuple[str, tuple[int, ...]]] = {
            "float/offset": ("<f8", shape),
            "float/divisor": ("<f8", shape),
            "float/weights": ("<f8", (size.features, size.classes)),
            "float/bias": ("<f8", (size.classes,)),
            "fixed/offset": ("<f8", on_host),
            "fixed/divisor": ("<f8", on_host),
            "fixed/table": ("<i4", (self.formats.scaler_entries, 3)),
            "fixed/weights": ("<i2", (size.features + 1, size.classes)),
            "vectors/elements": ("<i4", (self.test_vectors, *shape)),
            "vectors/scores": ("<i4", (self.test_vectors, size.classes)),
        }
        for mode, (rank, length) in enumerate(zip(size.ranks, shape, strict=True)):
            arrays[f"float/bases{mode}"] = ("<f8", (size.landmarks, rank, length))
            arrays[f"float/values{mode}"] = ("<f8", (size.landmarks, rank))
            arrays[f"fixed/bases{mode}"] = ("<i2", (size.landmarks, rank, length))
            arrays[f"fixed/levels{mode}"] = ("<u2", (size.landmarks, rank))
        return arrays
