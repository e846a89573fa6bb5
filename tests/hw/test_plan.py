import json
from dataclasses import replace

import numpy as np
import pytest
from toy import toy_model

from tensim.hw.image import parse_result, result_words, sample_words
from tensim.hw.plan import Plan, small_plan
from tensim.hw.plan_record import pack_plan, plan_from_json, plan_to_json, unpack_plan
from tensim.model.errors import CheckFailed
from tensim.model.fixed.formats import Form, Formats, Port, Scaler, Size
from tensim.model.stages import Outcome

FORMATS = Formats((2, 2, 3), Port.S8, Scaler.NONE, (Form.GRAM, Form.PROJECTION, Form.WIDE_GRAM), 8)
PLAN = Plan(FORMATS, Size(300, (2, 1, 3), 71, True), 4, 3, 2, 2, 3, 4, 2)


@pytest.mark.parametrize("plan", [PLAN, Plan(FORMATS, PLAN.capacity, 1, 4, compact=True)])
def test_a_plan_survives_its_record_and_json(plan):
    assert unpack_plan(pack_plan(plan)) == plan == plan_from_json(json.loads(json.dumps(plan_to_json(plan))))


def test_each_run_starts_on_a_new_word():
    assert (PLAN.strides, PLAN.run_elements) == ((7, 3, 1), 6)
    assert sample_words(PLAN, np.arange(-1, 11)) == [0x020100FF, 0x0403, 0x08070605, 0x0A09]


def test_a_result_is_scores_then_the_verdict():
    words = result_words(Outcome(np.array([[-2, 5]]), np.array([1]), np.array([True])), 0)
    assert words == [0xFFFFFFFE, 5, 0x10001]
    parsed = parse_result(words)
    assert (parsed.scores.tolist(), parsed.labels.tolist(), parsed.saturated.tolist()) == (
        [[-2, 5]],
        [1],
        [True],
    )


def test_every_mismatch_is_named():
    plan = small_plan(toy_model().fixed)
    other = toy_model(classes=4, landmarks=7, ranks=(3, 2), similarity="per-mode", basis_bits=8).fixed
    with pytest.raises(CheckFailed, match=r"8 bits.*7 landmarks.*4 classes.*ranks are 3,2.*each mode"):
        plan.check(other)


@pytest.mark.parametrize(
    "change", [{"term_units": 3}, {"tile_rows": 5}, {"word_elements": 9}, {"compact": True}]
)
def test_an_impossible_array_is_refused(change):
    with pytest.raises(ValueError, match="a plan needs"):
        replace(PLAN, **change)
