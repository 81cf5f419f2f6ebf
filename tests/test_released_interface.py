"""What programs written against a release rely on. Entries may be added here, but never changed or removed."""

import inspect
import json
import re
from functools import reduce
from pathlib import Path

import pytest

import shapelint
import shapelint.testing
from shapelint import UNKNOWN, Handle, Shape, TensorType
from shapelint.cli import main
from tests.graphs import Graph

ROOT = Path(__file__).parent.parent
EXAMPLE = str(ROOT / "docs/examples/classifier.pbtxt")

NAMES = """
    UNKNOWN UNKNOWN_SHAPE Code DType DeclarationError Diagnostic Dim Edge Handle InferenceContext LoadError
    NotAGraphError Operand Place Position Registry Report Requirement Severity Shape ShapeRefiner ShapelintError
    Side Signature SourceLine TensorType UsageError __version__ analyze any_of ceil_div divides eq ge le maximum
    minimum
"""
CODES = """
    invalid-name duplicate-name missing-input invalid-port input-order cycle frame-mismatch invalid-colocation
    invalid-device graph-version missing-function function-mismatch unknown-op removed-op input-count missing-attr
    invalid-attr unknown-attr dtype-mismatch rank-mismatch shape-mismatch invalid-argument failed-assertion
    handle-mismatch variable-reshaped uninitialized-table recorded-shape input-override fixed-size unsatisfiable
    signature-mismatch unfed-input checkpoint-mismatch missing-file damaged-file unsupported-release no-kernel
    unavailable-device python-callback limit-exceeded internal-error
"""
FLAGS = {
    "check": "--format --skip-unrecognized --force-exclude --jobs -j --input --output --signature --tags "
    "--tf-version --device --checkpoint --select --ignore --fail-on --source-root --ops --plugin --config "
    "--no-config",
    "infer": "--format --filter --function --input --output --signature --tags --tf-version --device --checkpoint "
    "--select --ignore --fail-on --source-root --ops --plugin --config --no-config",
    "explain": "--function --input --output --signature --tags --tf-version --device --checkpoint --ops --plugin "
    "--config --no-config",
    "annotate": "-o --input --tags --tf-version --device --checkpoint --ops --plugin --config --no-config",
    "ops": "--missing --ops --plugin --config --no-config",
}
MEMBERS = {
    "Report": "ok diagnostics tensors functions inputs outputs signatures requirements oldest_release to_dict",
    "Signature": "inputs outputs to_dict",
    "Requirement": "condition node function conditional advisory",
    "Diagnostic": "code severity message node function op position source inputs sides call_path originals hints",
    "Operand": "name tensor op type to_dict",
    "Side": "size input part origin to_dict",
    "Place": "node function op position source to_dict",
    "Position": "line column",
    "SourceLine": "file line",
    "Edge": "src src_output dst dst_input",
    "DType": "name base is_ref is_integer",
    "TensorType": "dtype shape value handle dead merge relax substitute symbols _replace",
    "Handle": "kind parts declared length empty resources merge relax",
    "Shape": "of unknown rank size static symbols replaced inserted without transposed substitute merge refined relax",
    "Severity": "ERROR WARNING NOTE",
    "Registry": "op shape_fn names lookup __contains__",
    "ShapeRefiner": "__getitem__ __iter__ __contains__",
}
PARAMETERS = {
    "analyze": "source * inputs= outputs= tf_version= device= tags= signature= checkpoint= registry=",
    "any_of": "*truths",
    "ceil_div": "a b",
    "divides": "divisor dim",
    "eq": "a b",
    "ge": "a b",
    "le": "a b",
    "maximum": "a b",
    "minimum": "a b",
    "ShapeRefiner": "source= * inputs= registry=",
    "testing.assert_infers": "op inputs outputs * registry= **attrs",
    "testing.assert_fails": "op inputs message * registry= **attrs",
    "testing.assert_requires": "op inputs conditions * registry= **attrs",
    "Registry.op": "name",
    "Registry.shape_fn": "*ops",
    "Requirement": "condition node function conditional advisory",
    "Signature": "inputs outputs",
    "Place": "* node function= op= position= source=",
    "Side": "* size input part origin",
    "Operand": "* name tensor op type",
    "ShapeRefiner.node": "name",
    "ShapeRefiner.edges": "name",
    "ShapeRefiner.report": "",
    "ShapeRefiner.add_node": "node",
    "ShapeRefiner.replace_node": "node",
    "ShapeRefiner.remove_node": "name",
    "ShapeRefiner.set_shape": "tensor shape",
    "ShapeRefiner.update_node": "name * relax=",
    "ShapeRefiner.propagate": "",
    "InferenceContext.attr": "name default=",
    "InferenceContext.attr_list": "name length",
    "InferenceContext.has_input": "name",
    "InferenceContext.input": "key rank= * min_rank= max_rank=",
    "InferenceContext.inputs": "name rank= * min_rank=",
    "InferenceContext.tensor": "key",
    "InferenceContext.tensors": "name",
    "InferenceContext.scalar": "key",
    "InferenceContext.scalars": "*keys",
    "InferenceContext.element": "key",
    "InferenceContext.value": "key",
    "InferenceContext.constant": "key",
    "InferenceContext.constants": "key",
    "InferenceContext.shape_from": "key * min_rank=",
    "InferenceContext.same": "a b what",
    "InferenceContext.merge": "a b what",
    "InferenceContext.merge_all": "shapes what",
    "InferenceContext.broadcast": "a b what=",
    "InferenceContext.axis": "axis rank what=",
    "InferenceContext.ranked": "shape what rank= * min_rank= max_rank=",
    "InferenceContext.require": "truth message *args code=",
    "InferenceContext.fail": "message *args code= hint=",
    "InferenceContext.warn": "message *args code= hint=",
    "InferenceContext.error": "message *args code= hint=",
    "InferenceContext.fresh": "",
}
"""Each callable's parameters, with ``=`` after one that has a default and ``*`` before those passed by keyword."""
PLACE_KEYS = {"node", "function", "op", "position", "source"}


