"""One-line tests of shape functions.

    assert_infers("MatMul", "[m,3]; [3,n]", "[m,n]")
    assert_infers("Reshape", "[b,4,6]; ={b,-1}", "[b,24]")
    assert_fails("MatMul", "[2,3]; [4,5]", "inner sizes")

Tensors are separated by ``;``, and each is written ``dtype[dims]={elements}``, with every part optional:

- A dim is a number, ``?``, or an expression over names. ``[...]`` has unknown rank.
- ``={1,b}`` gives the elements in row-major order; without dims it is a vector. ``=3`` is a scalar.
- Among the results, ``_a``, ``_b`` and so on match sizes that depend on data, the same name the same size.
  A dtype or a value is compared only where it is written.

Keyword arguments are attrs. Those that the inputs determine, such as ``T`` and ``N``, may be left out.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from typing import Any

from shapelint.api.tensor_names import to_shape
from shapelint.diagnostics import Severity
from shapelint.graph import Attr, Graph, Versions
from shapelint.refiner import NodeResult, Program, infer_lone_node
from shapelint.registry import REQUIRED, AttrDef, OpDef, Registry
from shapelint.registry.catalogue import GRAPH_DEF_VERSION
from shapelint.rules.binding import BoundOp, Op
from shapelint.types import DType, dtypes
from shapelint.types.dims import symbol
from shapelint.types.parsing import dim_of
from shapelint.types.shape import UNKNOWN_SHAPE, Shape
from shapelint.types.tensor import Element, Ratio, TensorType, known_value

_TENSOR = re.compile(
    r"\s*(?P<dtype>\w+)?\s*(?:\[(?P<dims>.*?)\])?\s*(?:=\s*(?:\{(?P<elements>.*)\}|(?P<scalar>.+?)))?\s*"
)


def assert_infers(op: str, inputs: str, outputs: str, /, *, registry: Registry | None = None, **attrs: Any) -> None:
    """Assert that ``op`` accepts ``inputs`` and gives exactly ``outputs``."""
    got, expected = _succeed(op, inputs, registry, attrs).outputs, _parse_tensors(outputs)
    renamed = dict(zip(_data_sizes(got), map(symbol, _data_sizes(expected))))
    shown = [
        TensorType(want.dtype and have.dtype, have.shape, have.value if want.value is not None else None)
        for have, want in zip((tensor.substitute(renamed) for tensor in got), expected)
    ]
    if len(got) != len(expected) or shown != expected:
        raise AssertionError(f"{op}({inputs}) gives {_show(got)}, not {outputs}")


def assert_fails(op: str, inputs: str, message: str, /, *, registry: Registry | None = None, **attrs: Any) -> None:
    """Assert that ``op`` rejects ``inputs``, with an error whose text or code contains ``message``."""
    result = _infer(op, inputs, registry, attrs)
    errors = _errors(result)
    if not any(message in error for error in errors) or any(error.startswith("internal-error") for error in errors):
        raise AssertionError(f"{op}({inputs}) gives {errors or _show(result.outputs)}, not an error with {message!r}")


def assert_requires(
    op: str, inputs: str, conditions: str, /, *, registry: Registry | None = None, **attrs: Any
) -> None:
    """Assert what ``op`` requires of the sizes in ``inputs``: conditions as it words them, separated by ``;``."""
    got = sorted(
        {str(each.condition) for each in _succeed(op, inputs, registry, attrs).constraints if not each.is_soft}
    )
    if got != sorted(condition.strip() for condition in conditions.split(";") if condition.strip()):
        raise AssertionError(f"{op}({inputs}) requires {'; '.join(got) or 'nothing'}, not {conditions}")


def _errors(result: NodeResult) -> list[str]:
    return [f"{each.code}: {each.message}" for each in result.diagnostics if each.severity is Severity.ERROR]


def _succeed(op: str, inputs: str, registry: Registry | None, attrs: dict[str, Any]) -> NodeResult:
    result = _infer(op, inputs, registry, attrs)
    if errors := _errors(result):
        raise AssertionError(f"{op}({inputs}) fails: {'; '.join(errors)}")
    return result


def _infer(op: str, inputs: str, registry: Registry | None, given: dict[str, Any]) -> NodeResult:
    registry = registry or Registry()
    op_def, rule = registry.lookup(op), registry.rule(op)
    if op_def is None or rule is None:
        raise AssertionError(f"op {op} has no {'shape function' if op_def else 'declaration'}")
    tensors = _parse_tensors(inputs)
    bound = BoundOp(Op(op, op_def, rule, registry.traits(op)), _complete_attrs(op_def, tensors, given))
    wanted = bound.inputs.dtypes if bound.inputs else ()
    typed = tuple(_with_dtype(tensor, dtype) for tensor, dtype in zip(tensors, (*wanted, *[None] * len(tensors))))
    return infer_lone_node(Program(Graph(versions=Versions(GRAPH_DEF_VERSION)), registry), bound, typed)


def _with_dtype(tensor: TensorType, wanted: DType | None) -> TensorType:
    return tensor._replace(dtype=tensor.dtype or wanted)


def _complete_attrs(op_def: OpDef, tensors: list[TensorType], given: dict[str, Any]) -> dict[str, Attr]:
    declared = {attr.name: attr for attr in op_def.attrs}
    if unknown := given.keys() - declared.keys():
        raise AssertionError(f"op {op_def.name} has no attr {', '.join(sorted(unknown))}")
    values = {name: _attr_value(declared[name].type, value) for name, value in given.items()}
    lengths = [arg.number_attr or arg.type_list_attr for arg in op_def.inputs]
    stated = {
        name: value if isinstance(value, int) else len(value) for name, value in values.items() if name in lengths
    }
    spare = len(tensors) - sum(stated.get(name, 0) if name else 1 for name in lengths)
    share = spare // max(1, sum(bool(name) and name not in stated for name in lengths))
    rest = tensors
    for arg, length_attr in zip(op_def.inputs, lengths):
        count = stated.get(length_attr, share) if length_attr else 1
        mine, rest = rest[:count], rest[count:]
        if arg.number_attr:
            values.setdefault(arg.number_attr, count)
        if arg.type_list_attr:
            values.setdefault(arg.type_list_attr, tuple(_likely_dtype(declared[length_attr], [each]) for each in mine))
        if arg.type_attr and any(tensor.dtype or tensor.value for tensor in mine):
            values.setdefault(arg.type_attr, _likely_dtype(declared[arg.type_attr], mine))
    for attr in op_def.attrs:
        if attr.type == "type" and attr.default is REQUIRED:
            values.setdefault(attr.name, _likely_dtype(attr, []))
    return {name: Attr(name, declared[name].type, value) for name, value in values.items()}


def _likely_dtype(attr: AttrDef, tensors: list[TensorType]) -> DType:
    """The dtype that some of ``tensors`` state, or else a plain one that suits their elements and the attr."""
    by_element = {bool: dtypes.BOOL, bytes: dtypes.STRING, float: dtypes.FLOAT32}
    if stated := [tensor.dtype.base for tensor in tensors if tensor.dtype]:
        return stated[0]
    suited = [by_element.get(type(tensor.value[0]), dtypes.INT32) for tensor in tensors if tensor.value]
    candidates = [*suited, *([dtypes.INT64] if suited else []), dtypes.FLOAT32, dtypes.INT32, *attr.allowed]
    return next(dtype for dtype in candidates if dtype in attr.allowed or not attr.allowed)


def _attr_value(type_name: str, value: Any) -> Any:
    if type_name.startswith("list("):
        return tuple(_attr_value(type_name[5:-1], item) for item in value)
    if type_name == "type":
        return dtypes.named(str(value))
    if type_name == "shape":
        return _parse_tensors(value)[0].shape if isinstance(value, str) else to_shape(value)
    return float(value) if type_name == "float" else value


def _parse_tensors(text: str) -> list[TensorType]:
    return [_parse_tensor(part) for part in text.split(";")] if text.strip() else []


def _parse_tensor(text: str) -> TensorType:
    match = _TENSOR.fullmatch(text)
    if not match or (match["dtype"] and not dtypes.named(match["dtype"])):
        raise ValueError(f"cannot read the tensor {text!r}")
    listed = match["elements"] if match["scalar"] is None else match["scalar"]
    elements = None if listed is None else _parse_elements(listed)
    if match["dims"] is not None:
        shape = UNKNOWN_SHAPE if match["dims"] == "..." else Shape.of(_parse_elements(match["dims"]))
    else:
        shape = UNKNOWN_SHAPE if elements is None else Shape() if match["scalar"] else Shape(len(elements))
    if elements is not None and shape.size != len(elements):
        raise ValueError(f"the tensor {text!r} has {len(elements)} elements, which is not its size")
    return TensorType(dtypes.named(match["dtype"] or ""), shape, None if elements is None else known_value(elements))


def _parse_elements(text: str) -> list[Any]:
    tree = ast.parse(f"[{text.replace('?', '...')}]", mode="eval").body
    assert isinstance(tree, ast.List)
    return list(map(_element_of, tree.elts))


def _element_of(tree: ast.expr) -> Element:
    match tree:
        case ast.Constant(value=str(text)):
            return text.encode()
        case ast.Constant(value=bool() | float() | bytes()) | ast.UnaryOp(operand=ast.Constant(value=float())):
            return ast.literal_eval(tree)
        case ast.BinOp(left=left, op=ast.Div(), right=right):
            return Ratio(_element_of(left), _element_of(right))
    return dim_of(tree)


def _data_sizes(tensors: Sequence[TensorType]) -> list[str]:
    """The names of data-dependent sizes, in order of appearance."""
    names = (name for tensor in tensors for name in re.findall(r"\b_\w+", _show([tensor])))
    return list(dict.fromkeys(names))


def _show(tensors: Sequence[TensorType]) -> str:
    values = ["" if tensor.value is None else f"={{{', '.join(map(repr, tensor.value))}}}" for tensor in tensors]
    return "; ".join(f"{tensor.dtype or ''}{tensor.shape}{value}" for tensor, value in zip(tensors, values))
