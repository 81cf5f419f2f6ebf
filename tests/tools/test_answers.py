"""Holds shapelint against what TensorFlow did with the nodes in ``answers.jsonl``.

They were recorded without oneDNN, whose kernels give some outputs other shapes than TensorFlow declares:

    TF_ENABLE_ONEDNN_OPTS=0 python -m tools.differential --cases 12 --record tests/tools/answers.jsonl
"""

from pathlib import Path
from random import Random

import pytest

from shapelint.diagnostics import Code
from tools.differential.cases import build
from tools.differential.judging import blurred, judge, plain
from tools.differential.recording import decode

ANSWERS = list(map(decode, Path(__file__).with_name("answers.jsonl").read_text().splitlines()))
RAN = [pytest.param(*answer, id=answer.case.op.name) for answer in ANSWERS if answer.outputs is not None]
REFUSED = [pytest.param(answer.case, id=answer.case.op.name) for answer in ANSWERS if answer.outputs is None]


@pytest.mark.parametrize(("case", "outputs"), RAN)
def test_a_node_that_ran_has_no_error_and_its_shapes_are_true(case, outputs):
    assert judge(case, plain(case), outputs, imports=lambda _: True) is None


@pytest.mark.parametrize(("case", "outputs"), RAN)
def test_the_shapes_stay_true_when_less_is_known_of_the_inputs(case, outputs):
    """Whether the importer takes the blurred graph is not recorded, so an error is not held against it."""
    random = Random(case.op.name)
    for _ in range(2):
        assert judge(case, blurred(case, random), outputs, imports=lambda _: False) is None


@pytest.mark.parametrize("case", REFUSED)
def test_a_node_that_was_refused_has_an_error(case):
    graph, _ = build(case, plain(case))
    report = graph.analyze()
    assert not report.ok
    assert Code.INTERNAL_ERROR not in [each.code for each in report.diagnostics]
