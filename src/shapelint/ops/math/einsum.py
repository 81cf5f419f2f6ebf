"""Tensor contractions in Einstein's notation."""

import re

from shapelint.diagnostics import Code
from shapelint.registry import shape_fn
from shapelint.rules import InferenceContext
from shapelint.types import SCALAR, Dim, Shape, any_of, eq

_SUBSCRIPTS = r"([^.]*)(\.\.\.)?([^.]*)"


def _parse(c: InferenceContext, subscripts: str) -> tuple[str, bool, str]:
    """The labels before an ellipsis, whether there is one, and the labels after it."""
    match = re.fullmatch(_SUBSCRIPTS, subscripts)
    if match is None:
        c.fail("the subscripts '{}' have dots that are not one ellipsis", subscripts, code=Code.INVALID_ATTR)
    return match[1], bool(match[2]), match[3]


def _common_size(c: InferenceContext, a: Dim, b: Dim, label: str, result: str) -> Dim:
    """The importer wants equal numbers. XLA stretches a size of 1, and the other kernels sum over an earlier 0."""
    what = f"the sizes labelled '{label}'"
    if not (isinstance(a, int) and isinstance(b, int)):
        if c.op.name == "XlaEinsum":
            return c.broadcast(Shape(a), Shape(b), what)[0]
        if label not in result and c.constrain(any_of(eq(a, b), eq(a, 0))):
            return a
    return c.same(a, b, what)


@shape_fn("Einsum", "_MklEinsum", "XlaEinsum")
def einsum(c: InferenceContext) -> Shape:
    equation = c.attr("equation")
    if equation.count("->") != 1:
        c.fail("the equation '{}' must have exactly one '->'", equation, code=Code.INVALID_ATTR)
    left, result = equation.split("->")
    operands = left.split(",")
    if len(operands) > 2 or len(operands) != len(c.arguments):
        message = "the equation '{}' must have one or two operands, as many as the node's {} inputs"
        c.fail(message, equation, len(c.arguments), code=Code.INVALID_ATTR)

    sizes: dict[str, Dim] = {}
    batch = SCALAR
    for port, subscripts in enumerate(operands):
        before, has_ellipsis, after = _parse(c, subscripts)
        count = len(before + after)
        shape = c.input(port, min_rank=count) if has_ellipsis else c.input(port, count)
        for axis, label in (*enumerate(before), *enumerate(after, -len(after))):
            size = shape[axis]
            sizes[label] = _common_size(c, sizes[label], size, label, result) if label in sizes else size
        batch = c.broadcast(batch, shape[len(before) : -len(after) or None], "the shapes under the ellipses")

    before, has_ellipsis, after = _parse(c, result)
    for label in before + after:
        if label not in sizes:
            c.fail("the label '{}' of the result is in no operand of '{}'", label, equation, code=Code.INVALID_ATTR)
    if not has_ellipsis:
        if batch.rank:
            message = "the result of '{}' has no ellipsis for the shape {} under those of the operands"
            c.fail(message, equation, batch, code=Code.RANK_MISMATCH)
        batch = SCALAR
    return Shape.of([sizes[label] for label in before]) + batch + tuple(sizes[label] for label in after)
