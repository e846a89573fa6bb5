"""What a loaded model's numbers must satisfy, so that no back end wraps and all of them agree."""

import numpy as np

from tensim.model.fixed.formats import MAX_GRAM_SIZE, OPERAND_BITS, WEIGHT_SUM_LIMIT, Form, Port, Scaler
from tensim.model.stages import FixedModel
from tensim.model.stages.frontend import MAX_SHIFT, RAIL
from tensim.model.stages.predictor import Predictor
from tensim.model.stages.quantise import MAX_BASIS_NORM
from tensim.model.trained import Model


def require(condition: bool | np.bool_, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def check_consistent(model: Model) -> None:
    """Raises ValueError naming the first fault. The arrays' shapes and types are the header's concern."""
    _check_float(model.predictor)
    _check_input(model.fixed)
    _check_operands(model.fixed)
    vectors, port = model.test_vectors, model.fixed.formats.port
    require(
        port.low <= vectors.elements.min() and vectors.elements.max() <= port.high,
        "a test vector is beyond the input port",
    )
    require(
        np.array_equal(model.fixed.run(vectors.elements).scores, vectors.scores),
        "it does not give its own test vectors' scores",
    )


def _check_float(predictor: Predictor) -> None:
    require((predictor.scaling.divisor > 0).all(), "a divisor is not positive")
    for bases, values in zip(predictor.landmarks.bases, predictor.landmarks.values, strict=True):
        require((values >= 0).all(), "a singular value is negative")
        require(np.allclose(np.linalg.norm(bases[values > 0], axis=1), 1), "a float basis vector is not unit")


def _check_input(fixed: FixedModel) -> None:
    port, scaler = fixed.formats.port, fixed.formats.scaler
    require(scaler is not Scaler.HOST or port is Port.S16, "host scaling needs a signed 16-bit port")
    require(scaler is not Scaler.NONE or port is not Port.U16, "an unsigned 16-bit port needs a scaler")
    require((fixed.frontend.divisor > 0).all(), "a host divisor is not positive")
    gain, shift, _ = fixed.frontend.table.T
    require(((gain >= 0) & (gain <= RAIL)).all(), "an input gain is out of range")
    require(((shift >= 0) & (shift <= MAX_SHIFT)).all(), "an input shift is out of range")


def _check_operands(fixed: FixedModel) -> None:
    formats = fixed.formats
    for bases, form, size in zip(fixed.bases, formats.forms, formats.shape, strict=True):
        require(form is Form.PROJECTION or size <= MAX_GRAM_SIZE, "a mode is too long for a Gram form")
        require((bases * bases).sum(axis=2).max() <= MAX_BASIS_NORM**2, "a basis vector is too long")
        require(not (bases % (1 << OPERAND_BITS - formats.basis_bits)).any(), "a basis is wider than it says")
    require(np.abs(fixed.weights).sum(axis=0).max() < WEIGHT_SUM_LIMIT, "the weights could overflow a score")
