"""Looking inside JAX exports. ``tools/export_modules.py`` has the program of each module."""

import gzip
from pathlib import Path

import pytest

import shapelint
from tests.graphs import Graph, findings

MODULES = Path(__file__).parent.parent / "formats/modules"


def calling(module, given, declared, platforms=("CPU",), **attrs):
    code = module if isinstance(module, bytes) else (MODULES / f"{module}.bin").read_bytes()
    g = Graph()
    x = g.placeholder("x", given)
    attrs |= {"version": 9, "module": code, "platforms": platforms, "Sout": [declared], "Tout": ["float32"]}
    g.op("XlaCallModule", [x], name="y", **attrs)
    return g


def halves(**attrs):
    return calling("halves", [None, 3], [None, 4], **attrs)


def positions(**attrs):
    return calling("positions", [None, None], [None, None], **attrs)


def contract_of(report):
    (contract,) = report.contracts.values()
    return contract


def test_symbolic_sizes_become_formulas_and_conditions():
    report = halves().analyze()
    contract = contract_of(report)
    assert findings(report) == []
    assert str(contract.outputs["y:0"].shape) == "[batch // 2, 4]"
    assert contract.conditions == ("batch % 2 == 0",)
    assert not contract.unproved


def test_a_constraint_is_a_condition():
    contract = contract_of(positions().analyze())
    assert contract.conditions == ("x_1 <= 16",)
    assert not contract.unproved


def test_a_broken_constraint_is_an_error_at_its_line():
    errors = positions().analyze(feeds={"x": [2, 17]}).diagnostics
    assert "n <= 16" in errors[0].message
    assert "model.py:2" in "".join(map(str, (each.source for each in errors)))


def test_a_scan_is_shown_to_end():
    contract = contract_of(calling("scan", [None, 3], [None, 3]).analyze())
    assert str(contract.outputs["y:0"].shape) == "[batch, 3]"
    assert not contract.unproved


def test_a_roll_asks_nothing_of_the_sizes():
    contract = contract_of(calling("rolled", [None, None], [None, None]).analyze())
    assert (contract.conditions, contract.unproved) == ((), ())


def test_a_clamped_index_is_a_warning():
    (diagnostic,) = calling("clamped", [4], [9]).analyze().diagnostics
    assert (diagnostic.severity.value, diagnostic.code.value) == ("warning", "index-out-of-range")
    assert "holds 8" in diagnostic.message


@pytest.mark.parametrize(("module", "codes"), [("log_of_softmax", ["not-finite"]), ("log_softmax", [])])
def test_floats_are_followed(module, codes):
    assert [each.code.value for each in calling(module, [None, 4], [None, 4]).analyze().diagnostics] == codes


def test_tensorflow_lacks_lapack():
    report = calling("cholesky", [None, None], [None, None]).analyze()
    assert findings(report) == [("error", "no-kernel", "y")]
    assert str(contract_of(report).outputs["y:0"].shape) == "[batch, batch]"
    assert contract_of(report).unproved


def test_an_unknown_custom_call_is_unproved_and_says_so():
    report = calling("foreign", [4], [2]).analyze()
    assert [each.code.value for each in report.diagnostics] == ["opaque-module"]
    assert "the custom call 'mystery'" in contract_of(report).unproved[0].reason


def test_a_damaged_module_is_an_error():
    cut = (MODULES / "halves.bin").read_bytes()[:-40]
    assert findings(calling(cut, [None, 3], [None, 4]).analyze()) == [("error", "invalid-attr", "y")]


@pytest.mark.parametrize("runtime", [None, "xla"])
def test_a_module_for_a_gpu_is_not_proved_for_the_cpu(runtime):
    report = halves(platforms=["CUDA"]).analyze(runtime=runtime)
    assert "lowered for 'CUDA'" in contract_of(report).unproved[0].reason


def test_the_cost_is_that_of_the_ops_inside():
    assert halves().analyze(feeds={"x": [10, 3]}).cost().multiply_adds == 5 * 6 * 4


def test_a_release_must_know_each_op():
    messages = [each.message for each in calling("clamped", [4], [9]).analyze(tf_version="2.16").diagnostics]
    assert any("vhlo.gather_v2" in message for message in messages)


def test_a_function_that_nothing_calls_may_run_a_module():
    g = Graph()
    unused = g.function("unused", "float32")
    attrs = {"module": (MODULES / "halves.bin").read_bytes(), "Sout": [[None, 4]], "Tout": ["float32"]}
    unused.returns(*unused.op("XlaCallModule", unused.args, version=9, platforms=["CPU"], **attrs))
    assert findings(g.analyze()) == []


def test_a_module_is_said_to_be_unchecked_for_lite():
    assert "Lite's converter" in halves().analyze(runtime="tflite").unchecked[0]


def test_a_module_is_proved_under_xla():
    assert not contract_of(halves().analyze(runtime="xla")).unproved


def test_weights_are_skipped_in_the_analysis_and_kept_in_a_saved_model(tmp_path):
    module = gzip.decompress((MODULES / "weights.bin.gz").read_bytes())
    original, edited = tmp_path / "original.pb", tmp_path / "edited.pb"
    original.write_bytes(calling(module, [None, 600], [None, 600]).proto.SerializeToString())
    assert shapelint.analyze(original).cost().parameters == 600 * 600
    refiner = shapelint.ShapeRefiner(original)
    refiner.add_node('name: "other" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }')
    refiner.redirect("x", "other")
    refiner.replace_node(refiner.node("y"))
    refiner.save(edited)
    assert module in edited.read_bytes()


def test_a_module_that_is_not_versioned_is_no_error():
    report = calling("unversioned", [None, 3], [3, None]).analyze()
    assert report.ok
    assert "not in the versioned dialect" in contract_of(report).unproved[0].reason
