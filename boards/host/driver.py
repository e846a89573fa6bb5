"""The host's side of a board, real or virtual: identify it, load a model, classify."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple, Self

import numpy as np

from tensim.boards.host.exchange import TIMEOUTS, Exchanger, SerialPort, open_port
from tensim.hw.image import model_image, parse_result
from tensim.hw.link import protocol
from tensim.hw.link.protocol import Command, Reply, Status
from tensim.hw.plan import Plan
from tensim.hw.plan_record import unpack_plan
from tensim.hw.schedule import cycles
from tensim.model.arrays import IntArray
from tensim.model.errors import CheckFailed, InputError
from tensim.model.progress import Progress, silent
from tensim.model.stages import FixedModel, Outcome

USB_LATENCY = 0.016  # seconds for which an FTDI bridge can hold a reply


@dataclass(frozen=True)
class Identity:
    version: int
    build_hash: str  # its first 16 hexadecimal digits
    plan: Plan
    model_checksum: int | None


class _Prepared(NamedTuple):
    fixed: FixedModel
    plan: Plan
    image: bytes
    checksum: int


class Connection:
    """A board on a serial port, given by its path or as an open pyserial port.

    A method returns the board's own, checked answer, or raises: ToolMissing if the board cannot be reached,
    CheckFailed if it refuses.
    """

    def __init__(self, port: str | SerialPort, timeouts: Sequence[float] = TIMEOUTS) -> None:
        self._link = Exchanger(open_port(port) if isinstance(port, str) else port, timeouts)
        self._last: _Prepared | None = None

    @property
    def retries(self) -> int:
        """How many requests have had to be sent again."""
        return self._link.retries

    def identify(self) -> Identity:
        reply = self._accepted(self._link.ask(Command.IDENTIFY))
        build_hash, plan = (
            reply.payload[: protocol.BUILD_HASH_BYTES],
            reply.payload[protocol.BUILD_HASH_BYTES :],
        )
        return Identity(reply.version, build_hash.hex(), unpack_plan(plan), reply.model or None)

    def load(self, fixed: FixedModel, progress: Progress = silent) -> int:
        """Replace the board's model, and return the new one's checksum. One that cannot fit is never sent."""
        _, _, image, checksum = self._prepare(fixed)
        progress(f"Loading {len(image):,} bytes into the board on {self._link.port.name}")
        self._accepted(self._link.ask(Command.LOAD, checksum, image))
        return checksum

    def classify(self, fixed: FixedModel, elements: IntArray, progress: Progress = silent) -> Outcome:
        """The board's outcome for encoded samples (n, *shape). It refuses unless it holds `fixed`."""
        formats, classes = fixed.formats, fixed.size.classes
        _check_elements(fixed, elements)
        # The board checks the model in each request, so the image of the last one need not be made again.
        last = self._last
        _, plan, _, checksum = last if last and last.fixed is fixed else self._prepare(fixed)
        busy_bits = cycles(plan, fixed.size).total // protocol.MIN_CLOCKS_PER_BIT
        busy_bits += 2 * protocol.result_bytes(classes) * protocol.BITS_PER_BYTE  # at worst, all escaped

        count = len(elements)
        scores, labels = np.empty((count, classes), np.int64), np.empty(count, np.int64)
        saturated = np.empty(count, bool)
        seconds_each = protocol.link_seconds(formats, classes) + USB_LATENCY
        for index, sample in enumerate(elements):
            if index % ceil(1 / seconds_each) == 0:
                progress(f"Classifying on the board: {index} of {count} samples done")
            payload = protocol.sample_payload(formats, sample)
            reply = self._accepted(self._link.ask(Command.CLASSIFY, checksum, payload, busy_bits), checksum)
            one = parse_result([word for (word,) in protocol.RESULT_WORD.iter_unpack(reply.payload)])
            scores[index], labels[index], saturated[index] = one.scores[0], one.labels[0], one.saturated[0]
        return Outcome(scores, labels, saturated)

    def close(self) -> None:
        self._link.port.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _prepare(self, fixed: FixedModel) -> _Prepared:
        plan = self.identify().plan
        plan.check(fixed)
        image = protocol.image_payload(model_image(plan, fixed))
        self._last = _Prepared(fixed, plan, image, protocol.model_checksum(image))
        return self._last

    def _accepted(self, reply: Reply, checksum: int = protocol.NO_CHECKSUM) -> Reply:
        board = f"The board on {self._link.port.name}"
        remedy = "Load the model with `tensim load`."
        if reply.status == Status.NO_MODEL:
            raise CheckFailed(f"{board} holds no model. {remedy}")
        if reply.status == Status.WRONG_MODEL:
            raise CheckFailed(
                f"{board} holds another model ({reply.model:08x}, not {checksum:08x}). {remedy}"
            )
        if reply.status != Status.OK:
            raise CheckFailed(
                f"{board} refused the request ({Status(reply.status).name}). Its bitstream may come from "
                "another version of tensim: build and program it again."
            )
        return reply


def _check_elements(fixed: FixedModel, elements: IntArray) -> None:
    """Anything else would wrap on its way into bytes, and be answered as another sample."""
    shape, port = fixed.formats.shape, fixed.formats.port
    if elements.shape[1:] != shape:
        raise InputError(f"The samples have shape {elements.shape[1:]}, and the model takes {shape}.")
    if elements.dtype.kind not in "iu" or ((elements < port.low) | (elements > port.high)).any():
        raise InputError(
            f"The board takes integers from {port.low} to {port.high}. Encode the samples first."
        )
