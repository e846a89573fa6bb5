"""Seeded models, in every memory arrangement, give the reference's bits in the counted cycles."""

from contextlib import ExitStack
from functools import cache

import numpy as np
import pytest
from chains import random_chain
from engine_rig import Rig

from tensim.hw.program import DoesNotFit, Geometry, compile_model, result_words
from tensim.hw.program.image import preamble_words, sealed
from tensim.hw.program.job import Sink, job_rows
from tensim.model.fixed.formats import Form

# Small rings and few slots, so that small models need the arrangements that large ones need on a board.
GEOMETRIES = {
    "one group": Geometry(1, 4, 16384, 128, 2048, 64),
    "single-port work": Geometry(1, 3, 16384, 128, 2048, 32, single_port_work=True),
    "two groups": Geometry(2, 5, 8192, 128, 2048, 32, 32),
    "four deep groups": Geometry(4, 3, 8192, 256, 2048, 64, 64, 4, deep=True),
}
SEEDS = range(60)
PLAIN = {"stream": False, "features": (), "prototypes": 0, "landmarks": 3}

# What a random draw rarely reaches: each has its wishes, and a sign of the arrangement in the jobs.
ARRANGEMENTS = {
    "a sample larger than the ring": (
        {"shape": (12, 6, 5), "features": ("compression",), "landmarks": 0, "stream": False},
        lambda jobs: sum(job.frees > 0 for job in jobs) > 1 or any(job.paced for job in jobs),
    ),
    "a slice larger than the ring": (
        {"shape": (2, 17, 16), "features": ("compression",), "landmarks": 0, "stream": False},
        lambda jobs: jobs[0].frees < 17 * 16,
    ),
    "a window larger than the ring": (
        {"shape": (96, 3), "stream": True, "hop": 12, "features": ("compression",), "landmarks": 0},
        lambda jobs: any(job.sink is Sink.GATE for job in jobs),
    ),
    "frames that no window covers": (
        {"shape": (5, 3), "stream": True, "hop": 101, "features": ()},
        lambda jobs: jobs[-1].sink is Sink.NOTHING,
    ),
    "more landmarks than slots": (
        PLAIN | {"shape": (5, 6), "ranks": (3, 3), "landmarks": 45, "per_mode": False},
        lambda jobs: sum(job.sink is Sink.SIMILARITY for job in jobs) > 1,
    ),
    "a Gram matrix larger than the slots": (
        PLAIN | {"shape": (22, 4), "ranks": (2, 0), "forms": (Form.GRAM, Form.GRAM)},
        lambda jobs: sum(job.measures for job in jobs) > 22 // 3,
    ),
    "a Gram sum wider than a lane's": (
        PLAIN | {"shape": (2, 513), "ranks": (1, 0), "forms": (Form.WIDE_GRAM,) * 2, "dtype": "int16"},
        lambda jobs: any(job.measures and job.recalls for job in jobs),
    ),
    "a sample that leaves no room for its copy": (
        PLAIN | {"shape": (13, 11, 9), "forms": (Form.PROJECTION,) * 3, "ranks": (2, 2, 2)},
        lambda jobs: sum(job.stage == "energies" and job.sink is Sink.KEEP for job in jobs) >= 2 * 3,
    ),
    "many classes": ({"outputs": 21, "head": "guarded"}, lambda jobs: jobs[-1].row_count == 22),
}

SWEPT_MODELS, SWEPT_CYCLES = 4, 1000

chain_of = cache(random_chain)


@pytest.fixture(scope="module")
def rig_for(verilator):
    """Each geometry is compiled once, and then takes model after model."""
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(Rig(GEOMETRIES[name])))


def inputs(chain):
    """Ordinary values and extreme ones: samples back to back, or one recording."""
    fixed = chain.fixed
    if not fixed.stream:
        return np.concatenate([chain.elements(3), chain.corners()])
    window, channels = fixed.shape
    frames = fixed.input.encode(chain.recording(window + 7 * fixed.stream.hop))[0]
    return np.concatenate([frames, chain.corners()[3:].reshape(-1, channels), frames])


