"""From the float predictor to the integer reference: bases, each mode's form, and the landmarks' levels."""

import numpy as np

from tensim.model.algebra.landmarks import Landmarks
from tensim.model.arrays import AnyArray, FloatArray, IntArray
from tensim.model.fixed.energies import mode_energies, unfolded
from tensim.model.fixed.formats import (
    BASIS_FRACTION,
    MAX_GRAM_SIZE,
    OPERAND_BITS,
    Form,
    Formats,
    Scaler,
    products,
)
from tensim.model.stages.chain import LEFT_OUT, FixedModel, levels_of
from tensim.model.stages.frontend import calibrate, check_input, input_formats, input_step
from tensim.model.stages.predictor import Predictor
from tensim.model.stages.scaling import Scaling

MAX_BASIS_NORM = (1 << BASIS_FRACTION) - 2  # so that a rounded projection fits an operand
FORM_TOLERANCE = 0.01  # the worst error in K that one mode's form may add on training samples
_PROBE_SAMPLES = 64
_PROBE_LANDMARKS = 128
_BASIS_RESOLUTION = 2.0**-12  # of a landmark's norm: 25 times what rounding a 16-bit basis leaks


def drop_unresolved(landmarks: Landmarks, scaling: Scaling, samples: AnyArray) -> Landmarks:
    """Leave out the terms whose singular value is lost in rounding, so that float and fixed agree on them."""
    port, scaler = input_formats(scaling, samples)
    step = 0.0 if scaler is Scaler.NONE else input_step(port, scaler, scaling, samples)
    norms = np.max([np.linalg.norm(values, axis=1) for values in landmarks.values], axis=0)[:, None]
    kept = []
    for values, size in zip(landmarks.values, samples.shape[1:], strict=True):
        input_noise = step * np.sqrt(samples[0].size / size / 12)
        kept.append(np.where(values < np.maximum(_BASIS_RESOLUTION * norms, 2 * input_noise), 0.0, values))
    bases = (basis * (values > 0)[..., None] for basis, values in zip(landmarks.bases, kept, strict=True))
    return Landmarks(tuple(bases), tuple(kept))


def _whole_basis(basis: FloatArray, bits: int) -> IntArray:
    """Rounded vectors no longer than MAX_BASIS_NORM. Their length is free: it cancels against the level."""
    unit = 1 << OPERAND_BITS - bits
    length = np.full((*basis.shape[:2], 1), MAX_BASIS_NORM / unit)
    while True:
        whole: IntArray = np.rint(basis * length).astype(np.int64) * unit
        too_long = np.sum(whole * whole, axis=2, keepdims=True) > MAX_BASIS_NORM**2
        if not too_long.any():
            return whole
        length = length - 0.5 * too_long


def _own_energies(landmarks: IntArray, mode: int, form: Form, basis: IntArray) -> tuple[IntArray, IntArray]:
    """Each landmark's energies along its own vectors (M, r), and its octaves (M,)."""
    each = [
        mode_energies(one[None], mode, form, vectors) for one, vectors in zip(landmarks, basis, strict=True)
    ]
    return np.vstack([energies for energies, _ in each]), np.concatenate([octaves for _, octaves in each])


def _own_levels(landmarks: IntArray, mode: int, form: Form, basis: IntArray, values: FloatArray) -> IntArray:
    energies, octaves = _own_energies(landmarks, mode, form, basis)
    return np.where((values > 0) & (energies > 0), np.maximum(levels_of(energies, octaves), 1), LEFT_OUT)


def _distances(energies: FloatArray, own: FloatArray, values: FloatArray) -> FloatArray:
    """Sums of terms (n, M) from energies (n, M * r) and the landmarks' own (M, r)."""
    ratio = np.sqrt(np.maximum(energies.reshape(-1, *own.shape), 1e-30) / np.maximum(own, 1e-30))
    return np.asarray(np.where(values > 0, (ratio - 1) ** 2 / ratio, 0).sum(axis=2))


