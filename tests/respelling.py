"""Rewritings of a graph's top level that change nothing of what it computes."""

import copy

import shapelint
from shapelint.registry import Trait
from tests.graphs import set_attr

_MIRRORED = {"Less": "Greater", "LessEqual": "GreaterEqual", "Greater": "Less", "GreaterEqual": "LessEqual"}
_COMMUTATIVE = ("Add", "AddV2", "Mul", "Minimum", "Maximum", "Equal", "NotEqual", "LogicalAnd", "LogicalOr")


def respellings(graph):
    """Each as a name and a GraphDef."""
    dtypes = {name: tensor.dtype for name, tensor in graph.analyze().tensors.items()}
    movable = [node.name for node in graph.proto.node if _can_move(graph, node)]
    yield "identities", _with_identities(graph.proto, dtypes)
    yield "mirrored", _reordered(graph.proto, _MIRRORED)
    yield "swapped", _reordered(graph.proto, dict(zip(_COMMUTATIVE, _COMMUTATIVE)))
    yield "all outlined", _outlined(graph, movable, dtypes)
    for name in movable:
        yield f"{name} outlined", _outlined(graph, [name], dtypes)


def verdict(proto, **options):
    """All that must not change: the findings, and the contract less the functions that its nodes are in."""
    report = shapelint.analyze(proto, **options)
    contract = report.contracts["graph"].to_dict()
    contract["unproved"] = sorted(each["node"] for each in contract["unproved"])
    return sorted((str(each.severity), str(each.code), each.node) for each in report.diagnostics), contract


def _tensor(name):
    return name if ":" in name else f"{name}:0"


def _data_inputs(node):
    return [name for name in node.input if not name.startswith("^")]


def _with_identities(proto, dtypes):
    proto = copy.deepcopy(proto)
    for node in list(proto.node):
        for port, name in enumerate(_data_inputs(node)):
            if not (dtype := dtypes[_tensor(name)]).is_ref:
                identity = proto.node.add(name=f"{node.name}_copy_{port}", op="Identity", input=[name])
                set_attr(identity.attr["T"], "type", dtype)
                node.input[port] = identity.name
    return proto


def _reordered(proto, ops):
    proto = copy.deepcopy(proto)
    for node in proto.node:
        if node.op in ops:
            node.op, node.input[:2] = ops[node.op], node.input[:2][::-1]
    return proto


def _can_move(graph, node):
    op, traits = graph.op_def(node.op), graph.registry.definition(node.op).traits
    has_references = any(arg.is_ref for arg in (*op.inputs, *op.outputs))
    has_lists = any(arg.number_attr or arg.type_list_attr for arg in op.outputs)
    is_plain = Trait.INPUT not in traits and len(_data_inputs(node)) == len(node.input)
    return is_plain and bool(op.outputs) and not has_references and not has_lists


def _outlined(graph, names, dtypes):
    """Each of the nodes becomes a call of a function that has it."""
    proto = copy.deepcopy(graph.proto)
    for node in (node for node in proto.node if node.name in names):
        function = proto.library.function.add()
        function.signature.name = f"outlined_{node.name}"
        outputs = graph.op_def(node.op).outputs
        taken = [dtypes[_tensor(name)] for name in node.input]
        given = [dtypes[f"{node.name}:{port}"] for port in range(len(outputs))]
        inner = function.node_def.add()
        inner.CopyFrom(node)
        for port, dtype in enumerate(taken):
            inner.input[port] = function.signature.input_arg.add(name=f"arg{port}", type=dtype.number).name
        for port, (output, dtype) in enumerate(zip(outputs, given)):
            function.signature.output_arg.add(name=f"result{port}", type=dtype.number)
            function.ret[f"result{port}"] = f"{node.name}:{output.name}:0"
        node.op = "StatefulPartitionedCall"
        node.ClearField("attr")
        set_attr(node.attr["Tin"], "list(type)", taken)
        set_attr(node.attr["Tout"], "list(type)", given)
        set_attr(node.attr["f"], "func", function.signature.name)
    return proto
