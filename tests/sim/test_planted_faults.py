"""Each fault, planted in the model's image, the gateware or the reference, must make verification fail."""

from dataclasses import replace

import pytest
from amaranth import Module, ResetSignal, Signal
from amaranth.hdl import ClockDomain, ClockSignal, DomainRenamer
from amaranth.lib import wiring
from toy import toy_model

import tensim.sim.verify
from tensim.hw.core import Core
from tensim.hw.image import SATURATED_BIT, model_image, sample_words
from tensim.hw.lib import families
from tensim.hw.plan import small_plan
from tensim.model.errors import CheckFailed
from tensim.model.fixed import energies
from tensim.model.fixed.formats import Form
from tensim.sim.verify import check_vectors, verify


@pytest.fixture(scope="module")
def model():
    return toy_model((2, 2), classes=2, landmarks=3, forms=(Form.PROJECTION,) * 2)


@pytest.fixture
def fails(model, quick_simulator):
    def check(message):
        elements, plan = model.test_vectors.elements[:2], small_plan(model.fixed, 1, 1)
        with pytest.raises(CheckFailed, match=message):
            verify(model.fixed, elements, plan, simulator=quick_simulator).require()

    return check


def flipped(array, index):
    changed = array.copy()
    changed[index] ^= 1 << 10
    return changed


@pytest.mark.parametrize(
    ("field", "index", "message"),
    [
        ("bases", (2, 0, 1), "first is sample 0: stage energy, landmark 2"),
        ("levels", (1, 0), "first is sample 0: stage term, landmark 1"),
        ("weights", (0, 1), "first is sample 0: stage score, class 1"),
    ],
)
def test_a_model_bit(model, field, index, message, fails, monkeypatch):
    part = "head" if field == "weights" else "landmarks"
    stage = getattr(model.fixed, part)
    value = getattr(stage, field)
    value = flipped(value, index) if field == "weights" else (value[0], flipped(value[1], index))
    damaged = replace(model.fixed, **{part: replace(stage, **{field: value})})
    monkeypatch.setattr(tensim.sim.verify, "model_image", lambda plan, _: model_image(plan, damaged))
    fails(message)


def test_an_image_cut_short(fails, monkeypatch):
    monkeypatch.setattr(tensim.sim.verify, "model_image", lambda *both: model_image(*both)[:-1])
    fails("did not accept the model image")


def test_elements_in_column_order(fails, monkeypatch):
    monkeypatch.setattr(tensim.sim.verify, "sample_words", lambda plan, sample: sample_words(plan, sample.T))
    fails("stage input, element 1")


def test_a_rounding(fails, monkeypatch):
    monkeypatch.setattr(energies, "_rounded", lambda values, bits: values >> bits)
    fails("stage energy")


def test_a_sign(fails, monkeypatch):
    elaborate = families.Multiplier.elaborate

    def unsigned(multiplier, platform):
        multiplier.a = multiplier.a.as_unsigned()
        return elaborate(multiplier, platform)

    monkeypatch.setattr(families.Multiplier, "elaborate", unsigned)
    fails("stage energy")


class Miswired(wiring.Component):
    """A core with one connection overridden by `fault(outer ports, inner core)`."""

    def __init__(self, core, fault):
        self.core, self.fault, self.probes, self.reset = core, fault, core.probes, Signal()
        super().__init__(core.signature)

    def elaborate(self, platform):
        m = Module()
        m.domains.inner = inner = ClockDomain(local=True)
        m.submodules.core = DomainRenamer("inner")(self.core)
        wiring.connect(m, wiring.flipped(self), self.core)
        m.d.comb += [inner.clk.eq(ClockSignal()), inner.rst.eq(self.reset), self.reset.eq(ResetSignal())]
        m.d.comb += self.fault(self, self.core)
        return m


PORT_FAULTS = {
    "a dropped stall": (lambda _, core: core.result.ready.eq(1), "withdrew or changed"),
    "a lost reset": (lambda outer, _: outer.reset.eq(0), "after `rst`|extra word"),
    "a lost abort": (lambda _, core: core.abort.eq(0), "after `abort`"),
    "no answer": (lambda outer, _: outer.result.valid.eq(0), "gave no word 0 within"),
    "an endless answer": (lambda outer, _: outer.result.p.last.eq(0), "has not ended"),
    "a lost saturated flag": (
        lambda outer, core: outer.result.p.data[SATURATED_BIT].eq(
            core.result.p.data[SATURATED_BIT] & ~core.result.p.last
        ),
        "the full-scale sample: stage verdict",
    ),
}


@pytest.mark.parametrize("name", PORT_FAULTS)
def test_a_fault_at_the_ports(name, fails, monkeypatch):
    fault, message = PORT_FAULTS[name]
    monkeypatch.setattr(tensim.sim.verify, "Core", lambda *arguments: Miswired(Core(*arguments), fault))
    fails(message)


def test_a_recorded_score(model, quick_simulator, monkeypatch):
    monkeypatch.setenv("TENSIM_SIMULATOR", quick_simulator)
    vectors = replace(model.test_vectors, scores=flipped(model.test_vectors.scores, (1, 0)))
    with pytest.raises(CheckFailed, match=r"on 1 of \d test vectors"):
        check_vectors(replace(model, test_vectors=vectors), small_plan(model.fixed, 1, 1))
