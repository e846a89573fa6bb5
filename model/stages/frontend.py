"""From a user's sample to the integers that the array sees: the host's part, then the chip's."""

from dataclasses import dataclass

import numpy as np

from tensim.model.arrays import AnyArray, BoolArray, FloatArray, IntArray
from tensim.model.errors import InputError
from tensim.model.fixed.formats import Formats, Port, Scaler
from tensim.model.stages.scaling import Scaling

RAIL = Port.S16.high  # a scaled element of this magnitude is over-range
HEADROOM = 8  # times the largest scaled training value
_RAW_HEADROOM = 4  # asked of counts whose type does not bound them
_FULL_SCALE = 32000  # short of the rail, so that rounding never raises the flag
MAX_SHIFT = 30


@dataclass(frozen=True)
class Frontend:
    """`offset` and `divisor` are the host's (empty for raw counts); `table` is the chip's.

    A table row holds `gain`, `shift` and `bias`: an element becomes `(count * gain + bias) >> shift`,
    with 32768 taken from an unsigned 16-bit count first.
    """

    offset: FloatArray
    divisor: FloatArray
    table: IntArray

    def encode(self, formats: Formats, samples: AnyArray) -> tuple[IntArray, BoolArray]:
        values = np.asarray(samples, np.float64)
        low, high = formats.port.low, formats.port.high
        if formats.scaler is Scaler.HOST:
            with np.errstate(over="ignore"):
                values, low = (values - self.offset) / self.divisor, -RAIL
        values = np.rint(values)
        return np.clip(values, low, high).astype(np.int64), _any((values < low) | (values > high))

    def scale(self, formats: Formats, elements: IntArray) -> tuple[IntArray, BoolArray]:
        if formats.scaler is Scaler.NONE:
            return elements, np.zeros(len(elements), bool)
        if formats.scaler_entries:
            gain, shift, bias = self.table.T
            counts = elements.reshape(len(elements), formats.elements) - _centre(formats.port)
            elements = np.clip((counts * gain + bias) >> shift, -RAIL - 1, RAIL).reshape(elements.shape)
        return elements, _any(np.abs(elements) >= RAIL)


def _any(flags: BoolArray) -> BoolArray:
    return np.asarray(flags.any(axis=tuple(range(1, flags.ndim))))


def _centre(port: Port) -> int:
    return 1 << 15 if port is Port.U16 else 0


def _least_scaler(scaling: Scaling, port: Port) -> Scaler:
    if np.ptp(scaling.offset) or np.ptp(scaling.divisor):
        return Scaler.ELEMENT
    return Scaler.UNIFORM if scaling.offset.any() or port is Port.U16 else Scaler.NONE


def _raw_port(samples: AnyArray) -> Port | None:
    if samples.dtype.kind == "b":
        return Port.U8
    if samples.dtype.kind not in "iu":
        return None
    if samples.dtype.itemsize <= 2:
        return Port(samples.dtype.name)
    low, high = _RAW_HEADROOM * int(samples.min()), _RAW_HEADROOM * int(samples.max())
    return next((port for port in (Port.S16, Port.U16) if port.low <= low and high <= port.high), None)


def input_formats(scaling: Scaling, samples: AnyArray) -> tuple[Port, Scaler]:
    """Counts of up to 16 bits go in raw; anything else is scaled by the host."""
    port = _raw_port(samples)
    return (Port.S16, Scaler.HOST) if port is None else (port, _least_scaler(scaling, port))


def check_input(port: Port, scaler: Scaler, scaling: Scaling, samples: AnyArray) -> None:
    """Refuse training data or a scaling that an existing build's input cannot carry."""
    if scaler is Scaler.HOST:
        return
    if samples.min() < port.low or samples.max() > port.high or np.any(samples != np.rint(samples)):
        raise InputError(
            f"the build takes whole counts from {port.low} to {port.high}, and the data has other values; "
            "convert the data, or train without --like and build again"
        )
    order = [Scaler.NONE, Scaler.UNIFORM, Scaler.ELEMENT]
    if order.index(_least_scaler(scaling, port)) > order.index(scaler):
        possible = "none" if scaler is Scaler.NONE else "none or min"
        raise InputError(f"the build cannot apply scaling '{scaling.kind}'; use --scale {possible}")


def input_step(port: Port, scaler: Scaler, scaling: Scaling, samples: AnyArray) -> float:
    """The scaled value that one unit of a stored element stands for."""
    if scaler is Scaler.NONE:
        return 1 / float(scaling.divisor.flat[0])
    extremes = np.stack([samples.min(axis=0), samples.max(axis=0)])
    peak = HEADROOM * float(np.abs(scaling.apply(extremes)).max())
    if scaler is not Scaler.HOST:
        rails = np.stack([np.full(samples.shape[1:], end) for end in (port.low, port.high)])
        peak = min(peak, float(np.abs(scaling.apply(rails)).max()))
    return (peak or 1.0) / _FULL_SCALE


def calibrate(formats: Formats, scaling: Scaling, samples: AnyArray) -> Frontend:
    step = input_step(formats.port, formats.scaler, scaling, samples)
    entries, nothing = formats.scaler_entries, np.empty(0)
    if formats.scaler is Scaler.HOST:
        return Frontend(scaling.offset, scaling.divisor * step, np.empty((0, 3), np.int64))
    exact = 1 / (scaling.divisor.ravel()[:entries] * step)
    shift = np.clip(15 - np.frexp(exact)[1], 0, MAX_SHIFT).astype(np.int64)
    # A gain past the rail belongs to a constant element, which any change saturates either way.
    gain = np.minimum(np.rint(np.ldexp(exact, shift)), RAIL)
    bias = np.rint((_centre(formats.port) - scaling.offset.ravel()[:entries]) * gain) + (1 << shift >> 1)
    return Frontend(nothing, nothing, np.stack([gain, shift, bias], axis=1).astype(np.int64))