def find(path):
    return reduce(getattr, path.split("."), shapelint)


def test_names():
    assert set(NAMES.split()) <= set(shapelint.__all__)


def test_codes():
    for spelling in CODES.split():
        assert shapelint.Code[spelling.upper().replace("-", "_")] == spelling


def test_exceptions():
    assert issubclass(shapelint.NotAGraphError, shapelint.LoadError)
    assert issubclass(shapelint.LoadError, shapelint.ShapelintError)
    for error in (shapelint.UsageError, shapelint.DeclarationError):
        assert issubclass(error, shapelint.ShapelintError) and issubclass(error, ValueError)


@pytest.mark.parametrize("name", MEMBERS)
def test_members(name):
    assert [member for member in MEMBERS[name].split() if not hasattr(find(name), member)] == []


@pytest.mark.parametrize("name", PARAMETERS)
def test_parameters(name):
    current = dict(inspect.signature(find(name)).parameters)
    current.pop("self", None)
    order, is_positional = list(current), True
    for position, released in enumerate(PARAMETERS[name].split()):
        is_positional = is_positional and not released.startswith("*")
        if released == "*":
            continue
        parameter = current.pop(released.strip("*="))
        assert not is_positional or (order[position] == parameter.name and parameter.kind != parameter.KEYWORD_ONLY)
        assert not released.endswith("=") or parameter.default is not parameter.empty
    assert [added for added in current.values() if added.default is added.empty] == []


@pytest.mark.parametrize("command", FLAGS)
def test_flags(command, capsys):
    try:
        main([command, "--help"])
    except SystemExit as stop:
        assert stop.code == 0
    assert set(FLAGS[command].split()) <= set(re.findall(r"-[-\w]+", capsys.readouterr().out))


def test_the_hook():
    assert "- id: shapelint\n" in (ROOT / ".pre-commit-hooks.yaml").read_text()


def test_the_keys_of_a_report():
    report = shapelint.analyze(EXAMPLE, inputs={"image": ["batch", 28, 32, 1]}).to_dict()
    assert report["schema"] == 1
    assert report.keys() >= {"inputs", "outputs", "signatures", "requirements", "oldest_release", "functions"}
    assert report["tensors"]["conv:0"] == {"dtype": "float32", "shape": ["batch", 14, 16, 8]}
    (found,) = report["diagnostics"]
    assert found.keys() >= PLACE_KEYS | {"code", "severity", "message", "call_path", "originals", "hints"}
    assert found["inputs"][0].keys() >= {"name", "tensor", "op", "dtype", "shape"}
    assert found["sides"][0].keys() >= {"size", "input", "part", "origin"}
    assert found["sides"][0]["origin"].keys() >= PLACE_KEYS
    assert found["position"].keys() == {"line", "column"}


def test_the_keys_of_a_requirement():
    (requirement,) = shapelint.analyze(EXAMPLE, inputs={"image": [1, "h", 28, 1]}).to_dict()["requirements"]
    assert requirement.keys() >= {"condition", "node", "function", "conditional", "advisory"}


def test_the_keys_of_a_check(capsys):
    assert main(["check", EXAMPLE, "--input", "image=1,28,32,1", "--format", "json"]) == 1
    result = json.loads(capsys.readouterr().out)
    assert result["schema"] == 1
    assert result["files"][0].items() >= {"path": EXAMPLE, "status": "errors", "failure": None}.items()
    assert result["diagnostics"][0]["path"] == EXAMPLE


def test_a_size_that_depends_on_data_is_known_by_its_name():
    g = Graph()
    g.op("Unique", g.placeholder("x", [None]), name="unique")
    shape = g.analyze()["unique"].shape
    assert (str(shape), shape.symbols, shape.substitute({"_1": 5})) == ("[_1]", {"_1"}, (5,))
    assert shape == g.analyze()["unique"].shape


def test_a_handle_from_a_custom_op_is_understood_by_tensorflows_ops():
    registry = shapelint.Registry()
    registry.op("Rows").output("rows: variant").attr("shared_name: string = ''")
    names = []

    @registry.shape_fn("Rows")
    def rows(c):
        names.append(c.attr("shared_name"))
        return Handle("list", (TensorType(None, Shape(UNKNOWN, 3)),), length=4)

    g = Graph(registry)
    g.op("Rows", shared_name="first")
    g.op("TensorListLength", g.op("Rows", name="rows", shared_name="second"), name="length")
    report = g.analyze()
    assert (names, report["length"].value) == (["first", "second"], (4,))
    assert isinstance(report["rows"].handle, Handle)
    assert report["rows"].handle == Handle("list", (TensorType(None, Shape(UNKNOWN, 3)),), length=4)
