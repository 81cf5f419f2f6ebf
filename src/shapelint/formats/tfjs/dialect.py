"""Where the TF.js converter's graphs depart from TensorFlow's."""

from __future__ import annotations

from shapelint.graph import split_tensor_name
from shapelint.proto import Message
from shapelint.proto.text import parse_text

_OWN_OPS = """
op {
  name: "Prelu"
  input_arg [{ name: "x" type_attr: "T" }, { name: "alpha" type_attr: "T" }]
  output_arg { name: "y" type_attr: "T" }
  attr { name: "T" type: "type" default_value { type: DT_FLOAT } }
}
op {
  name: "FusedDepthwiseConv2dNative"
  input_arg [{ name: "input" type_attr: "T" }, { name: "filter" type_attr: "T" }]
  input_arg { name: "args" type_attr: "T" number_attr: "num_args" }
  output_arg { name: "output" type_attr: "T" }
  attr { name: "T" type: "type" default_value { type: DT_FLOAT } }
  attr { name: "num_args" type: "int" has_minimum: true minimum: 0 }
  attr { name: "strides" type: "list(int)" }
  attr { name: "padding" type: "string" allowed_values { list { s: ["SAME", "VALID", "EXPLICIT"] } } }
  attr { name: "explicit_paddings" type: "list(int)" default_value { list {} } }
  attr { name: "data_format" type: "string" default_value { s: "NHWC" }
         allowed_values { list { s: ["NHWC", "NCHW"] } } }
  attr { name: "dilations" type: "list(int)" default_value { list { i: [1, 1, 1, 1] } } }
  attr { name: "fused_ops" type: "list(string)" default_value { list {} } }
  attr { name: "epsilon" type: "float" default_value { f: 0.0001 } }
  attr { name: "leakyrelu_alpha" type: "float" default_value { f: 0.2 } }
}
"""
INITIALIZER_SCOPE = "modelInitializer/"
LOST_RESULT = "_lost_result"
"""Marks a constant that its function returns under a name that it no longer has."""
_FUSED_OPS = ("_FusedConv2D", "_FusedMatMul", "FusedDepthwiseConv2dNative")


def own_ops() -> Message:
    """The ops that only TF.js has, as an ``OpList``."""
    return parse_text(_OWN_OPS, "OpList")


def translate(node: Message) -> None:
    """Make a ``NodeDef`` say to TensorFlow what it says to TF.js."""
    # TF.js heeds no devices, colocations or recorded shapes, so its converter lets them go stale.
    node.device = ""
    for name in [name for name in node.attr if name.startswith("_")]:
        del node.attr[name]
    if node.op in _FUSED_OPS:
        _count_fused_operands(node)
        node.attr["_broadcasts_bias"].b = True


def relink_results(function: Message) -> None:
    """The converter puts a function's name before those of its constants, but not where a result names one."""
    nodes = {node.name: node for node in function.node_def}
    for result, tensor in list(function.ret.items()):
        source = tensor.partition(":")[0]
        if source not in nodes and (constant := nodes.get(f"{function.signature.name}/{source}")):
            constant.attr[LOST_RESULT].b = True
            function.ret[result] = f"{function.signature.name}/{tensor}"


def join_initializer(graph: Message, initializer: Message) -> None:
    """Add the graph that fills a model's tables, which the two know by the same node names. No other name is shared."""
    tables = {node.name for node in graph.node if "HashTable" in node.op}
    if tables.isdisjoint(node.name for node in initializer.node):
        return
    for node in initializer.node:
        if node.name not in tables:
            node.name = f"{INITIALIZER_SCOPE}{node.name}"
            for index, name in enumerate(node.input):
                source = split_tensor_name(name)[0]
                if source not in tables:
                    node.input[index] = name.replace(source, f"{INITIALIZER_SCOPE}{source}", 1)
            graph.node.append(node)


def _count_fused_operands(node: Message) -> None:
    """The converter appends operands without keeping the attrs in step, and older ones know no ``TArgs``."""
    node.input.sort(key=lambda name: name.startswith("^"))
    count = max(sum(not name.startswith("^") for name in node.input) - 2, 0)
    node.attr["num_args"].i = count
    if node.op == "_FusedConv2D" and "T" in node.attr:
        node.attr["TArgs"].list.type[:] = [node.attr["T"].type] * count
