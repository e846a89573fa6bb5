"""Comparing the simulated core with the integer reference."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from tensim.boards.table import Family
from tensim.hw.core import Core
from tensim.hw.image import model_image, parse_result, result_words, sample_words
from tensim.hw.plan import Plan, small_plan
from tensim.hw.schedule import cycles
from tensim.model.arrays import IntArray
from tensim.model.errors import CheckFailed, InputError
from tensim.model.progress import Progress, silent
from tensim.model.stages import FixedModel, Outcome
from tensim.model.trained import Model
from tensim.sim.diagnosis import ProbedCore, first_difference
from tensim.sim.playback import Step, play
from tensim.sim.simulator import find_simulator

STALL = 0.3
LOAD_STALL = 0.05  # an image is long, and each stall costs time


@dataclass(frozen=True)
class Verification:
    samples: int  # the caller's; three corner samples are checked besides
    mismatches: int
    cycles: int  # from a sample's first word to its verdict, with no stall
    first_mismatch: str | None
    simulator: str

    def require(self) -> None:
        if self.mismatches:
            raise CheckFailed(
                f"The simulated core differs from the integer reference on {self.mismatches} of the samples. "
                f"{self.first_mismatch}"
            )


def verify(
    fixed: FixedModel,
    elements: IntArray,
    plan: Plan,
    *,
    level: str = "rtl",
    family: Family = "ice40",
    simulator: str | None = None,
    waveform: Path | None = None,
    progress: Progress = silent,
) -> Verification:
    """Simulate encoded samples, then a zero and two full-scale ones, and compare every word of each result.

    The core is first reset, then aborted, in mid-sample. Half of the samples go back to back at full speed
    and the rest under random stalls. A broken handshake or a timeout raises CheckFailed.
    """
    if level not in ("rtl", "netlist"):
        raise InputError(f"There is no level {level!r}. Choose rtl or netlist.")
    netlist = level == "netlist"
    if not len(elements):
        raise InputError("There are no samples to verify. Give at least one.")
    found = find_simulator(simulator)
    corners = _corner_samples(fixed)
    names = [f"sample {index}" for index in range(len(elements))] + list(corners)
    samples = np.concatenate([elements, list(corners.values())])
    image, words = model_image(plan, fixed), [sample_words(plan, sample) for sample in samples]
    unstalled = (len(elements) + 1) // 2
    midway = cycles(plan, fixed.size).after_input // 2
    preamble: list[Step] = [
        ("load", {"words": image}),
        ("interrupt", {"words": words[-1], "clocks": midway, "port": "rst"}),
        ("load", {"words": image, "stall": LOAD_STALL}),
        ("interrupt", {"words": words[-1][: (len(words[-1]) + 1) // 2], "clocks": 0, "port": "abort"}),
    ]

    def steps(count: int, watch: bool = False) -> list[Step]:
        runs = [(words[: min(count, unstalled)], 0.0), (words[unstalled:count], STALL)]
        watched = count - 1 if watch else None
        return preamble + [
            ("classify", {"samples": run, "stall": stall, "watched": watched}) for run, stall in runs if run
        ]

    progress(f"Generating the core: {plan.lanes} lanes")
    primitives = family if netlist else None
    simulate = partial(play, netlist=primitives, simulator=found.name, progress=progress)
    played = simulate(Core(plan, primitives), plan, steps(len(words)), waveform=waveform)
    expected = fixed.run(samples)
    wrong = [index for index, result in enumerate(played.results) if result != result_words(expected, index)]
    first = None
    if wrong:
        progress(f"The result of {names[wrong[0]]} differs: simulating again to find the stage")
        watched = simulate(ProbedCore(Core(plan, primitives)), plan, steps(wrong[0] + 1, watch=True))
        first = (
            f"The first is {names[wrong[0]]}: {first_difference(plan, fixed, samples[wrong[0]], watched)}."
        )
    return Verification(len(elements), len(wrong), played.cycles[0], first, f"{found.name} {found.version}")


def run_rtl(
    fixed: FixedModel, elements: IntArray, plan: Plan | None = None, progress: Progress = silent
) -> Outcome:
    """What the simulated core itself answers. Every plan gives the same integers."""
    plan = plan or small_plan(fixed, groups=2, group_lanes=4)
    steps: list[Step] = [
        ("load", {"words": model_image(plan, fixed)}),
        ("classify", {"samples": [sample_words(plan, sample) for sample in elements]}),
    ]
    results = play(Core(plan), plan, steps, progress=progress).results
    if any(len(words) != fixed.size.classes + 1 for words in results):
        raise CheckFailed("The simulated core gave a result of the wrong length. Run `tensim verify`.")
    outcomes = [parse_result(words) for words in results]
    return Outcome(
        np.concatenate([outcome.scores for outcome in outcomes]),
        np.concatenate([outcome.labels for outcome in outcomes]),
        np.concatenate([outcome.saturated for outcome in outcomes]),
    )


def check_vectors(model: Model, plan: Plan, progress: Progress = silent) -> None:
    """Raise CheckFailed unless the RTL gives the scores that the model file records for its test vectors."""
    progress("Checking the RTL on the model's test vectors")
    vectors = model.test_vectors
    scores = run_rtl(model.fixed, vectors.elements, plan, progress).scores
    if wrong := int((scores != vectors.scores).any(axis=1).sum()):
        raise CheckFailed(
            f"The RTL differs from the model's recorded scores on {wrong} of {len(scores)} test vectors, "
            "so nothing was built. Run `tensim verify` to find the stage."
        )


def _corner_samples(fixed: FixedModel) -> dict[str, IntArray]:
    shape, port = fixed.formats.shape, fixed.formats.port
    rails = np.random.default_rng(0).choice([port.low, port.high], shape)
    return {
        "the zero sample": np.zeros(shape, np.int64),
        "the full-scale sample": np.full(shape, port.low or port.high),
        "the rail-to-rail sample": rails,
    }