@pytest.mark.parametrize("name", GEOMETRIES)
def test_random_models(rig_for, name):
    refused = 0
    for seed in SEEDS:
        chain = chain_of(seed)
        try:
            program = compile_model(chain.fixed, GEOMETRIES[name])
        except DoesNotFit:
            refused += 1
            continue
        print("seed", seed)
        rig_for(name).check(program, inputs(chain))
    assert refused <= len(SEEDS) // 10


@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
@pytest.mark.parametrize("name", GEOMETRIES)
def test_memory_arrangements(rig_for, name, arrangement):
    wishes, is_used = ARRANGEMENTS[arrangement]
    chain = chain_of(1, **wishes)
    program = compile_model(chain.fixed, GEOMETRIES[name])
    assert is_used(program.jobs)
    rig_for(name).check(program, inputs(chain))


@pytest.mark.parametrize("name", GEOMETRIES)
def test_a_damaged_image_is_refused(rig_for, name):
    rig, image = rig_for(name), compile_model(chain_of(0).fixed, GEOMETRIES[name]).image()
    other = next(geometry for geometry in GEOMETRIES.values() if geometry != rig.geometry)
    damaged = [image[:-1], sealed(image[:-2]), [*image, 0], sealed([other.signature, *image[1:-1]])]
    for place in np.random.default_rng(0).integers(len(image), size=20):
        damaged.append([*image[:place], image[place] ^ 1 << place % 16, *image[place + 1 :]])
    for words in damaged:
        assert rig.load(image)
        assert not rig.load(words)
    assert rig.run([1] * 50, 0, 200).results == []


@pytest.mark.parametrize("name", GEOMETRIES)
def test_a_damaged_table_cannot_hang_the_core(rig_for, name):
    """Its check word is made good. Whatever it then computes, an abort and a new image both get through."""
    rig, geometry, random = rig_for(name), GEOMETRIES[name], np.random.default_rng(0)
    chain = chain_of(0)
    program = compile_model(chain.fixed, geometry)
    words, first = program.packing.words(inputs(chain)), preamble_words(geometry)
    table = len(program.jobs) * job_rows(geometry) * geometry.groups * geometry.lanes
    for flips in [1, 3, 30, 3000] * 4:
        image = np.array(program.image()[:-1])
        image[random.integers(first - 1, first + table, flips)] ^= 1 << random.integers(16, size=flips)
        assert rig.load(sealed(image.tolist()))
        rig.run(words, 1, 3 * program.cycles, stall=20)
        rig.abort()
        rig.check(program, inputs(chain))


def test_a_job_that_ends_while_the_sample_arrives_holds_the_port_for_a_clock(rig_for):
    wishes = PLAIN | {"shape": (20, 6), "ranks": (2, 2), "forms": (Form.GRAM,) * 2, "dtype": "int16"}
    chain = chain_of(1, **wishes)
    program = compile_model(chain.fixed, GEOMETRIES["one group"])
    assert sum(job.needs > 0 for job in program.jobs) > 1 and not program.jobs[0].frees
    rig_for("one group").check(program, inputs(chain))


@pytest.mark.parametrize("name", GEOMETRIES)
def test_an_abort_at_any_clock_leaves_nothing_for_the_next_sample(rig_for, name):
    """The dropped sample saturates, so a flag that is still on its way would show."""
    rig, swept = rig_for(name), 0
    for chain in map(chain_of, SEEDS):
        fixed, samples = chain.fixed, np.concatenate([chain.elements(3), chain.corners()])
        outcome = fixed.run(samples)
        if outcome.saturated.all() or not outcome.saturated.any():
            continue
        program, calm = compile_model(fixed, GEOMETRIES[name]), outcome.saturated.argmin()
        if program.cycles > SWEPT_CYCLES:
            continue
        dropped = program.packing.words(samples[np.flatnonzero(outcome.saturated)[-1]])
        words, wanted = program.packing.words(samples[calm]), [result_words(outcome, calm)]
        assert rig.load(program.image())
        for clock in range(1, program.cycles):
            rig.run(dropped, 1, clock)
            assert rig.abort()
            assert rig.run(words, 1, 2 * program.cycles).results == wanted, clock
            assert rig.abort()
        swept += 1
        if swept == SWEPT_MODELS:
            return
    pytest.fail("too few of the models saturate")
