"""Ops that write to a tensor or a variable at given indices."""

import math
from collections.abc import Sequence

from shapelint.diagnostics import Code
from shapelint.ops.common.elements import addressed, is_small
from shapelint.ops.common.handles import variable
from shapelint.ops.common.positions import check_positions_on_cpu
from shapelint.registry import Output, shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, Element, Shape, any_of, eq, gt, valued

_ND_UPDATES = ("Update", "Add", "Sub", "Min", "Max")
_UPDATES = (*_ND_UPDATES, "Mul", "Div")


@shape_fn(*(f"{prefix}Scatter{update}" for prefix in ("", "Resource") for update in _UPDATES))
def scatter(c: InferenceContext) -> Output:
    """The updates are a row for each index, or one scalar for them all."""
    shape = c.ranked(variable(c, 0, c.attr("dtype", None)), "the variable", min_rank=1)
    indices, updates = c.input("indices"), c.input("updates")
    rows = indices + shape[1:]
    if updates != SCALAR and not _is_forgiven(c, updates, rows):
        c.merge(updates, rows, "the shapes of the updates and of the rows that they replace")
    check_positions_on_cpu(c, "indices", [shape[0]])
    return c.tensor(0)._replace(shape=shape)


def _is_forgiven(c: InferenceContext, updates: Shape, rows: Shape) -> bool:
    """The resource kernels do not compare the rows' sizes, so only the importer can object."""
    return c.has_input("resource") and updates.merge(rows) is not None


def _checked(c: InferenceContext, shape: Shape) -> Shape:
    """The last axis of the indices addresses the leading axes of ``shape``, and the updates are what lies there."""
    c.ranked(shape, "the tensor that is written to", min_rank=1)
    indices, updates = c.input("indices", min_rank=1), c.input("updates", min_rank=1)
    for name in ("indices", "updates"):
        message = "input '{}' has shape {}, but a tensor of shape {} has no elements to write to"
        c.require(any_of(gt(shape.size, 0), eq(c.input(name).size, 0)), message, name, c.input(name), shape)
    if indices.rank is None:
        return shape
    outer, depth = len(indices) - 1, indices[-1]
    if not outer and not (isinstance(depth, int) and shape.rank and updates.rank):
        return shape  # the importer reads a vector as one index, but what it lets through may be read as many
    c.merge(updates[:outer], indices[:outer], "the leading sizes of the updates and of the indices")
    if shape.rank is None:
        return shape
    if not isinstance(depth, int):
        if updates.rank is None:
            return shape
        depth = len(shape) + outer - len(updates)
        c.same(indices[-1], depth, "the width of the indices and the number of axes that the updates leave")
    message = "the indices address {} axes of {}"
    c.require(0 <= depth <= len(shape), message, depth, shape, code=Code.RANK_MISMATCH)
    check_positions_on_cpu(c, "indices", shape[:depth])
    c.merge(updates[outer:], shape[depth:], "the shapes of each update and of the slice that it replaces")
    return shape


@shape_fn("ScatterNd")
def scatter_nd(c: InferenceContext) -> Output:
    """Its integers are tracked, since models build their paddings with it."""
    shape = _checked(c, c.shape_from("shape"))
    if not (c.attr("T").is_integer and is_small(shape)):
        return shape
    return _overwritten(c, shape, [0] * math.prod(shape.static or ()))


@shape_fn("ScatterNdNonAliasingAdd", *(f"TensorScatter{update}" for update in _ND_UPDATES))
def tensor_scatter(c: InferenceContext) -> Output:
    shape = _checked(c, c.input(0))
    if c.op.name != "TensorScatterUpdate" or (old := c.tensor("tensor").value) is None:
        return shape
    return _overwritten(c, shape, old)


def _overwritten(c: InferenceContext, shape: Shape, old: Sequence[Element]) -> Output:
    offsets, new = addressed(c.tensor("indices"), shape), c.value("updates")
    if offsets is None or new is None or len(set(offsets)) != len(new):  # which of two writes wins is undefined
        return shape
    written = dict(zip(offsets, new))
    return valued(shape, [written.get(offset, element) for offset, element in enumerate(old)])


@shape_fn(*(f"{prefix}ScatterNd{update}" for prefix in ("", "Resource") for update in _ND_UPDATES))
def variable_scatter_nd(c: InferenceContext) -> Output:
    return c.tensor("ref")._replace(shape=_checked(c, variable(c, "ref", c.attr("T"))))


@shape_fn("InplaceUpdate", "InplaceAdd", "InplaceSub")
def inplace_update(c: InferenceContext) -> Shape:
    shape, rows = c.input("x", min_rank=1), c.input("v", min_rank=1)
    c.same(c.input("i", 1)[0], rows[0], "the numbers of indices and of rows")
    return Shape(shape[0]) + c.merge(shape[1:], rows[1:], "the shapes of the old rows and of the new")
