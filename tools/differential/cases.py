"""One node with concrete inputs, and the graphs that show it more or less clearly."""

import enum
import math
from typing import Any, NamedTuple

from shapelint.proto import message_class
from shapelint.registry import REQUIRED, OpDef
from shapelint.rules.binding import lay_out
from shapelint.types import DType, Shape, dtypes
from tests import graphs

NODE = "op"
_VALUE_FIELDS = {
    "float32": "float_val", "float64": "double_val", "int64": "int64_val", "uint32": "uint32_val",
    "uint64": "uint64_val", "bool": "bool_val", "string": "string_val",
    **dict.fromkeys(["int8", "int16", "int32", "uint8", "uint16"], "int_val"),
}  # fmt: skip


class Array(NamedTuple):
    shape: tuple[int, ...]
    elements: tuple[Any, ...]


class Case(NamedTuple):
    op: OpDef
    attrs: dict[str, Any]
    inputs: tuple[Array, ...]
    """For a reference or a resource, what its variable holds."""

    @property
    def dtypes(self) -> tuple[DType, ...]:
        return input_dtypes(self.op, self.attrs)

    @property
    def weight(self) -> int:
        return sum(len(array.shape) + math.prod(array.shape) for array in self.inputs)


def with_defaults(op: OpDef, attrs: dict[str, Any]) -> dict[str, Any]:
    return {attr.name: attr.default for attr in op.attrs if attr.default is not REQUIRED} | attrs


def input_dtypes(op: OpDef, attrs: dict[str, Any]) -> tuple[DType, ...]:
    """A resource counts as a reference to a variable of the op's main dtype."""
    attrs = with_defaults(op, attrs)
    held = attrs.get("dtype") or attrs.get("T") or dtypes.FLOAT32
    held = held if isinstance(held, DType) else dtypes.FLOAT32
    return tuple(held.ref if dtype is dtypes.RESOURCE else dtype for dtype in lay_out(op.inputs, attrs).dtypes)


class Sight(enum.Enum):
    """How much of an input a graph shows."""

    CONSTANT = enum.auto()
    SYMBOLIC_VALUE = enum.auto()
    """Integers that are computed from the named sizes in ``dims``."""
    FED = enum.auto()
    """A placeholder whose dims are numbers or names, or that has no rank."""
    CLIPPED = enum.auto()
    """A placeholder of integers, clipped to the least and the greatest of the elements. So it has a range."""
    OPAQUE = enum.auto()
    """The result of foreign code, with a recorded shape whose dims are numbers or unknown."""
    HIDDEN = enum.auto()
    """Present for the kernel, but not for the importer. This is how a case is run."""


class Blur(NamedTuple):
    sight: Sight
    dims: tuple[int | str | None, ...] | None = None


def offset(array: Array) -> int:
    """What to add to an array's elements so that all can be sizes."""
    return -min(0, *array.elements)


def build(case: Case, blurs: list[Blur]) -> tuple[graphs.Graph, dict[str, list[Any]]]:
    """The graph of a case, and the shapes that name the sizes of its placeholders."""
    graph, feeds, tensors, after = graphs.Graph(), {}, [], []
    ports = lay_out(case.op.inputs, with_defaults(case.op, case.attrs))
    for array, dtype, declared, blur in zip(case.inputs, case.dtypes, ports.dtypes, blurs):
        if not dtype.is_ref:
            tensors.append(_source(graph, feeds, array, dtype, blur))
            continue
        shape = array.shape if blur.sight is Sight.CONSTANT else _unnamed(blur.dims)
        if declared is dtypes.RESOURCE:
            variable = graph.op("VarHandleOp", dtype=dtype.base, shape=shape, shared_name=f"v{len(tensors)}")
        else:
            variable = graph.op("VariableV2", dtype=dtype.base, shape=shape)
        if blur.sight is Sight.HIDDEN:
            assign = "AssignVariableOp" if declared is dtypes.RESOURCE else "Assign"
            after.append(
                graph.op(assign, variable, _source(graph, feeds, array, dtype.base, blur), validate_shape=False)
            )
        tensors.append(variable)
    spans = zip(case.op.inputs, ports.spans.values())
    grouped = [
        tensors[start:stop] if arg.number_attr or arg.type_list_attr else tensors[start] for arg, (start, stop) in spans
    ]
    attrs = {name: _plain(value) for name, value in case.attrs.items()}
    graph.op(case.op.name, *grouped, name=NODE, after=after, **attrs)
    return graph, feeds


