"""The parts of the differential run that need no TensorFlow. Its answers are made up here."""

from random import Random

import pytest

from shapelint import Registry
from shapelint.types import dtypes
from tools.differential.cases import Array, Blur, Case, Sight
from tools.differential.generation import Generator, is_modest
from tools.differential.judging import blurred, judge
from tools.differential.oracle import Output
from tools.differential.scope import device_for

FED = [Blur(Sight.FED, ("n2", "k3")), Blur(Sight.CONSTANT)]


def matmul(*shapes):
    return Case(Registry().lookup("MatMul"), {"T": dtypes.FLOAT32}, tuple(Array(shape, ()) for shape in shapes))


def verdict(case, shape, imports=True):
    finding = judge(case, FED, [Output(shape, None)], lambda _: imports)
    return finding and finding.kind


def test_a_true_answer_passes():
    assert verdict(matmul((2, 3), (3, 4)), (2, 4)) is None


def test_a_run_that_contradicts_the_analysis_is_found():
    assert verdict(matmul((2, 3), (3, 4)), (5, 4)) == "unsound shape"
    assert verdict(matmul((2, 3), (3,)), (2,)) == "false alarm"


def test_an_error_is_no_false_alarm_if_the_importer_agrees():
    assert verdict(matmul((2, 3), (3,)), (2,), imports=False) is None


def test_a_requirement_is_held_against_the_sizes_that_ran():
    assert verdict(matmul((2, 3), (7, 4)), (2, 4), imports=False) == "violated requirement"


@pytest.mark.parametrize(
    "name", ["ReadFile", "SaveV2", "Abort", "PyFuncStateless", "RpcCall", "DebugIdentity", "DecodeProtoV2", "_Send"]
)
def test_ops_that_reach_outside_are_not_run(name):
    assert device_for(Registry().lookup(name)) is None


@pytest.mark.parametrize("name", ["ConcatV2", "Conv2D", "ResourceApplyAdam", "StridedSlice", "XlaPad"])
def test_generated_cases_can_be_analysed(name):
    random = Random(0)
    generator = Generator(Registry().lookup(name), random)
    cases = [case for _ in range(10) if is_modest(case := generator.mutant(generator.from_signature()))]
    assert cases
    assert [judge(case, blurred(case, random), None, bool) for case in cases] == [None] * len(cases)
