"""A contract names its runtime, and proves only what that vouches for."""

import subprocess
import sys

import pytest

from shapelint.targets import RUNTIMES
from tests.graphs import Graph
from tests.targets.test_xla import branches, compiled, loop, same, unsupported


def unproved(report):
    return [each.node for each in report.contracts["graph"].unproved]


def relu():
    g = Graph()
    g.op("Relu", g.placeholder("x", [None, 3]))
    return g


@pytest.mark.parametrize("runtime", [None, *RUNTIMES])
def test_a_contract_names_its_runtime(runtime):
    contract = relu().analyze(runtime=runtime).contracts["graph"]
    assert contract.runtime == contract.to_dict()["runtime"] == (runtime or "tensorflow")


def test_what_xla_is_sure_to_compile_is_proved():
    assert unproved(relu().analyze(runtime="xla")) == []
    assert unproved(compiled(lambda f, x: loop(f, x, lambda body, _, state: same(body, state)), (None, 3))) == []


@pytest.mark.parametrize(("runtime", "expected"), [(None, []), ("xla", ["where"])])
def test_a_padded_tensor_is_unproved_under_xla(runtime, expected):
    g = Graph()
    g.op("Where", g.placeholder("mask", [None], "bool"), name="where")
    report = g.analyze(runtime=runtime)
    assert (report.diagnostics, unproved(report)) == ((), expected)


def test_a_loop_that_may_change_its_shapes_is_unproved():
    report = compiled(lambda f, x: loop(f, x, lambda body, *_: body.const(0.0, shape=[4, 3])), (None, 3))
    assert (report.diagnostics, unproved(report)) == ((), ["loop"])


def test_a_branch_that_fits_only_when_it_is_taken_is_unproved():
    def add_rows(body, x):
        return body.op("AddN", [x, body.const(0.0, shape=[101, 3])], name="add")

    assert "add" in unproved(compiled(lambda f, x: branches(f, x, add_rows, same), (None, 3)))


def test_a_target_is_imported_only_when_it_is_used(tmp_path):
    path = tmp_path / "graph.pb"
    path.write_bytes(relu().proto.SerializeToString())
    code = "import shapelint, sys; shapelint.analyze(sys.argv[1]).contracts; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code, path], capture_output=True, check=True, text=True).stdout
    assert "shapelint.targets.tensorflow" in modules
    assert not any(f"shapelint.targets.{name}" in modules for name in ("xla", "serving", "tfjs"))


@pytest.mark.parametrize(("is_random", "expected"), [(False, []), (True, ["range"])])
def test_a_size_may_come_from_the_value_of_an_argument(is_random, expected):
    g = Graph()
    x = g.placeholder("x", [3], "int32")
    drawn = g.op("RandomUniformInt", g.const([3]), g.const(1), g.const(3))
    limit = g.op("Abs", g.op("ArgMax", drawn if is_random else x, g.const(0), output_type="int32"))
    g.op("Range", g.const(0), limit, g.const(1), name="range")
    assert [name for name in unproved(g.analyze(runtime="xla", outputs=["range"])) if name == "range"] == expected


def test_a_proof_does_not_count_on_folding():
    def make(f, x):
        return f.op("AddV2", x, f.op("Sum", unsupported(f, f.const(1.0, shape=[4])), f.const([0])))

    report = compiled(make)
    assert (report.diagnostics, unproved(report)) == ((), ["bad"])
