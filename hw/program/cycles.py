"""How long each job waits, and so the exact clock of every step."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, cycle, islice, pairwise

from tensim.hw.lib.memories import ceil_div
from tensim.hw.program import timing as clocks
from tensim.hw.program.geometry import Geometry
from tensim.hw.program.job import Addend, Sink, Source, job_rows
from tensim.hw.program.tasks import Task
from tensim.hw.program.timing import timing_of
from tensim.hw.program.words import Packing

_WORD_SINKS = Sink.NARROW, Sink.LEVEL, Sink.SIMILARITY
_STEADY_RESULTS = 5  # the pace has settled by then


@dataclass(frozen=True)
class Pauses:
    """A job's fields of the same names, and the clocks from its last step to the next job's first."""

    gap: int
    rest: int
    settle: int
    to_next: int


def pauses_of(job: Task, geometry: Geometry) -> Pauses:
    timing = timing_of(geometry)
    done = timing.total_at(job.addend, job.sink) + timing.sink(job.sink) + job.items - 1
    if job.measures:
        done += timing.measured
    elif job.sink not in (Sink.EMIT, Sink.GATE):
        done -= timing.relay  # the groups hear of the next job this much later
    fetching = job_rows(geometry) + timing.fetched_at + 1
    if geometry.deep:
        rest = timing.column if job.sink is Sink.LANES else 1
        start = max(rest + fetching, done)
    else:
        rest = max(done - timing.fetched_at - 1, 1)
        start = rest + fetching
    return Pauses(_period(job, geometry) - job.row_steps, rest, start - 2, start + clocks.START_CLOCKS)


def _period(job: Task, geometry: Geometry) -> int:
    """From one row's start to the next one's."""
    timing = timing_of(geometry)
    if job.sink is Sink.EMIT:
        # Without a queue, a row must see that the score before it has gone.
        return 2 if geometry.deep else timing.result_at() + 3
    if job.addend is Addend.RUNNING:
        return clocks.RUNNING_PERIOD
    period = max(job.row_steps, job.items, clocks.SLOT_PERIOD * any(loop.adds for loop in job.rows))
    if geometry.single_port_work and job.source is Source.WORK and job.sink in _WORD_SINKS:
        first = (
            job.row_steps - 1 + timing.total_at(job.addend, job.sink) + timing.sink(job.sink) - timing.read_at
        )
        reads = job.row_steps - job.constants
        writes = range(first, first + job.items)
        return next(clear for clear in count(period) if all(write % clear >= reads for write in writes))
    return period


class _Port:
    """The sample port, with a word always on offer from clock 0."""

    def __init__(self, geometry: Geometry, packing: Packing, stride: int) -> None:
        self._capacity, self._packing, self._stride = geometry.ring_capacity, packing, stride
        self._clock = self._taken = self._freed = 0
        self._frees: deque[tuple[int, int]] = deque()

    def words_for(self, elements: int) -> int:
        runs, rest = divmod(elements, self._stride)
        return runs * self._packing.run_words + min(
            ceil_div(rest, self._packing.word_elements), self._packing.run_words
        )

    def free(self, clock: int, elements: int) -> None:
        self._frees.append((clock, elements))

    def taken_by(self, words: int) -> int:
        """The clock that takes the last of this many words, or of the most that were asked for."""
        while self._taken < words:
            most = min(words, self.words_for(self._freed + self._capacity)) - self._taken
            if self._frees and (most <= 0 or self._frees[0][0] <= self._clock):
                clock, elements = self._frees.popleft()
                self._freed += elements
                if most <= 0 or clock == self._clock:
                    self._clock = max(self._clock, clock + 1)
                continue
            assert most > 0, "a job needs more than the ring holds"
            most = min(most, self._frees[0][0] - self._clock) if self._frees else most
            self._taken, self._clock = self._taken + most, self._clock + most
        return self._clock - 1


@dataclass(frozen=True)
class Cycles:
    """From a sample's first word to its verdict, both included, on an idle core with no stalls."""

    total: int
    after_input: int  # those that follow the last input word
    by_stage: dict[str, int]  # `input` has the time spent waiting for it


def _until_result(jobs: Sequence[Task], first: bool) -> Iterator[Task]:
    """The jobs of the first result after a fresh start, or of any later one."""
    gate = next((index for index, job in enumerate(jobs) if job.sink is Sink.GATE), -1)
    for _ in range(jobs[gate].settings[not first] if gate >= 0 else 0):
        yield from jobs[: gate + 1]
    yield from jobs[gate + 1 :]


class Timeline:
    """The table's jobs against the clock, from an idle core whose input is always on offer."""

    def __init__(self, jobs: Sequence[Task], geometry: Geometry, packing: Packing, stride: int) -> None:
        """`stride` is a run's in the ring."""
        self._jobs, self._packing, self._port = jobs, packing, _Port(geometry, packing, stride)
        self._pauses = {id(job): pauses_of(job, geometry) for job in jobs}
        self._to_verdict = timing_of(geometry).result_at() + clocks.VERDICT_CLOCKS + 1
        self._by_stage: Counter[str] = Counter()

    def first_result(self) -> Cycles:
        total = next(self._verdicts())
        after_input = total - 1 - self._port.taken_by(self._packing.sample_words)
        return Cycles(total, after_input, dict(self._by_stage))

    def between_results(self) -> int:
        """It includes waits for input that the ring had no room to take earlier."""
        return max(
            later - earlier for earlier, later in pairwise(islice(self._verdicts(), 1, _STEADY_RESULTS))
        )

    def _verdicts(self) -> Iterator[int]:
        """The clocks that have passed as each result ends."""
        port, by_stage = self._port, self._by_stage
        clock = freed = 0  # of the next step, if nothing holds it up
        later = cycle(_until_result(self._jobs, first=False))
        for job in chain(_until_result(self._jobs, first=True), later):
            pauses, turns = self._pauses[id(job)], job.rows[-1].turns if job.paced else 1
            length = job.row_count // turns * (job.row_steps + pauses.gap) - pauses.gap - 1
            for turn in range(turns):
                if job.needs:
                    fed = port.taken_by(port.words_for(freed + job.needs)) + clocks.FED_CLOCKS
                    by_stage["input"] += max(fed - clock, 0)
                    clock = max(fed, clock)
                port.free(clock + length + 1, job.frees)  # even of nothing, this holds the port for a clock
                freed += job.frees
                if job.sink is Sink.EMIT:
                    by_stage[job.stage] += length + self._to_verdict
                    yield clock + length + self._to_verdict
                step = length + (
                    max(pauses.gap + 1, clocks.FREED_CLOCKS) if turn < turns - 1 else pauses.to_next
                )
                by_stage[job.stage] += step
                clock += step
