"""Tensor contractions in Einstein's notation."""

import re
from functools import partial

from shapelint.diagnostics import Code
from shapelint.ops.common.coverage import NUMBERS
from shapelint.ops.floats import reductions
from shapelint.registry import ALL, Proof, Results, any_value, define, defines
from shapelint.rules import Concern, InferenceContext
from shapelint.types import SCALAR, Dim, Shape, any_of, eq, simpler

_SUBSCRIPTS = r"([^.]*)(\.\.\.)?([^.]*)"
_MAX_RANK_WITH_DIAGONAL = 6


def _parse(c: InferenceContext, subscripts: str) -> tuple[str, bool, str]:
    """The labels before an ellipsis, whether there is one, and the labels after it."""
    match = re.fullmatch(_SUBSCRIPTS, subscripts)
    if match is None:
        c.fail("the subscripts '{}' have dots that are not one ellipsis", subscripts, code=Code.INVALID_ATTR)
    return match[1], bool(match[2]), match[3]


def _common_size(c: InferenceContext, a: Dim, b: Dim, label: str, result: str, stretches: bool) -> Dim:
    """The size of a shared label.

    The importer requires fixed sizes to be equal. At run time XLA broadcasts a 1, and the other kernels accept a summed
    size after an earlier 0.
    """
    what = f"the sizes labelled '{label}'"
    if not (isinstance(a, int) and isinstance(b, int)):
        if stretches:
            return c.broadcast(Shape(a), Shape(b), what)[0]
        if label not in result and c.constrain(any_of(eq(a, b), eq(a, 0))):
            return a
    return c.same(a, b, what)


def _contraction_cost(c: InferenceContext, results: Results, equation: str) -> Dim | Shape:
    """With one operand nothing is multiplied. What lies under an ellipsis is in the result."""
    if len(c.operands) == 1:
        return 0
    left, result = equation.split("->")
    sizes: dict[str, Dim] = {}
    for operand, subscripts in zip(c.operands, left.split(",")):
        before, _, after = subscripts.partition("...")
        for axis, label in (*enumerate(before), *enumerate(after, -len(after))):
            size = operand.shape[axis]
            sizes[label] = size if sizes.get(label, 1) == 1 else simpler(sizes[label], size)  # XLA stretches a 1
    return results[0].shape + Shape.of(size for label, size in sizes.items() if label not in result)


def _prove_diagonals(c: InferenceContext, results: Results, equation: str) -> None:
    """A label that is repeated within one tensor stands for a diagonal, which the kernel takes only at a low rank."""
    for tensor, subscripts in zip((*c.arguments, *results), re.split(",|->", equation)):
        labels = subscripts.replace("...", "")
        if len(set(labels)) < len(labels) and len(tensor.shape) > _MAX_RANK_WITH_DIAGONAL:
            message = "the kernel may not take a diagonal at a rank above {}"
            c.cannot_prove(message, _MAX_RANK_WITH_DIAGONAL, concern=Concern.SIZES)


@defines(
    "Einsum",
    proof=Proof(data=ALL, covers={"T": NUMBERS, "equation": any_value}, check=_prove_diagonals),
    cost=_contraction_cost,
    floats=reductions.LAYER,
)
def einsum(c: InferenceContext, equation: str, *, stretches: bool = False) -> Shape:
    if equation.count("->") != 1:
        c.fail("the equation '{}' must have exactly one '->'", equation, code=Code.INVALID_ATTR)
    left, result = equation.split("->")
    operands = left.split(",")
    if len(operands) > 2 or len(operands) != len(c.arguments):
        message = "the equation '{}' must have one or two operands, as many as the node's {} inputs"
        c.fail(message, equation, len(c.arguments), code=Code.INVALID_ATTR)

    sizes: dict[str, Dim] = {}
    batch = SCALAR
    for operand, subscripts in zip(c.operands, operands):
        before, has_ellipsis, after = _parse(c, subscripts)
        count = len(before + after)
        shape = operand.ranked(min_rank=count) if has_ellipsis else operand.ranked(count)
        for axis, label in (*enumerate(before), *enumerate(after, -len(after))):
            size = shape[axis]
            sizes[label] = _common_size(c, sizes[label], size, label, result, stretches) if label in sizes else size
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


define("_MklEinsum", einsum, cost=_contraction_cost)
define("XlaEinsum", partial(einsum, stretches=True), cost=_contraction_cost)
