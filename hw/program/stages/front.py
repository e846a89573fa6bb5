"""From the ring to the tensor that the similarities see. Work starts on each slice as it arrives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import gcd, prod
from typing import Any

from tensim.hw.lib.memories import ceil_div
from tensim.hw.program.draft import DoesNotFit, Draft
from tensim.hw.program.geometry import Geometry
from tensim.hw.program.job import MAX_GATE, Sink, Source
from tensim.hw.program.stages.bands import band_levels
from tensim.hw.program.stages.compression import best_odd_modes, contract, contracted_modes, contracted_shape
from tensim.hw.program.stages.dense import places
from tensim.hw.program.stages.elementwise import centre, copy, has_whole_slices, remove_gain, scale
from tensim.hw.program.tasks import Task, rolled
from tensim.hw.program.tensors import Shape, Tensor, resized, strides_of
from tensim.model.stages import Bands, Centring, Compression, FixedModel, Gain, Scale


@dataclass(frozen=True)
class Step:
    """A stage, or one mode of a compression."""

    stage: Any
    mode: int | None = None

    @property
    def is_slicewise(self) -> bool:
        return self.stage is None or isinstance(self.stage, Scale) or bool(self.mode)

    def shape(self, shape: Shape) -> Shape:
        return shape if self.mode is None else contracted_shape(self.stage, self.mode, shape)

    def odd_modes(self, draft: Draft, source: Tensor) -> int:
        return 1 if self.mode is None else best_odd_modes(draft, self.stage, self.mode, source)

    def run(self, draft: Draft, source: Tensor, target: Tensor, first: int = 0) -> None:
        match self.stage:
            case Scale():
                scale(draft, self.stage, source, target, first)
            case Compression():
                contract(draft, self.stage, self.mode or 0, source, target)
            case Centring():
                centre(draft, self.stage, source, target)
            case Gain():
                remove_gain(draft, self.stage, source, target)
            case _:
                copy(draft, "input", source, target)


COPY = Step(None)


@dataclass(frozen=True)
class Arrival:
    """The sample as the ring sees it: `shape[0]` runs, each `stride` after the one before."""

    shape: Shape
    stride: int

    @classmethod
    def of(cls, fixed: FixedModel, geometry: Geometry) -> "Arrival":
        shape, odd = fixed.shape, int(geometry.groups > 1)
        framed = fixed.stream is not None or any(isinstance(stage, Bands) for stage in fixed.features)
        if not framed and (len(shape) == 1 or prod(shape[1:]) | odd > geometry.ring_capacity):
            elements = prod(shape)
            run = next(run for run in range(geometry.ring_capacity - odd, 0, -1) if elements % run == 0)
            shape = (elements // run, run)
        return cls(shape, prod(shape[1:]) | odd)

    def runs(self, count: int) -> Tensor:
        """The oldest in the ring."""
        shape = resized(self.shape, 0, count)
        return Tensor(Source.RING, 0, shape, (self.stride, *strides_of(shape[1:], 0)))


class Front:
    """`tensor` is the last feature stage's output. `close` comes after every task that might read it."""

    def __init__(self, draft: Draft, fixed: FixedModel, arrival: Arrival, odd: Sequence[int]) -> None:
        """The output's strides along the modes in `odd` are odd."""
        self._draft, self._fixed, self._arrival, self._odd = draft, fixed, arrival, odd
        self._odd_modes = odd_modes = max(odd, default=-1) + 1
        self._room = draft.geometry.ring_capacity // arrival.stride
        self._resident: int | None = None  # the runs that the ring gives up when it has last been read
        self._skipped = 0  # and those that no window covers
        self._leftover: tuple[int, int] | None = None
        self._kept: Tensor | None = None
        steps = [
            Step(stage, mode)
            for stage in fixed.features
            for mode in (contracted_modes(stage) if isinstance(stage, Compression) else [None])
        ]
        tensor = self._arrive(steps)
        for step in steps:
            if isinstance(step.stage, Scale) and not has_whole_slices(tensor):
                tensor = self._moved(tensor, 1)
            last = step is steps[-1] and not isinstance(step.stage, Scale)
            target = draft.tensor(
                step.shape(tensor.shape), (last and odd_modes) or step.odd_modes(draft, tensor)
            )
            step.run(draft, tensor, target)
            self._release(tensor)
            tensor = target
        self.tensor = tensor if self._suits(tensor) else self._moved(tensor, odd_modes)

    def _suits(self, tensor: Tensor) -> bool:
        return all(tensor.strides[mode] % 2 for mode in self._odd)

    def _release(self, tensor: Tensor) -> None:
        if tensor is not self._kept:
            self._draft.release(tensor)

    def _moved(self, tensor: Tensor, odd_modes: int) -> Tensor:
        """The tensor in another layout."""
        target = self._draft.tensor(tensor.shape, odd_modes)
        copy(self._draft, "input", tensor, target)
        self._release(tensor)
        return target

    def close(self) -> None:
        jobs, stride = self._draft.jobs, self._arrival.stride
        if self._resident is not None:
            self._claim(
                0, self._fixed.shape[0] if self._fixed.stream else self._arrival.shape[0], self._resident
            )
            self._wait_late()
        if self._leftover:
            index, runs = self._leftover
            jobs[index] = replace(jobs[index], frees=runs * stride)
        for start in range(0, self._skipped, self._room):
            elements = min(self._room, self._skipped - start) * stride
            self._draft.add(
                Task("input", self._draft.constant(1), sink=Sink.NOTHING, needs=elements, frees=elements)
            )

    def _claim(self, first_job: int, needs: int, frees: int) -> None:
        """The jobs from this one on wait for some runs, and free some after the last that reads them."""
        jobs, stride = self._draft.jobs, self._arrival.stride
        reading = [index for index in range(first_job, len(jobs)) if jobs[index].source is Source.RING]
        jobs[first_job] = replace(jobs[first_job], needs=needs * stride)
        jobs[reading[-1]] = replace(jobs[reading[-1]], frees=frees * stride)

    def _wait_late(self) -> None:
        """Each job of a sample that stays in the ring waits only for the runs that it reads."""
        jobs, stride, arrived = self._draft.jobs, self._arrival.stride, 0
        whole = jobs[0].needs
        for index, job in enumerate(jobs):
            reach = job.operand_end if job.source is Source.RING else 1
            needs = whole if job.frees else min(ceil_div(reach, stride) * stride, whole)
            jobs[index], arrived = replace(job, needs=needs * (needs > arrived)), max(arrived, needs)

    def _arrive(self, steps: list[Step]) -> Tensor:
        """Takes the steps that it does out of the list."""
        fixed, arrival, runs = self._fixed, self._arrival, self._arrival.shape[0]
        scales = [steps.pop(0)] if steps and isinstance(steps[0].stage, Scale) else []
        if steps and isinstance(steps[0].stage, Bands):
            return self._spectra(scales, steps.pop(0).stage)
        if fixed.stream and runs > self._room:
            return self._long_window(scales, fixed.stream.hop)
        if not fixed.stream and arrival.shape != fixed.shape:
            if runs > 1 or scales:
                whole = self._by_slices(scales or [COPY], odd_modes=0)
            else:
                whole, self._resident = arrival.runs(1), 1
            return replace(whole, shape=fixed.shape, strides=strides_of(fixed.shape, 0))
        steps[:0] = scales
        if not (steps or fixed.stream or (runs <= self._room and self._suits(arrival.runs(runs)))):
            return self._by_slices([COPY], self._odd_modes)
        leading = next((index for index, step in enumerate(steps) if not step.is_slicewise), len(steps))
        if fixed.stream or (not leading and runs <= self._room):
            hop = fixed.stream.hop if fixed.stream else runs
            self._resident, self._skipped = min(hop, runs), max(hop - runs, 0)
            return arrival.runs(runs)
        count = leading if self._draft.frugal else min(leading, 1)
        early, steps[:count] = steps[:count], []
        while any(isinstance(step.stage, Scale) for step in early[1:]):
            steps.insert(0, early.pop())
        return self._by_slices(early or [COPY])

    def _by_slices(self, steps: Sequence[Step], odd_modes: int | None = None) -> Tensor:
        """One paced job if that can be; otherwise jobs for each half a ring of slices."""
        draft, arrival, groups = self._draft, self._arrival, self._draft.geometry.groups
        runs, shape = arrival.shape[0], arrival.shape
        for step in steps:
            shape = step.shape(shape)
        if odd_modes is None:
            odd_modes = steps[0].odd_modes(draft, arrival.runs(runs)) if len(steps) == 1 else 1
        whole = draft.tensor(shape, odd_modes)

        def add(start: int, count: int) -> None:
            first_job, source = len(draft.jobs), arrival.runs(count)
            for step in steps:
                is_last = step is steps[-1]
                target = whole.part(0, start, count) if is_last else draft.tensor(step.shape(source.shape))
                step.run(draft, source, target, start * prod(arrival.shape[1:]))
                draft.release(source)
                source = target
            self._claim(first_job, count, count)

        done, block = 0, min(groups, self._room)
        if len(steps) == 1 and runs >= 2 * block and (paced := self._paced(add, block, runs // block)):
            draft.jobs.append(paced)
            done = runs - runs % block
        else:
            block = max(block, self._room // (4 if draft.frugal else 2) // groups * groups)
            block = min(block, groups * 2) if groups > 1 else block
        for start in range(done, runs, block):
            add(start, min(block, runs - start))
        return whole

    def _paced(self, add: Callable[[int, int], None], block: int, turns: int) -> Task | None:
        """Two turns show whether all are alike: a scaling table repeats with each slice, or never."""
        jobs = self._draft.jobs
        add(0, block)
        add(block, block)
        first, jobs[:] = jobs[:], []
        return rolled(first[0], first[1], turns, self._draft.geometry) if len(first) == 2 else None

    def _spectra(self, scales: Sequence[Step], stage: Bands) -> Tensor:
        draft, (window, channels) = self._draft, self._fixed.shape
        needs = window - (stage.steps - 1) * stage.step
        span = (stage.frames - 1) * stage.stride + stage.basis.shape[2]

        def append(frames: Tensor, levels: Tensor) -> None:
            if scales:
                source, frames = frames, draft.tensor(frames.shape)
                scales[0].run(draft, source, frames)
            elif self._fixed.input.host_scaled:
                copy(draft, "input", frames, None)
            band_levels(draft, stage, frames.part(0, needs - span, span), levels)
            draft.release(frames)

        spill = places(draft, len(stage.basis))
        history = draft.tensor((stage.steps, channels, len(stage.basis)), margin=spill + 1)
        period = self._fixed.stream.hop // stage.step if self._fixed.stream else stage.steps
        self._by_steps(history, stage.steps, period, needs, stage.step, append)
        if not self._fixed.stream:
            self._leftover = len(draft.jobs), needs - stage.step
        return history

    def _long_window(self, scales: Sequence[Step], hop: int) -> Tensor:
        """A window that the ring cannot hold is kept in the work memory, and moved along at each step."""
        window, (step,) = self._fixed.shape[0], scales or [COPY]
        frames = next(size for size in range(max(self._room, 1), 0, -1) if gcd(window, hop) % size == 0)
        history = self._draft.tensor(self._fixed.shape, margin=1)
        if max(window, hop) // frames > MAX_GATE:
            frames = window
        self._by_steps(
            history, window // frames, hop // frames, frames, frames, partial(step.run, self._draft)
        )
        return history

    def _by_steps(
        self, history: Tensor, steps: int, period: int, needs: int, frees: int,
        append: Callable[[Tensor, Tensor], None],
    ) -> None:  # fmt: skip
        """Each step moves `history` along and appends to it. A gate stops the rest until a window is due."""
        draft, each = self._draft, history.shape[0] // steps
        draft.require(
            "ring_words",
            needs * self._arrival.stride + draft.geometry.ring_words - draft.geometry.ring_capacity,
        )
        if max(steps, period) > MAX_GATE:
            raise DoesNotFit(
                f"a window or a hop has {max(steps, period)} steps, and the gateware counts {MAX_GATE}"
            )
        older = history.shape[0] - each
        if older:
            line = Tensor(Source.WORK, history.base, (older * history.strides[0],), (1,))
            later = replace(line, base=line.base + each * history.strides[0])
            copy(draft, "window", later, line)
        append(self._arrival.runs(needs), history.part(0, older, each))
        self._claim(0, needs, frees)
        if steps > 1 or period > 1:
            draft.add(Task("window", draft.constant(1), sink=Sink.GATE, settings=(steps, period)))
        self._kept = history
