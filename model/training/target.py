"""What a model must fit, and the formats that leave it the most room."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tensim.model.algebra.landmarks import Landmarks
from tensim.model.fixed.formats import MAX_GRAM_SIZE, Form, Formats, Size, products

WORTHWHILE_GAIN = 1.1  # fewer extra landmarks than this do not repay narrower bases or a slower form
STEEP_SPECTRUM = 0.02  # below this ratio of kept singular values a 16-bit Gram matrix is at risk


class Target(ABC):
    """A board, or an existing build, which also imposes its `formats` and `capacity`."""

    name: str
    formats: Formats | None = None
    capacity: Size | None = None

    @abstractmethod
    def fits(self, formats: Formats, size: Size) -> bool: ...

    @abstractmethod
    def problem(self, choices: list[Formats], size: Size) -> str:
        """Why a model of this size fits in none of these formats, and the remedy."""

    def likely_fits(self, formats: Formats, size: Size) -> bool:
        """What the search asks, thousands of times. It may err: the chosen model is put to `fits`."""
        return self.fits(formats, size)

    def most_landmarks(self, formats: Formats, size: Size, least: int = 1, exact: bool = False) -> int:
        """How many of `size`'s landmarks fit, or 0 if not even `least` do."""

        def too_many(count: int) -> bool:
            return not (self.fits if exact else self.likely_fits)(formats, replace(size, landmarks=count))

        if not too_many(size.landmarks):
            return size.landmarks
        if too_many(least):
            return 0
        return bisect_left(range(size.landmarks), True, lo=least + 1, key=too_many) - 1

    def best_formats(self, choices: list[Formats], size: Size, exact: bool = False) -> tuple[Formats, int]:
        """The formats to use and the landmarks they hold. A later choice must hold clearly more."""
        best, held = choices[0], 0
        for formats in choices:
            least = int(held * WORTHWHILE_GAIN) + 1
            if least <= size.landmarks and (count := self.most_landmarks(formats, size, least, exact)):
                best, held = formats, count
        return best, held


def likely_forms(landmarks: Landmarks, size: Size) -> tuple[Form, ...]:
    """A forecast, from the spectra alone, of the forms that the quantiser will find accurate and cheapest."""

    def form(mode: int) -> Form:
        values = landmarks.values[mode][:, : size.ranks[mode]]
        steep = np.any((values > 0) & (values < STEEP_SPECTRUM * values[:, :1]))
        gram = [] if landmarks.shape[mode] > MAX_GRAM_SIZE else [Form.WIDE_GRAM if steep else Form.GRAM]
        vectors = size.landmarks * size.ranks[mode]
        return min([Form.PROJECTION, *gram], key=lambda form: products(landmarks.shape, mode, form, vectors))

    return tuple(map(form, range(len(size.ranks))))


def leaner_forms(forms: tuple[Form, ...], shape: tuple[int, ...]) -> Iterator[tuple[Form, ...]]:
    """`forms`, then with one Gram matrix after another given up for projection, the largest first."""
    yield forms
    for mode in sorted(range(len(shape)), key=lambda mode: -shape[mode]):
        if forms[mode] is not Form.PROJECTION:
            forms = (*forms[:mode], Form.PROJECTION, *forms[mode + 1 :])
            yield forms
