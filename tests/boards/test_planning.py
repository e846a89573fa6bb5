import re
from dataclasses import replace

import pytest

from tensim.boards.flow.floorplan import floorplan, pin
from tensim.boards.planning import estimate, fits
from tensim.boards.table import BOARDS
from tensim.model.errors import CheckFailed
from tensim.model.fixed.formats import Form, Formats, Port, Scaler, Size

P, G, W = Form.PROJECTION, Form.GRAM, Form.WIDE_GRAM
GAS = Formats((16, 8), Port.S16, Scaler.HOST, (P, W)), Size(150, (8, 8), 6)
TOUCH = Formats((6, 10, 25), Port.S16, Scaler.HOST, (G, G, G)), Size(200, (4, 8, 2), 20)
FACES = Formats((64, 64), Port.U8, Scaler.NONE, (G, G)), Size(90, (8, 8), 15)
GAIT = Formats((32, 22, 10), Port.U8, Scaler.NONE, (G, G, G)), Size(142, (8, 8, 4), 71)
OBJECTS = Formats((56, 56, 3), Port.U8, Scaler.NONE, (G, G, W)), Size(64, (8, 8, 3), 8)
SMALL, LARGE = BOARDS["icebreaker"], BOARDS["ulx3s-85f"]


@pytest.mark.parametrize(
    ("workload", "board", "most"),
    [
        (GAS, LARGE, 2_800),
        (TOUCH, LARGE, 4_700),
        (FACES, LARGE, 27_000),
        (GAIT, LARGE, 12_200),
        (OBJECTS, LARGE, 22_300),
        (GAS, SMALL, 66_000),
        (TOUCH, SMALL, 85_000),
    ],
)
def test_the_workloads_keep_their_cycles_and_get_headroom(workload, board, most):
    found = estimate(*workload, board)
    assert found.cycles.total == sum(found.cycles.stages.values()) <= most
    assert found.require().capacity.landmarks > workload[1].landmarks
    assert found.resources.multipliers <= board.multipliers
    assert found.resources.block_rams <= board.block_rams


@pytest.mark.parametrize(
    ("shape", "ranks", "most"), [((150, 150, 3), (8, 8, 3), 300_000), ((40, 40, 32), (8, 8, 8), 39_000)]
)
def test_the_papers_largest_shapes_leave_ram_for_a_tile(shape, ranks, most):
    found = estimate(Formats(shape, Port.U8, Scaler.NONE, (G, G, G)), Size(20, ranks, 4), LARGE)
    assert found.fits
    assert found.cycles.total <= most


def test_what_does_not_fit_says_what_would():
    formats, size = GAS
    found = estimate(formats, replace(size, landmarks=2000), SMALL)
    with pytest.raises(CheckFailed, match=r"single-port RAMs.*train --board icebreaker"):
        found.require()
    most = int(re.search(r"Up to (\d+) landmarks", found.problem)[1])
    assert fits(formats, replace(size, landmarks=most), SMALL)
    assert not fits(formats, replace(size, landmarks=most + 1), SMALL)


def test_a_large_sample_moves_to_single_port_ram():
    formats, size = OBJECTS
    plan = estimate(replace(formats, forms=(P, P, P), basis_bits=8), size, SMALL).require()
    assert (plan.single_port_sample, plan.lanes) == (True, 3)


def test_order_five_is_refused():
    with pytest.raises(CheckFailed, match="order 1 to 4"):
        estimate(Formats((2,) * 5, Port.U8, Scaler.NONE, (P,) * 5), Size(4, (1,) * 5, 2), LARGE)


def test_the_floorplan_gives_every_multiplier_and_lane_memory_a_site_of_its_own():
    found = estimate(*FACES, LARGE)
    planned = floorplan(found.plan, LARGE)
    sites = set(planned.sites.values())
    assert len(sites) == found.resources.multipliers + found.plan.lanes
    assert not floorplan(found.plan, BOARDS["ulx3s-45f"]).sites
    names = ("array.group_0.memory_0.block_0_0", "terms.log_table_0.block_0_0.0.0")
    cells = {f"device.core.{name}": {"type": "DP16KD", "attributes": {}} for name in names}
    with pytest.raises(CheckFailed, match=r"places energies_0\.low_product\.dsp, and 0 cells"):
        pin(cells, planned)
    lane = "group_0.memory_0.block_0_0"
    pin(cells, planned._replace(sites={lane: planned.sites[lane]}))
    assert [cell["attributes"]["BEL"] for cell in cells.values()] == ["X8/Y70/EBR2", "X60/Y82/EBR1"]
