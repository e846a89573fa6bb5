"""The integer reference on an endless stream: frames go in, and a result comes at every hop."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from tensim.model.algebra.tensor import batches
from tensim.model.arrays import AnyArray, IntArray
from tensim.model.checks import checked_samples, shape_text
from tensim.model.errors import InputError
from tensim.model.stages import Bands, FixedModel, Outcome, Smoother


class Listener:
    """Pieces of any size give the bits of cutting the recording into windows first.

    It keeps less than a window of frames, and the steps of bands that the next window shares.
    """

    def __init__(self, fixed: FixedModel, smooth: int | None = None) -> None:
        if fixed.stream is None:
            raise InputError("this model takes whole samples, not a stream. Train with --window and --hop.")
        self._fixed, self._hop = fixed, fixed.stream.hop
        self._smooth = fixed.stream.smooth if smooth is None else smooth
        self._window, self._channels = fixed.shape
        self._bands = next((stage for stage in fixed.features if isinstance(stage, Bands)), None)
        # Only a scaler precedes the bands, and it treats every frame alike.
        self._by_frame = fixed.features[: fixed.features.index(self._bands)] if self._bands else ()
        self.reset()

    def reset(self) -> None:
        """Start afresh, as after a gap in the signal."""
        self._frames = np.empty((0, self._channels), np.int64)  # from the next window's first
        self._flags = np.empty(0, bool)  # of those frames
        self._unread = 0  # frames still to pass over, where the hop is longer than the window
        self._steps: IntArray | None = None
        self._smoother = Smoother(self._smooth)

    def push(self, frames: ArrayLike) -> Outcome:
        """Raw (frames, channels), or a flat signal for one channel. Gives a row for each window completed."""
        raw = self._checked(frames)
        parts = [self._fixed.run(np.empty((0, *self._fixed.shape), np.int64))]
        for rows in batches(len(raw), 8 * self._channels * -(-self._window // self._hop)):
            self._append(raw[rows])
            if len(self._frames) >= self._window:
                parts.append(self._answer())
        return self._smoother.push(Outcome.joined(parts))

    def _checked(self, frames: ArrayLike) -> AnyArray:
        raw = np.asarray(frames)
        if raw.ndim == 1 and (self._channels == 1 or len(raw) in (0, self._channels)):
            raw = raw.reshape(-1, self._channels)
        if raw.shape[1:] != (self._channels,):
            raise InputError(
                f"the piece is {shape_text(raw.shape)}, but the model takes frames x {self._channels}. "
                "Give a frame a row, and a channel a column."
            )
        return checked_samples(raw)

    def _append(self, raw: AnyArray) -> None:
        passed = min(self._unread, len(raw))
        self._unread -= passed
        elements, clipped = self._fixed.input.encode(raw[passed:])
        x, flags = self._fixed.input.apply(elements)
        for stage in self._by_frame:
            x, flagged = stage.apply(x)
            flags |= flagged
        self._frames = np.concatenate([self._frames, x])
        self._flags = np.concatenate([self._flags, flags | clipped])

    def _answer(self) -> Outcome:
        """Every whole window that is held. Their frames are then dropped."""
        flags = np.asarray(_windows(self._flags, self._window, self._hop).any(axis=1))
        if self._bands:
            first, x = len(self._by_frame) + 1, self._shared_bands(self._bands, len(flags))
        else:
            first, x = 0, _windows(self._frames, self._window, self._hop)
        outcome = self._fixed.run_from(first, x, flags)
        used = len(flags) * self._hop
        self._unread = max(0, used - len(self._frames))
        self._frames, self._flags = self._frames[used:].copy(), self._flags[used:].copy()
        return outcome

    def _shared_bands(self, bands: Bands, count: int) -> IntArray:
        """The bands of `count` windows, from only the steps that no earlier window had."""
        advance = self._hop // bands.step
        if advance >= bands.steps:
            return bands.apply(_windows(self._frames, self._window, self._hop))[0]
        known = [] if self._steps is None else [self._steps]
        fresh = replace(bands, steps=(count - 1) * advance + bands.steps - sum(map(len, known)))
        end = (count - 1) * self._hop + self._window
        steps = np.concatenate([*known, fresh.apply(self._frames[None, :end])[0][0]])
        self._steps = steps[count * advance :].copy()
        return _windows(steps, bands.steps, advance)


def _windows(rows: AnyArray, length: int, hop: int) -> AnyArray:
    return np.moveaxis(sliding_window_view(rows, length, axis=0)[::hop], -1, 1)
