"""A small builder of graphs for tests.

    g = Graph()
    x = g.placeholder("x", [None, 3])
    double = g.function("double", "float32")
    double.returns(double.op("ConcatV2", [double.args[0]] * 2, double.const(0)))
    g.op("PartitionedCall", [x], f=double, Tout=["float32"], name="y")
    assert shape(g.analyze(), "y") == "[2 * x_0, 3]"

A list of tensors fills a list input, and attrs that the inputs determine may be left out. An op with one output
gives a `Tensor`, one with several or with a list of them gives a list, and one with none gives its name.
"""

from typing import NamedTuple

import shapelint
from shapelint.proto import message_class
from shapelint.registry import REQUIRED, OpDef, Registry
from shapelint.registry.catalogue import GRAPH_DEF_VERSION
from shapelint.rules.binding import lay_out
from shapelint.types import DType, dtypes

_VALUE_FIELDS = {
    "int32": "int_val",
    "int64": "int64_val",
    "float32": "float_val",
    "bool": "bool_val",
    "string": "string_val",
}
_ATTR_FIELDS = {"string": "s", "int": "i", "float": "f", "bool": "b"}


class Tensor(NamedTuple):
    name: str
    dtype: DType | None

    @property
    def node(self):
        return self.name.partition(":")[0]


class Body:
    def __init__(self, graph, nodes):
        self.graph = graph
        self.nodes = nodes

    def op(self, op, /, *inputs, name=None, after=(), device="", **attrs):
        """Add a node. ``after`` lists control inputs; attrs that begin with ``_`` are given as (type, value)."""
        op_def = self.graph.op_def(op)
        node = self.nodes.add(name=name or f"{op}_{len(self.nodes)}", op=op, device=device)
        for arg, given in zip(op_def.inputs, inputs, strict=True):
            tensors = given if isinstance(given, list) else [given]
            node.input.extend(tensor.name for tensor in tensors)
            if arg.number_attr:
                attrs.setdefault(arg.number_attr, len(tensors))
            if arg.type_list_attr:
                attrs.setdefault(arg.type_list_attr, [tensor.dtype.base for tensor in tensors])
            elif arg.type_attr and tensors:
                attrs.setdefault(arg.type_attr, tensors[0].dtype.base)
        node.input.extend(f"^{getattr(each, 'node', each)}" for each in after)
        types = {attr.name: attr.type for attr in op_def.attrs}
        values = {attr.name: attr.default for attr in op_def.attrs if attr.default is not REQUIRED}
        for key, value in attrs.items():
            values[key] = set_attr(node.attr[key], *((types[key], value) if key in types else value))
        ports = lay_out(op_def.outputs, values)
        outputs = [
            Tensor(self._tensor_name(node.name, output, port - start, port), ports.dtypes[port])
            for output, (start, stop) in ports.spans.items()
            for port in range(start, stop)
        ]
        is_list = len(outputs) > 1 or any(arg.number_attr or arg.type_list_attr for arg in op_def.outputs)
        return outputs if is_list else outputs[0] if outputs else node.name

    def const(self, value, dtype=None, *, shape=None, **options):
        """A constant from a scalar or nested lists; with ``shape``, one filled with a scalar."""
        elements, dims = [value], []
        while elements and isinstance(elements[0], list):
            dims.append(len(elements[0]))
            elements = [element for row in elements for element in row]
        dtype = dtype or {float: "float32", bool: "bool", str: "string"}.get(type(next(iter(elements), 0)), "int32")
        tensor = message_class("TensorProto")(dtype=dtypes.named(dtype).number)
        _set_shape(tensor.tensor_shape, dims if shape is None else shape)
        getattr(tensor, _VALUE_FIELDS[dtype]).extend(x.encode() if isinstance(x, str) else x for x in elements)
        return self.op("Const", dtype=dtype, value=tensor, **options)

    def placeholder(self, name, shape=None, dtype="float32"):
        return self.op("Placeholder", name=name, dtype=dtype, shape=shape)

    def _tensor_name(self, node, output, index, port):
        return f"{node}:{port}" if port else node


class Function(Body):
    def __init__(self, graph, name, arg_dtypes):
        self.name = name
        self.proto = graph.proto.library.function.add()
        self.proto.signature.name = name
        self.args = [Tensor(f"arg{index}", dtypes.named(str(dtype))) for index, dtype in enumerate(arg_dtypes)]
        for arg in self.args:
            self.proto.signature.input_arg.add(name=arg.name, type=arg.dtype.number)
        super().__init__(graph, self.proto.node_def)

    def returns(self, *tensors):
        for index, tensor in enumerate(tensors):
            self.proto.signature.output_arg.add(name=f"result{index}", type=tensor.dtype.number)
            self.proto.ret[f"result{index}"] = tensor.name
        return self

    def _tensor_name(self, node, output, index, port):
        return f"{node}:{output}:{index}"


class Graph(Body):
    def __init__(self, registry=None):
        self.registry = registry or Registry()
        self.proto = message_class("GraphDef")()
        self.proto.versions.producer = GRAPH_DEF_VERSION
        super().__init__(self, self.proto.node)

    def function(self, name, *arg_dtypes):
        return Function(self, name, arg_dtypes)

    def op_def(self, name):
        signatures = (function.signature for function in self.proto.library.function)
        return self.registry.lookup(name) or OpDef.from_proto(next(each for each in signatures if each.name == name))

    def analyze(self, **options):
        return shapelint.analyze(self.proto, registry=self.registry, **options)


def shape(report, tensor):
    """A tensor's inferred shape, as text."""
    return str(report[getattr(tensor, "name", tensor)].shape)


def findings(report):
    """Each diagnostic as (severity, code, node)."""
    return [(str(each.severity), str(each.code), each.node) for each in report.diagnostics]


def _set_shape(proto, dims):
    proto.SetInParent()
    proto.unknown_rank = dims is None
    for size in dims or ():
        proto.dim.add(size=-1 if size is None else size)


def set_attr(proto, type_name, value):
    """Encode ``value``, and give it back with dtype names resolved."""
    is_list = type_name.startswith("list")
    base = type_name[5:-1] if is_list else type_name
    items = [dtypes.named(str(item)) if base == "type" else item for item in (value if is_list else [value])]
    if is_list:
        proto.list.SetInParent()
    for item in items:
        if base in ("shape", "tensor", "func"):
            message = getattr(proto.list, base).add() if is_list else getattr(proto, base)
            if base == "shape":
                _set_shape(message, item)
            elif base == "tensor":
                message.CopyFrom(item)
            else:
                message.name = getattr(item, "name", item)
            continue
        plain = item.number if base == "type" else item.encode() if isinstance(item, str) else item
        if is_list:
            getattr(proto.list, _ATTR_FIELDS.get(base, base)).append(plain)
        else:
            setattr(proto, _ATTR_FIELDS.get(base, base), plain)
    return items if is_list else items[0]