def _exact_distances(
    probes: IntArray, own: IntArray, mode: int, basis: IntArray, values: FloatArray
) -> FloatArray:
    vectors = basis.astype(np.float64)
    flat = vectors.reshape(-1, basis.shape[2])
    energies = np.stack([np.sum((flat @ probe) ** 2, axis=1) for probe in unfolded(probes, mode)])
    return _distances(energies, np.sum((vectors @ unfolded(own, mode)) ** 2, axis=2), values)


def _form_distances(
    probes: IntArray, own: IntArray, mode: int, basis: IntArray, values: FloatArray, form: Form
) -> FloatArray:
    energies, octaves = mode_energies(probes, mode, form, basis.reshape(-1, basis.shape[2]))
    own_energies, own_octaves = _own_energies(own, mode, form, basis)
    return _distances(energies * 2.0 ** octaves[:, None], own_energies * 2.0 ** own_octaves[:, None], values)


def _choose_forms(
    probes: IntArray, own: IntArray, bases: list[IntArray], predictor: Predictor
) -> tuple[Form, ...]:
    """For each mode, the cheapest form whose measured error in K is tolerable. Projection always is."""
    shape = probes.shape[1:]
    some = _spread(len(own), _PROBE_LANDMARKS)
    cases = [
        (probes, own[some], mode, basis[some], values[some])
        for mode, (basis, values) in enumerate(zip(bases, predictor.landmarks.values, strict=True))
    ]
    exact = [_exact_distances(*case) for case in cases]

    def tolerable(mode: int, form: Form) -> bool:
        if form is Form.PROJECTION:
            return True
        if shape[mode] > MAX_GRAM_SIZE:
            return False
        others = 0 if predictor.per_mode else sum(exact[:mode] + exact[mode + 1 :])
        wanted, got = (
            2 / (1 + np.sqrt(others + part)) for part in (exact[mode], _form_distances(*cases[mode], form))
        )
        return bool(np.abs(got - wanted).max() <= FORM_TOLERANCE)

    def choice(mode: int) -> Form:
        vectors = bases[mode][..., 0].size
        by_cost = sorted(Form, key=lambda form: products(shape, mode, form, vectors))
        return next(form for form in by_cost if tolerable(mode, form))

    return tuple(choice(mode) for mode in range(len(shape)))


def _spread(count: int, most: int) -> IntArray:
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)


def quantise(
    predictor: Predictor,
    samples: AnyArray,
    landmark_samples: AnyArray,
    *,
    basis_bits: int = 16,
    forms: tuple[Form, ...] | None = None,
    like: Formats | None = None,
) -> FixedModel:
    """Calibrate on the raw training `samples`. `like` imposes an existing build's formats."""
    shape = samples.shape[1:]
    if like is None:
        port, scaler = input_formats(predictor.scaling, samples)
    else:
        port, scaler, forms, basis_bits = like.port, like.scaler, like.forms, like.basis_bits
        check_input(port, scaler, predictor.scaling, samples)
    inputs = Formats(shape, port, scaler, forms=())
    frontend = calibrate(inputs, predictor.scaling, samples)

    def stored(raw: AnyArray) -> IntArray:
        return frontend.scale(inputs, frontend.encode(inputs, raw)[0])[0]

    own = stored(landmark_samples)
    bases = [_whole_basis(basis, basis_bits) for basis in predictor.landmarks.bases]
    if forms is None:
        forms = _choose_forms(stored(samples[_spread(len(samples), _PROBE_SAMPLES)]), own, bases, predictor)
    levels = tuple(
        _own_levels(own, mode, forms[mode], bases[mode], values)
        for mode, values in enumerate(predictor.landmarks.values)
    )
    formats = Formats(shape, port, scaler, forms, basis_bits)
    unweighted = FixedModel(
        formats, frontend, predictor.per_mode, tuple(bases), levels, np.empty((0, 0), np.int64), 1
    )
    return unweighted.with_weights(predictor.weights, predictor.bias)
