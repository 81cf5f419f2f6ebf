"""The in-memory form of a model."""

from shapelint.graph.attrs import Attr, FunctionRef, decode_attr, decode_attrs
from shapelint.graph.constant import Constant, decode_shape
from shapelint.graph.debug_info import SourceLine
from shapelint.graph.graph import CONTROL, Edge, Function, Graph, Node, Position, Versions, split_tensor_name
from shapelint.graph.model import Model

__all__ = [
    "CONTROL", "Attr", "Constant", "Edge", "Function", "FunctionRef", "Graph", "Model", "Node", "Position",
    "SourceLine", "Versions", "decode_attr", "decode_attrs", "decode_shape", "split_tensor_name",
]  # fmt: skip
