"""Each arithmetic component alone against the integer reference."""

import numpy as np
import pytest
from chains import random_chain
from geometries import SMALL, WIDE

from tensim.hw.engine import logarithm
from tensim.hw.lib import families
from tensim.sim.blocks import block_mismatches


def mismatches(geometry, simulator, landmarks=3):
    chain = random_chain(0, shape=(4, 3), features=(), stream=False, landmarks=landmarks, prototypes=2)
    elements = np.concatenate([chain.elements(1), chain.corners()[2:4]])
    return block_mismatches(chain.fixed, elements, geometry, simulator)


@pytest.mark.parametrize(("geometry", "landmarks"), [(SMALL, 0), (WIDE, 3)])
def test_every_block_equals_the_reference(geometry, landmarks, quick_simulator):
    assert mismatches(geometry, quick_simulator, landmarks) == []


def test_faults_are_laid_at_their_own_blocks(monkeypatch, quick_simulator):
    def blamed():
        return {line.split()[1].rstrip(",") for line in mismatches(SMALL, quick_simulator)}

    for table in ("LOG_TABLE", "POWER_TABLE"):
        monkeypatch.setattr(logarithm, table, [word ^ 1 << 5 for word in getattr(logarithm, table)])
    assert blamed() == {"logarithm", "terms"}
    monkeypatch.undo()

    elaborate = families.Multiplier.elaborate

    def unsigned(multiplier, platform):
        multiplier.a = multiplier.a.as_unsigned()
        return elaborate(multiplier, platform)

    monkeypatch.setattr(families.Multiplier, "elaborate", unsigned)
    monkeypatch.setattr(logarithm, "K_TABLE", [word ^ 1 << 12 for word in logarithm.K_TABLE])
    assert blamed() == {"lanes", "similarity"}
