"""One-line tests of shape functions.

    assert_infers("MatMul", "[m,3]; [3,n]", "[m,n]")
    assert_infers("Reshape", "[b,4,6]; ={b,-1}", "[b,24]")
    assert_fails("MatMul", "[2,3]; [4,5]", "inner sizes")

Tensors are separated by ``;``, and each is written ``dtype[dims]={elements}``, with every part optional:

- A dim is a number, ``?``, or an expression over names. ``[...]`` has unknown rank.
- ``={1,b}`` gives the elements in row-major order; without dims it is a vector. ``=3`` is a scalar.
- ``resource<variable: float32[2,3]>`` is a handle of some kind, with its parts. ``variant<list(n): [3]>`` has a length.
- Among the results, ``_a``, ``_b`` and so on match sizes that depend on data, the same name the same size.
  A dtype, a value or a handle is compared only where it is written.

Keyword arguments are attrs. Those that the inputs determine, such as ``T`` and ``N``, may be left out.
A function is stated by its arguments and its results, as in ``f="[n,3] -> [n]"``.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from attrs import evolve

from shapelint.api.tensor_names import to_shape
from shapelint.diagnostics import Severity
from shapelint.graph import Attr, FunctionRef, Graph, Versions
from shapelint.refiner import NodeResult, Program, Store, infer_lone_node
from shapelint.registry import REQUIRED, AttrDef, OpDef, Registry
from shapelint.registry.catalogue import GRAPH_DEF_VERSION
from shapelint.rules.binding import BoundOp, Op
from shapelint.testing.notation import as_written, parse_tensors, show
from shapelint.testing.stated_functions import StatedFunctions
from shapelint.types import DType, dtypes
from shapelint.types.parsing import parse_dim
from shapelint.types.tensor import TensorType


class _Outcome(NamedTuple):
    result: NodeResult
    stored: tuple[TensorType, ...]
    """What the node puts in the resources of its inputs."""


def assert_infers(op: str, inputs: str, outputs: str, /, *, registry: Registry | None = None, **attrs: Any) -> None:
    """Assert that ``op`` accepts ``inputs`` and gives exactly ``outputs``."""
    got = _succeed(op, inputs, registry, attrs).result.outputs
    if not _matches(got, parse_tensors(outputs)):
        raise AssertionError(f"{op}({inputs}) gives {show(got)}, not {outputs}")


def assert_stores(op: str, inputs: str, parts: str, /, *, registry: Registry | None = None, **attrs: Any) -> None:
    """Assert that ``op`` puts exactly ``parts`` in the resources among ``inputs``."""
    got = _succeed(op, inputs, registry, attrs).stored
    if not _matches(got, parse_tensors(parts)):
        raise AssertionError(f"{op}({inputs}) stores {show(got) or 'nothing'}, not {parts}")


def assert_fails(op: str, inputs: str, message: str, /, *, registry: Registry | None = None, **attrs: Any) -> None:
    """Assert that ``op`` rejects ``inputs``, with an error whose text or code contains ``message``."""
    result = _infer(op, inputs, registry, attrs).result
    errors = _errors(result)
    if not any(message in error for error in errors) or any(error.startswith("internal-error") for error in errors):
        raise AssertionError(f"{op}({inputs}) gives {errors or show(result.outputs)}, not an error with {message!r}")


def assert_requires(
    op: str, inputs: str, conditions: str, /, *, registry: Registry | None = None, **attrs: Any
) -> None:
    """Assert what ``op`` requires of the sizes in ``inputs``: conditions as it words them, separated by ``;``."""
    got = sorted(
        {str(each.condition) for each in _succeed(op, inputs, registry, attrs).result.constraints if not each.is_soft}
    )
    if got != sorted(condition.strip() for condition in conditions.split(";") if condition.strip()):
        raise AssertionError(f"{op}({inputs}) requires {'; '.join(got) or 'nothing'}, not {conditions}")


def _errors(result: NodeResult) -> list[str]:
    return [f"{each.code}: {each.message}" for each in result.diagnostics if each.severity is Severity.ERROR]


def _matches(got: Sequence[TensorType], expected: list[TensorType]) -> bool:
    if len(got) != len(expected):
        return False
    written = list(map(as_written, got, expected))
    renamed = dict(zip(_data_sizes(written), map(parse_dim, _data_sizes(expected))))
    return [tensor.substitute(renamed) for tensor in written] == expected


def _succeed(op: str, inputs: str, registry: Registry | None, attrs: dict[str, Any]) -> _Outcome:
    outcome = _infer(op, inputs, registry, attrs)
    if errors := _errors(outcome.result):
        raise AssertionError(f"{op}({inputs}) fails: {'; '.join(errors)}")
    return outcome


def _infer(op: str, inputs: str, registry: Registry | None, given: dict[str, Any]) -> _Outcome:
    registry = registry or Registry()
    op_def, definition = registry.lookup(op), registry.definition(op)
    if op_def is None or definition is None:
        raise AssertionError(f"op {op} has no {'shape function' if op_def else 'declaration'}")
    tensors, functions = parse_tensors(inputs), StatedFunctions(registry)
    bound = BoundOp(Op(op, op_def, definition), _complete_attrs(op_def, tensors, given, functions))
    wanted = (*(bound.inputs.dtypes if bound.inputs else ()), *[None] * len(tensors))
    typed = tuple(map(_as_input, tensors, wanted, range(len(tensors))))
    program = Program(Graph(functions=functions.library, versions=Versions(GRAPH_DEF_VERSION)), functions.registry)
    store = Store()
    result = infer_lone_node(program, bound, typed, store)
    if functions.misfits:
        raise AssertionError(f"{op}({inputs}) {functions.misfits[0]}")
    contents = [store.read(tensor.handle) for tensor in typed if tensor.handle and tensor.handle.resources]
    return _Outcome(result, tuple(part for content in contents if content for part in content.parts))


def _as_input(tensor: TensorType, wanted: DType | None, index: int) -> TensorType:
    """Each resource among the inputs is another."""
    dtype, handle = tensor.dtype or wanted, tensor.handle
    if handle and dtype is dtypes.RESOURCE:
        handle = evolve(handle, resources=frozenset([f"input {index}"]))
    return tensor._replace(dtype=dtype, handle=handle)


def _complete_attrs(
    op_def: OpDef, tensors: list[TensorType], given: dict[str, Any], functions: StatedFunctions
) -> dict[str, Attr]:
    declared = {attr.name: attr for attr in op_def.attrs}
    if unknown := given.keys() - declared.keys():
        raise AssertionError(f"op {op_def.name} has no attr {', '.join(sorted(unknown))}")
    values = {name: _attr_value(declared[name].type, value, functions) for name, value in given.items()}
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


def _attr_value(type_name: str, value: Any, functions: StatedFunctions) -> Any:
    if type_name.startswith("list("):
        return tuple(_attr_value(type_name[5:-1], item, functions) for item in value)
    if type_name == "func" and isinstance(value, str):
        return functions.add(value) if "->" in value else FunctionRef(value)
    if type_name == "type":
        return dtypes.named(str(value))
    if type_name == "shape":
        return parse_tensors(value)[0].shape if isinstance(value, str) else to_shape(value)
    return float(value) if type_name == "float" else value


def _data_sizes(tensors: Sequence[TensorType]) -> list[str]:
    """The names of data-dependent sizes, in order of appearance."""
    return list(dict.fromkeys(re.findall(r"\b_\w+", show(tensors))))