def _plain(value):
    """An attr's value as the graph builder takes it."""
    if isinstance(value, Shape):
        return None if value.rank is None else _unnamed(list(value))
    return list(map(_plain, value)) if isinstance(value, tuple) else value


def _unnamed(dims):
    return dims and [dim if isinstance(dim, int) else None for dim in dims]


def can_be_constant(array: Array, dtype: DType) -> bool:
    """Whether a constant would hold these very elements."""
    return dtype.name in _VALUE_FIELDS and len(array.elements) == math.prod(array.shape)


def _constant(graph, array: Array, dtype: DType):
    """Elements of the rarer dtypes are left at zero."""
    shape = {"dim": [{"size": size} for size in array.shape]}
    content = {_VALUE_FIELDS[dtype.name]: array.elements} if dtype.name in _VALUE_FIELDS else {}
    return graph.op(
        "Const", dtype=dtype, value=message_class("TensorProto")(dtype=dtype.number, tensor_shape=shape, **content)
    )


def _source(graph, feeds, array: Array, dtype: DType, blur: Blur):
    if blur.sight is Sight.CONSTANT:
        return _constant(graph, array, dtype)
    if blur.sight is Sight.HIDDEN:
        return graph.op("PlaceholderWithDefault", _constant(graph, array, dtype), shape=None)
    if blur.sight is Sight.OPAQUE:
        return graph.op("PyFuncStateless", [], token="", Tout=[dtype], _output_shapes=("list(shape)", [blur.dims]))[0]
    fed = graph.placeholder(f"in{len(graph.nodes)}", _unnamed(blur.dims), dtype)
    if blur.dims:
        feeds[fed.name] = list(blur.dims)
    if blur.sight is Sight.FED:
        return fed
    if blur.sight is Sight.CLIPPED:
        least, most = (_constant(graph, Array((), (end(array.elements),)), dtype) for end in (min, max))
        return graph.op("Maximum", graph.op("Minimum", fed, most), least)
    elements = graph.op("Sub", graph.op("Shape", fed, out_type=dtype), graph.const(offset(array), dtype.name))
    return graph.op("Reshape", elements, graph.const(list(array.shape)))


def describe(case: Case, blurs: list[Blur]) -> str:
    """A case much as `shapelint.testing` writes it, with the truth behind each blurred input after ``~``."""
    parts = []
    for array, dtype, blur in zip(case.inputs, case.dtypes, blurs):
        text = f"{dtype}{list(array.shape)}"
        if array.elements and ((len(array.elements) <= 12 and dtype.kind != "float") or len(array.elements) == 1):
            text += f"={{{', '.join(map(repr, array.elements))}}}"
        dims = "..." if blur.dims is None else ", ".join("?" if dim is None else str(dim) for dim in blur.dims)
        if blur.sight is Sight.SYMBOLIC_VALUE:
            text = f"={{{dims}}}-{offset(array)} ~ {text}"
        elif blur.sight is not Sight.CONSTANT:
            text = f"[{dims}] ~ {text}"
        parts.append(text)
    defaults = with_defaults(case.op, {})
    attrs = [f"{name}={value!r}" for name, value in case.attrs.items() if value != defaults.get(name)]
    return f"{case.op.name}({'; '.join(parts)}) {' '.join(attrs)}"
