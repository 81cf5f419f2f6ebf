"""The in-memory form of a model."""

from shapelint.graph.attrs import Attr, FunctionRef, decode_attr, decode_attrs
from shapelint.graph.constant import Constant, decode_shape
from shapelint.graph.debug_info import SourceLine
from shapelint.graph.graph import Edge, Function, Graph, Versions
from shapelint.graph.model import Model
from shapelint.graph.node import CONTROL, Node, Position, split_tensor_name

__all__ = [
    "CONTROL", "Attr", "Constant", "Edge", "Function", "FunctionRef", "Graph", "Model", "Node", "Position",
    "SourceLine", "Versions", "decode_attr", "decode_attrs", "decode_shape", "split_tensor_name",
]  # fmt: skip
