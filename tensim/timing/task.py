"""What the CPU baselines are asked to do, and the constants that the tuned ones prepare beforehand."""

from dataclasses import dataclass, replace

import numpy as np

from tensim.model.arrays import AnyArray, FloatArray
from tensim.model.fixed.formats import Form
from tensim.model.stages import FloatBands, FloatPrototypes, Landmarks, Predictor, Scaling
from tensim.model.trained import Model
from tensim.model.windows import SampleArray, WindowArray, Windows

SAMPLES = 16
SMALLEST_RATIO = 1e-20  # stands for t = 0, and keeps its reciprocal root finite

Forms = dict[int, Form]  # for each mode that has a rank


@dataclass(frozen=True, eq=False)
class Task:
    """One call for each of `samples`. The predictor's scaling is what the accelerator too has left to do.

    In a stream, a sample is the frames that a hop adds to the window, and the first calls only fill it.
    """

    predictor: Predictor
    samples: AnyArray

    @classmethod
    def of(cls, model: Model, X: SampleArray) -> "Task":
        """The CPU starts where the accelerator does: from raw counts, or from reals that the host scaled."""
        predictor, fixed = model.predictor, model.fixed
        raw = raw_samples(model, X)
        if not fixed.input.host_scaled:
            return cls(predictor, fixed.input.encode(raw)[0].astype(fixed.input.port.value))
        scaled = predictor.scaling.apply(raw)
        if (landmarks := predictor.landmarks) and not (predictor.features or predictor.prototypes):
            # A version 1 model may hold values whose squares are beyond float32.
            unit = max(values.max(initial=0) for values in landmarks.values)
            in_units = Landmarks(landmarks.bases, tuple(values / unit for values in landmarks.values))
            predictor, scaled = replace(predictor, landmarks=in_units), scaled / unit
        unscaled = Scaling("none", np.zeros(()), np.ones(()))
        return cls(replace(predictor, scaling=unscaled), scaled.astype(np.float32))

    @property
    def advance(self) -> int:
        """How far a call moves the window along its first mode."""
        return int(self.samples.shape[1])

    @property
    def filling_calls(self) -> int:
        return (self.predictor.shape[0] - 1) // self.advance

    @property
    def windows(self) -> AnyArray:
        """What each call after the filling ones classifies."""
        return windows_of(self.samples, self.predictor.shape[0])

    @property
    def held(self) -> int:
        """The part of the window's first mode that a call reads."""
        first = next(iter(self.predictor.features), None)
        if isinstance(first, FloatBands):
            return max(self.advance, self.fresh_frames(first))
        return self.predictor.shape[0]

    def fresh_steps(self, bands: FloatBands) -> int:
        """The others are kept from earlier calls."""
        return min(bands.steps, self.advance // bands.step)

    def fresh_frames(self, bands: FloatBands) -> int:
        return (self.fresh_steps(bands) - 1) * bands.step + bands.span

    def head(self) -> tuple[FloatArray, FloatArray]:
        """Weights (features, scores) and bias. Any threshold for `unknown` is the last score."""
        head = self.predictor.head
        if head.guard is None:
            return head.weights, head.bias
        return np.column_stack([head.weights, head.guard[:-1]]), np.append(head.bias, head.guard[-1])

    def readout(self) -> tuple[FloatArray, FloatArray]:
        """The head as (scores, features), for `1 / (1 + delta)`, which is `(K + 1) / 2`."""
        weights, bias = self.head()
        return 2 * weights.T, bias - weights.sum(axis=0)


def raw_samples(model: Model, X: SampleArray) -> AnyArray:
    """A few of `X`. For a stream they are joined into a recording, and cut into hops."""
    few = X[:: -(-len(X) // SAMPLES)]
    if not model.fixed.stream:
        return few
    window, channels = model.shape
    advance = min(model.fixed.stream.hop, window)
    return np.resize(few, ((window - 1) // advance + SAMPLES, advance, channels))


def windows_of(samples: AnyArray, window: int) -> AnyArray:
    """Each whole window that ends with one of `samples`."""
    advance = samples.shape[1]
    if advance == window:
        return samples
    frames = np.concatenate(samples)[-window % advance :]
    return WindowArray(Windows.cut([frames], window, advance))[:]


def ratio_vectors(landmarks: Landmarks, mode: int) -> FloatArray:
    """(r M, I): the bases over their singular values, so that an energy is `t^2 / s^2` at once."""
    values, bases = landmarks.values[mode], landmarks.bases[mode]
    return (bases / np.where(values > 0, values, 1)[..., None]).swapaxes(0, 1).reshape(values.size, -1)


def ratio_floors(landmarks: Landmarks, mode: int) -> FloatArray:
    """(r, M): the least ratio. A term left out has a zero vector; raised to 1, it adds nothing."""
    return np.where(landmarks.values[mode].T > 0, SMALLEST_RATIO, 1.0)


def band_matrices(bands: FloatBands) -> tuple[FloatArray, FloatArray]:
    """(length, rows) without the rows that are zero, and (rows, bands) to sum squares over the floor."""
    band, row = np.nonzero(bands.basis.any(axis=2))
    return bands.basis[band, row].T, np.eye(len(bands.basis))[band] / bands.floor


def prototype_matrices(stage: FloatPrototypes) -> tuple[FloatArray, FloatArray]:
    """Two affine maps with their biases in the last row: to `z`, and from it to `|z - p|^2 - |z|^2`."""
    centre = np.median(stage.points, axis=0)  # so that an offset cancels before it is squared
    points = stage.points - centre
    return np.vstack([stage.matrix.T, stage.bias - centre]), np.vstack(
        [-2 * points.T, (points**2).sum(axis=1)]
    )
