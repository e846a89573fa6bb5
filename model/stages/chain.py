"""The integer reference. C, RTL, netlist and board equal it bit for bit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tensim.model.arrays import AnyArray, BoolArray, FloatArray, IntArray
from tensim.model.errors import InputError
from tensim.model.fixed import logarithm
from tensim.model.fixed.energies import mode_energies
from tensim.model.fixed.formats import K_FRACTION, ROW_SHIFT, WEIGHT_SUM_LIMIT, Formats, Port, Size
from tensim.model.fixed.logarithm import DISTANCE_LIMIT, K_ONE, LOG_FRACTION
from tensim.model.stages.frontend import Frontend

LEVEL_BASE = 24  # octaves taken from a level, so that a landmark's fits 16 unsigned bits
LEFT_OUT = 0  # the level that marks a term as left out
_BATCH_VALUES = 1 << 20


@dataclass(frozen=True)
class Outcome:
    scores: IntArray  # (n, classes)
    labels: IntArray  # (n,) class indices; the first of equal scores
    saturated: BoolArray  # (n,)


@dataclass(frozen=True)
class Trace:
    """Every stage's integers, samples first."""

    scaled: IntArray
    energies: tuple[IntArray, ...]  # (n, landmarks, rank) for each mode
    octaves: tuple[IntArray, ...]  # (n,) for each mode: the exponent that goes with its energies
    terms: tuple[IntArray, ...]  # (n, landmarks, rank) for each mode
    distances: IntArray  # (n, features)
    similarities: IntArray  # (n, features)
    outcome: Outcome


def levels_of(energies: IntArray, octaves: IntArray) -> IntArray:
    """`log2(t^2)` plus a constant, for energies (n, V) and their samples' octaves (n,)."""
    return logarithm.log2(np.maximum(energies, 1)) + ((octaves[:, None] - LEVEL_BASE) << LOG_FRACTION)


@dataclass(frozen=True)
class FixedModel:
    formats: Formats
    frontend: Frontend
    per_mode: bool
    bases: tuple[IntArray, ...]  # (landmarks, rank, I) for each mode; 8-bit ones have a zero low byte
    levels: tuple[IntArray, ...]  # (landmarks, rank): each landmark's level against itself, or LEFT_OUT
    weights: IntArray  # (features + 1, classes); the last row, the bias, multiplies K = 1
    score_step: float

    @property
    def size(self) -> Size:
        ranks = tuple(basis.shape[1] for basis in self.bases)
        return Size(len(self.bases[0]), ranks, self.weights.shape[1], self.per_mode)

    def encode(self, samples: AnyArray) -> tuple[IntArray, BoolArray]:
        """The elements that go to the input port, and which samples the host had to clip."""
        if samples.shape[1:] != self.formats.shape:
            raise InputError(f"samples have shape {samples.shape[1:]}; the model takes {self.formats.shape}")
        return self.frontend.encode(self.formats, samples)

    def trace(self, elements: IntArray) -> Trace:
        scaled, saturated = self.frontend.scale(self.formats, np.asarray(elements, np.int64))
        energies, octaves, terms = zip(
            *(self._mode(scaled, mode) for mode in range(len(self.bases))), strict=True
        )
        sums = [mode_terms.sum(axis=2) for mode_terms in terms]
        distances = np.minimum(np.hstack(sums) if self.per_mode else np.sum(sums, axis=0), DISTANCE_LIMIT)
        similarities = logarithm.similarity(distances)
        scores = (similarities @ self.weights[:-1] + K_ONE * self.weights[-1]) >> ROW_SHIFT
        outcome = Outcome(scores, scores.argmax(axis=1), saturated)
        return Trace(scaled, energies, octaves, terms, distances, similarities, outcome)

    def run(self, elements: IntArray) -> Outcome:
        scores = np.empty((len(elements), self.size.classes), np.int64)
        saturated = np.empty(len(elements), bool)
        for batch in self._batches(len(elements)):
            outcome = self.trace(elements[batch]).outcome
            scores[batch], saturated[batch] = outcome.scores, outcome.saturated
        return Outcome(scores, scores.argmax(axis=1), saturated)

    def similarities(self, elements: IntArray) -> FloatArray:
        """The quantised K, as floats (n, features)."""
        values = np.empty((len(elements), self.size.features))
        for batch in self._batches(len(elements)):
            values[batch] = self.trace(elements[batch]).similarities / K_ONE
        return values

    def with_weights(self, weights: FloatArray, bias: FloatArray) -> "FixedModel":
        """The same similarities under other weights, scaled to fill 16 bits unless their sum limits them."""
        real = np.vstack([weights, bias])
        # Rounding can add half a unit to each weight.
        room = WEIGHT_SUM_LIMIT - 1 - len(real) / 2
        step = float(max(np.abs(real).max() / Port.S16.high, np.abs(real).sum(axis=0).max() / room)) or 1.0
        whole = np.rint(real / step).astype(np.int64)
        return replace(self, weights=whole, score_step=step * 2.0 ** (ROW_SHIFT - K_FRACTION))

    def _batches(self, count: int) -> Iterator[slice]:
        size, formats = self.size, self.formats
        values = formats.elements + size.landmarks * sum(size.ranks)
        step = max(1, _BATCH_VALUES // (values + sum(min(side, 512) ** 2 for side in formats.shape)))
        return (slice(start, start + step) for start in range(0, count, step))

    def _mode(self, scaled: IntArray, mode: int) -> tuple[IntArray, IntArray, IntArray]:
        basis, own = self.bases[mode], self.levels[mode].ravel()
        vectors = basis.reshape(own.size, -1)
        energies, octaves = mode_energies(scaled, mode, self.formats.forms[mode], vectors)
        # Rounding can leave a Gram energy negative; like zero, it means t = 0.
        terms = np.where(energies > 0, logarithm.term(levels_of(energies, octaves) - own), DISTANCE_LIMIT)
        shape = (len(scaled), *basis.shape[:2])
        return energies.reshape(shape), octaves, np.where(own == LEFT_OUT, 0, terms).reshape(shape)
