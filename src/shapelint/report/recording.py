"""The shapes that ``annotate`` writes into a graph.

TensorFlow's importer refuses a record that contradicts its own inference, even where that is wrong. So nothing is
recorded of the tensors that it may misjudge.
"""

from __future__ import annotations

from collections.abc import Mapping

from shapelint.refiner import Inference
from shapelint.report.report import Report, context_of
from shapelint.targets.tensorflow.importer import is_misjudged
from shapelint.types import UNKNOWN_SHAPE, Shape, TensorType, dtypes

_Node = tuple[str | None, str]
"""A node's function and name."""


def shapes_to_record(report: Report) -> dict[_Node, list[Shape]]:
    """The shape of each output of each node."""
    bodies: dict[str | None, Mapping[str, TensorType]] = {None: report.tensors}
    bodies.update(report.functions.items())
    misjudged = _misjudged_nodes(context_of(report).inference)
    shapes: dict[_Node, list[Shape]] = {}
    for function, tensors in bodies.items():
        for name, tensor in tensors.items():
            if node := name.rpartition(":")[0]:  # arguments are no nodes
                is_doubtful = (function, node) in misjudged or tensor.dtype is dtypes.RESOURCE
                shapes.setdefault((function, node), []).append(UNKNOWN_SHAPE if is_doubtful else tensor.shape)
    return shapes


def _misjudged_nodes(inference: Inference) -> set[_Node]:
    """The nodes whose shapes TensorFlow may infer wrongly, and all nodes downstream of them."""
    found: set[_Node] = set()
    for graph in inference.graphs():
        function = graph.function_name
        for node in graph.in_order():
            if is_misjudged(node.op) or any((function, source) in found for source, _ in node.sources):
                found.add((function, node.name))
    return found
