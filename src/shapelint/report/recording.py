"""The shapes that ``annotate`` writes into a graph."""

from __future__ import annotations

from collections.abc import Mapping

from shapelint.report.report import Report
from shapelint.types import UNKNOWN_SHAPE, Shape, TensorType, dtypes


def shapes_to_record(report: Report) -> dict[tuple[str | None, str], list[Shape]]:
    """The shape of each output of each node, by the node's function and name."""
    bodies: dict[str | None, Mapping[str, TensorType]] = {None: report.tensors}
    bodies.update(report.functions.items())
    shapes: dict[tuple[str | None, str], list[Shape]] = {}
    for function, tensors in bodies.items():
        for name, tensor in tensors.items():
            if node := name.rpartition(":")[0]:  # arguments are no nodes
                shapes.setdefault((function, node), []).append(_importable(tensor))
    return shapes


def _importable(tensor: TensorType) -> Shape:
    """TensorFlow's importer takes some handles for vectors although they are scalars, and refuses to hear otherwise."""
    return UNKNOWN_SHAPE if tensor.dtype is dtypes.RESOURCE else tensor.shape
