"""The parts of the differential run that need no TensorFlow. Its answers are made up here."""

from random import Random

import pytest

from shapelint import Registry
from shapelint.testing import assert_infers
from shapelint.types import dtypes
from tests.graphs import Graph
from tools.differential import corpus
from tools.differential.cases import Array, Blur, Case, Sight
from tools.differential.claims import Actual
from tools.differential.generation import Generator, is_modest
from tools.differential.judging import blurred, judge
from tools.differential.oracle import Output
from tools.differential.probing import probes
from tools.differential.programs.judging import judge as judge_program
from tools.differential.programs.running import Run
from tools.differential.recording import Answer, decode, encode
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
    found = [judge(case, blurred(case, random), None, bool) for case in cases]
    assert "crash" not in [finding.kind for finding in found if finding]


def test_templates_are_the_nodes_that_the_tests_describe(monkeypatch):
    monkeypatch.setattr(pytest, "main", lambda _: assert_infers("MatMul", "[m,3]; [3,n]", "[m,n]"))
    (template,) = corpus.templates()["MatMul"]
    assert [str(tensor.shape) for tensor in template.inputs] == ["[m, 3]", "[3, n]"]


def test_probes_are_the_neighbours_that_are_refused():
    shapes = [[array.shape for array in case.inputs] for case in probes(matmul((2, 3), (3, 4)))]
    assert [(2, 4), (3, 4)] in shapes
    assert [(3, 3), (3, 4)] not in shapes


@pytest.mark.parametrize("outputs", [None, [Output((2, 3), None)]])
def test_an_answer_survives_its_recording(outputs):
    inputs = Array((1, 3), (b"a", b"\xff", b"a")), Array((2,), (2, 1))
    answer = Answer(Case(Registry().lookup("Tile"), {"T": dtypes.STRING}, inputs), outputs)
    assert decode(encode(answer)) == answer


def test_a_failure_of_a_case_that_fits_its_contract_is_a_broken_promise():
    assert judge(matmul((2, 3), (3, 4)), FED, None, lambda _: True).kind == "broken promise"
    assert judge(matmul((2, 3), (5, 4)), FED, None, lambda _: True) is None


def positions_and_rows():
    g = Graph()
    g.op("Range", g.const(0), g.op("Size", g.placeholder("x", [None])), g.const(1), name="positions")
    g.op("Gather", g.const(0.5, shape=[4]), g.placeholder("ids", [2], "int32"), name="rows")
    g.op("CheckNumerics", g.const(0.5), message="", name="check")
    return g.analyze()


@pytest.mark.parametrize(
    ("ids", "run", "expected"),
    [
        ((0, 3), Run({}, "it failed", "rows"), ["broken promise"]),
        ((0, 4), Run({}, "it failed", "rows"), []),
        ((0, 3), Run({}, "it failed", "caller/check"), []),
        ((0, 4), Run({"positions:0": Actual((3,), (0, 2))}), []),
        ((0, 4), Run({"positions:0": Actual((3,), (0, 3))}), ["unsound range"]),
        ((0, 4), Run({"positions:0": Actual((3,), (0, 1))}), ["end not attained"]),
        ((0, 4), Run({"positions:0": Actual((2,), (0, 2))}), ["unsound shape"]),
    ],
)
def test_a_run_of_a_program_is_held_against_its_contract_and_its_ranges(ids, run, expected):
    request = {"x:0": Actual((3,)), "ids:0": Actual((2,), ids)}
    assert [kind for kind, _ in judge_program(positions_and_rows(), request, run)] == expected
